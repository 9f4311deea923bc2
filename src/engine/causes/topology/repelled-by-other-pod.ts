import { agree, kinded, list, say, the, within } from '../../../model/text.js';
import { nodeNames } from '../../facts/addons/names.js';
import { blockedBy } from '../../facts/placement.js';
import { domainWord } from '../../node-report/describe-blocker.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { ownersOfHolders, podsOfWords } from './holders.js';

export const repelledByOtherPod: CauseDefinition = {
  code: 'repelled-by-other-pod',
  meaning:
    "Other pods' required anti-affinity matches this pod and keeps it off their nodes. Nothing in its own spec shows this.",
  cure: "Narrow the other workload's anti-affinity, change the labels that it matches, or add a node.",
  stages: ['unscheduled'],
  find(context) {
    const blocked = blockedBy(context.placement.nearest, 'InterPodAffinity')
      .filter(({ by }) => !by.some(({ reason }) => reason === 'anti-affinity'))
      .flatMap(({ node, by }) =>
        by
          .filter((blocker) => blocker.reason === 'existing-anti-affinity')
          .slice(0, 1)
          .map((blocker) => ({ ...blocker, node })),
      );
    const [first] = blocked;
    if (!first) return undefined;
    const { owners } = ownersOfHolders(
      blocked.map(({ holder }) => holder),
      context,
    );
    const others = list(owners.map(kinded), 2);
    const nodes = nodeNames(blocked.map(({ node }) => node));
    return {
      root: owners[0],
      summary: say`The required anti-affinity of ${others} matches this pod's labels, and keeps it off ${the(blocked.length, 'node')} where it would fit.`,
      chain: [
        say`${nodes} would take the pod, but ${agree(blocked.length, 'shares', 'share')} a ${within(first.holder.namespace, domainWord(first.topologyKey))} with ${podsOfWords(owners)}.`,
        say`Those pods have a required anti-affinity that matches this one, and it binds newcomers too.`,
      ],
      proposals: [advise(say`Narrow the anti-affinity of ${others}, or add a node`)],
    };
  },
};
