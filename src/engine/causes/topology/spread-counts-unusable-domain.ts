import { formatTaint, reservesNode } from '../../../model/taints.js';
import { agree, count, list, say } from '../../../model/text.js';
import { nodeNames } from '../../facts/addons/names.js';
import { blockedBy, hasBlocker } from '../../facts/placement.js';
import type { Verdict } from '../../filters/blocker.js';
import type { CauseDefinition } from '../cause.js';
import { describeCounts, editConstraint, skewOf, softenSpread } from './spread.js';

const reservingTaint = (verdict: Verdict) =>
  blockedBy([verdict], 'TaintToleration')[0]?.by[0]?.taints.find(reservesNode);

export const spreadCountsUnusableDomain: CauseDefinition = {
  code: 'spread-counts-unusable-domain',
  meaning:
    'A spread counts a domain whose nodes the pod can never use, such as tainted control-plane nodes. That domain stays empty and caps all the others.',
  cure: 'Set `nodeTaintsPolicy: Honor` (or `nodeAffinityPolicy: Honor`), so that only usable nodes are counted.',
  stages: ['unscheduled'],
  runsInSimulation: true,
  find(context) {
    const skew = skewOf(context);
    if (!skew || skew.lacksDomains) return undefined;
    const { key, constraint, emptiest, fewest } = skew;
    const counted = skew.nodesThere.filter(
      (verdict) => constraint.nodeAffinityPolicy === 'Ignore' || !hasBlocker(verdict, 'NodeAffinity'),
    );
    const [example] = counted;
    if (!example || !counted.every((verdict) => reservingTaint(verdict) || hasBlocker(verdict, 'NodeAffinity')))
      return undefined;
    const taint = reservingTaint(example);
    const policy = taint ? 'nodeTaintsPolicy' : 'nodeAffinityPolicy';
    const domains = list(emptiest, 3);
    const why = taint ? say`tainted ${formatTaint(taint)}` : say`outside its node selector`;
    return {
      root: context.subject,
      summary: say`The pod's spread over ${key} counts ${domains} as ${agree(emptiest.length, 'a domain', 'domains')}, where it can never run (${why}). That caps every other domain at ${count(fewest + constraint.maxSkew, 'pod')}.`,
      chain: [
        describeCounts(skew),
        say`The next pod must go to ${domains}, but ${nodeNames(counted.map(({ node }) => node))} ${agree(counted.length, 'is', 'are')} ${why}.`,
        say`Such nodes are counted all the same, because ${policy} is ${'Ignore'}.`,
      ],
      proposals: [
        {
          title: say`Set ${`${policy}: Honor`}, so that the spread counts only nodes that the pod can use`,
          fidelity: 'corrects',
          changes: [editConstraint(key, (edited) => Object.assign(edited, { [policy]: 'Honor' }))],
        },
        ...softenSpread(key, context),
      ],
    };
  },
};
