import { typoDistance } from '../../../model/near-miss.js';
import type { Taint, Toleration } from '../../../model/raw.js';
import { nodeRef } from '../../../model/reference.js';
import { isExtendedResource } from '../../../model/requests.js';
import type { TaintPurpose } from '../../../model/taints.js';
import { formatTaint, purposeOf, reservesNode, tolerates } from '../../../model/taints.js';
import { agree, count, list, named, plain, say, type Text } from '../../../model/text.js';
import { nameMeantBy } from '../../facts/label-typos.js';
import { mayTolerate } from '../../facts/may-tolerate.js';
import { blockedBy, hasBlocker } from '../../facts/placement.js';
import { successorOf } from '../../facts/renamed-labels.js';
import { usedToSchedule } from '../../facts/used-to-schedule.js';
import type { Verdict } from '../../filters/blocker.js';
import type { CauseContext } from '../../pipeline/context.js';
import { tolerateTaints } from '../../proposals/placement.js';
import { advise, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { mistypedTaint } from './changed-nodes.js';

const PLATFORM_TAINT = /(^|\/)(arch|os)$/;

const KEPT_FOR: Partial<Record<TaintPurpose, string>> = {
  'control-plane': 'control-plane nodes are not for them',
  'system-pool': 'the system pool is kept for cluster add-ons',
  serverless: 'a virtual node is not a real machine, and a toleration does not make it one',
};

interface Reserved {
  readonly taints: readonly Taint[];
  readonly nodes: string[];
}

/** Nodes by the set of reserving taints that keeps the pod off them, the largest group first. */
function byTaints(verdicts: readonly Verdict[]): Reserved[] {
  const groups = new Map<string, Reserved>();
  for (const { node, by } of blockedBy(verdicts, 'TaintToleration')) {
    const taints = by.flatMap((blocker) => blocker.taints).filter(reservesNode);
    const key = taints.map(formatTaint).join();
    if (taints.length > 0 && !groups.has(key)) groups.set(key, { taints, nodes: [] });
    groups.get(key)?.nodes.push(node.name);
  }
  const isControlPlane = ({ taints }: Reserved) => Number(taints.some((taint) => purposeOf(taint) === 'control-plane'));
  return [...groups.values()].sort((a, b) => isControlPlane(a) - isControlPlane(b) || b.nodes.length - a.nodes.length);
}

/** How a toleration that was evidently written for this taint misses it. */
function howItMisses(toleration: Toleration, taint: Taint, isSelected: boolean): Text | undefined {
  const { key = '', value = '', effect = '' } = toleration;
  if (successorOf(key) === taint.key)
    return say`The pod tolerates ${key}, the taint's name before Kubernetes renamed it.`;
  if (key !== taint.key) {
    const isTypo =
      (typoDistance(key, taint.key) ?? 3) < 3 || taint.key.endsWith(`/${key}`) || key.endsWith(`/${taint.key}`);
    return isTypo ? say`The pod tolerates ${formatTaint(toleration)}, whose key is not quite ${taint.key}.` : undefined;
  }
  if (tolerates({ ...toleration, effect: taint.effect }, taint))
    return say`The pod tolerates it only with the effect ${effect}, not ${taint.effect}.`;
  // Pools often share a key such as `dedicated`, so another value is a typo only if it looks like one.
  if (!isSelected && value && nameMeantBy(value, [taint.value ?? '']) === undefined) return undefined;
  return say`The pod's toleration for ${key} has the value ${value}, where the taint has ${taint.value ?? ''}.`;
}

function nearMiss({ taints }: Reserved, { pod, placement }: CauseContext, isSelected: boolean) {
  const idle = (toleration: Toleration) =>
    !placement.intended.some(({ node }) => node.taints.some((taint) => tolerates(toleration, taint)));
  for (const taint of taints) {
    for (const toleration of pod.spec.tolerations ?? []) {
      const miss = toleration.key ? howItMisses(toleration, taint, isSelected) : undefined;
      if (miss && idle(toleration)) return { words: miss, taint, toleration };
    }
  }
  return undefined;
}

function whyTheseNodes({ placement: { all, intended }, record }: CauseContext): Text[] {
  const devices = Object.keys(record.footprint.requests).filter(isExtendedResource);
  const limits = [
    ...(all.some((verdict) => hasBlocker(verdict, 'NodeAffinity')) ? [say`its selectors`] : []),
    ...(devices.length > 0 ? [say`its request for ${list(devices)}`] : []),
  ];
  if (limits.length === 0 || intended.length === all.length) return [];
  return [say`Given ${list(limits)}, the pod can use ${intended.length} of the ${count(all.length, 'node')}.`];
}

function tolerate({ taints }: Reserved, isTypo: boolean): Proposal {
  return {
    ...tolerateTaints(taints),
    fidelity: isTypo ? 'corrects' : 'adds',
    assumption: taints.some(({ key }) => PLATFORM_TAINT.test(key))
      ? say`It assumes that the pod's images run on that platform.`
      : undefined,
    warnings: isTypo ? [] : [say`The taint reserves those nodes; their owner may not expect these pods.`],
  };
}

export const taintUntolerated: CauseDefinition = {
  code: 'taint-untolerated',
  meaning:
    'The nodes that the pod was meant for are reserved by a taint. The pod has no toleration for it, or one with the wrong key, value or effect.',
  cure: 'Add the exact toleration. That is offered for control-plane nodes only to a workload that asks for them, for a system pool only to an add-on, and never for a virtual node.',
  stages: ['unscheduled'],
  runsInSimulation: true,
  async find(context) {
    const { placement, pod, subject } = context;
    if (placement.fitting.length > 0) return undefined;
    const meant = byTaints(placement.nearest);
    const otherwiseFitting =
      meant.length > 0 ? meant : byTaints(placement.all.filter(({ blockers }) => blockers.length === 1));
    const missed = otherwiseFitting
      .map((group) => ({ group, miss: nearMiss(group, context, meant.length === 1) }))
      .find(({ miss }) => miss);
    const group = missed?.group ?? meant[0];
    if (!group) return undefined;
    const miss = meant.includes(group) ? missed?.miss : undefined;
    const isRenamed = successorOf(miss?.toleration.key ?? '') !== undefined;
    if (miss && !isRenamed && (await usedToSchedule(context)))
      return mistypedTaint(miss.taint, miss.toleration, context);
    const taints = list(group.taints.map(formatTaint), 3);
    const nodes = list(
      group.nodes.map((name) => named(nodeRef(name))),
      3,
    );
    const have = say`${agree(group.nodes.length, 'has', 'have')} the ${agree(group.taints.length, 'taint', 'taints')} ${taints}`;
    const isOffLimits = ({ taints }: Reserved) =>
      !taints.every((taint) => mayTolerate(taint, pod.spec, context.namespace));
    const candidates = (missed ? [group] : meant).filter((candidate) => !isOffLimits(candidate)).slice(0, 2);
    const kept = meant
      .filter(isOffLimits)
      .flatMap(({ taints }) => taints.flatMap((taint) => KEPT_FOR[purposeOf(taint)] ?? []));
    const lead =
      meant.length === 1 && placement.intended.length === group.nodes.length
        ? say`${agree(group.nodes.length, 'The only node', `All ${group.nodes.length} nodes`)} that the pod can use ${have}`
        : say`${count(group.nodes.length, 'node')} that could take the pod ${have}`;
    return {
      variant: missed ? 'typo' : undefined,
      root: subject,
      summary: missed?.miss ? say`${lead}. ${missed.miss.words}` : say`${lead}, which it does not tolerate.`,
      chain: [
        ...whyTheseNodes(context),
        say`${nodes} ${have}.`,
        ...meant
          .filter((other) => other !== group)
          .slice(0, 2)
          .map(
            (other) =>
              say`${count(other.nodes.length, 'other node')} ${agree(other.nodes.length, 'is', 'are')} tainted ${list(other.taints.map(formatTaint), 3)}.`,
          ),
        missed?.miss?.words ??
          say`The pod has no toleration for ${agree(meant.length * group.taints.length, 'it', 'them')}.`,
      ],
      proposals: [
        ...candidates.map((candidate) => tolerate(candidate, missed !== undefined)),
        ...(kept[0] && !missed ? [advise(say`Add a node for ordinary pods: ${plain(kept[0])}`)] : []),
      ],
    };
  },
};
