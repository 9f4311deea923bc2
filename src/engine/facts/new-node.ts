import { equalities, labelOf } from '../../model/labels.js';
import { HOSTNAME_LABEL, type Node } from '../../model/node.js';
import { requiredTermsOf } from '../../model/node-affinity.js';
import { conditionOf } from '../../model/pod.js';
import { purposeOf, reservesNode } from '../../model/taints.js';
import { count, say, type Text } from '../../model/text.js';
import type { Blocker } from '../filters/blocker.js';
import { describeBlocker } from '../node-report/index.js';
import { amountOf } from '../node-report/room.js';
import type { CauseContext } from '../pipeline/context.js';
import type { Variant } from '../pipeline/finding.js';
import { hasNeverServed, joiningNodes } from './joining.js';
import { shortageOf } from './shortfall.js';
import { blockersOn } from './unfit-nodes.js';
import { oversizedByTypo } from './unit-typos.js';
import { unmatchedSelector } from './unmatched-selector.js';

/** Both autoscalers give up on a node that has not joined by then. */
export const NODE_START_LIMIT = 15 * 60_000;
/** An autoscaler that is going to act on a pod has done so by then. */
export const REACTION_TIME = 3 * 60_000;

/** Whether the obstacle is the pod's own, and would meet it on a new node too. */
function followsThePod(blocker: Blocker): boolean {
  const { plugin, reason } = blocker;
  if ('unmet' in blocker) return blocker.unmet.some(({ key, operator }) => key === HOSTNAME_LABEL && operator === 'In');
  if (reason === 'claim-selected-other-node' || reason === 'single-pod-claim-in-use') return true;
  return /^(claim|class|volume|template)-(missing|deleting|not-owned|unbound)$/.test(reason) || plugin === 'NodeName';
}

/** Autoscalers act only on a pod that the scheduler has refused, and that a new node could take. */
export function wantsNewNode({ pod, record, placement }: CauseContext): boolean {
  if (placement.fitting.length > 0 || pod.spec.schedulingGates?.length || record.nominatedNodeName) return false;
  if (record.owner?.kind === 'DaemonSet' || conditionOf(pod, 'PodScheduled')?.reason === 'SchedulerError') return false;
  const { all } = placement;
  const everywhere = (wanted: string) =>
    all.length > 0 && all.every(({ blockers }) => blockers.some(({ reason }) => reason === wanted));
  if (everywhere('affinity') || everywhere('no-volume')) return false;
  return !all.slice(0, 2).some(({ blockers }) => blockers.some(followsThePod));
}

/** The label values that the pod asks for and that no node has. */
export function absentValues({ pod, snapshot }: CauseContext): { key: string; value: string }[] {
  const expressions = requiredTermsOf(pod.spec)?.flatMap((term) => term.matchExpressions ?? []) ?? [];
  return [...equalities(pod.spec.nodeSelector), ...expressions]
    .filter(({ operator }) => operator === 'In')
    .filter(({ key, values }) => !snapshot.nodes.some(({ labels }) => values?.includes(labelOf(labels, key) ?? '\0')))
    .flatMap(({ key, values = [] }) => values.map((value) => ({ key, value })));
}

const isAboutRoom = ({ plugin, reason }: Blocker) =>
  ['NodeResourcesFit', 'NodePorts', 'NodeVolumeLimits'].includes(plugin) ||
  ['skew', 'anti-affinity', 'existing-anti-affinity'].includes(reason);

/** Whether the want of a node is the whole story: the pod's nodes are full, or there are none of its kind. */
export function lacksOnlyNodes(context: CauseContext): boolean {
  return hasNoOwnNode(context) || context.placement.nearest.some(({ blockers }) => blockers.every(isAboutRoom));
}

/** The control plane's nodes, and those kept for its add-ons. */
const isForSystem = (blocker: Blocker) =>
  blocker.reason === 'untolerated' &&
  blocker.taints.some((taint) => ['control-plane', 'system-pool'].includes(purposeOf(taint)));

/** Whether no node is of the pod's kind: those that its selector allows, if any, are the system's or out of reach. */
export function hasNoOwnNode({ placement: { intended } }: CauseContext): boolean {
  const isForeign = (blocker: Blocker) => isForSystem(blocker) || blocker.reason === 'volume-elsewhere';
  return intended.every(({ blockers }) => blockers.some(isForeign));
}

/** Whether the pod's spread and affinity, if it has any, would let it onto a new node beside one of these. */
export function wouldUseNodeLike(nodes: readonly Node[], context: CauseContext): boolean {
  const { affinity, topologySpreadConstraints = [] } = context.pod.spec;
  const rules = [
    ...topologySpreadConstraints.filter(({ whenUnsatisfiable }) => whenUnsatisfiable === 'DoNotSchedule'),
    ...context.record.footprint.antiAffinity,
  ];
  const hasAffinity = affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.length;
  if (!hasAffinity && rules.every(({ topologyKey }) => topologyKey === HOSTNAME_LABEL)) return true;
  const endsAtNode = (blocker: Blocker) =>
    isAboutRoom(blocker) && (!('topologyKey' in blocker) || blocker.topologyKey === HOSTNAME_LABEL);
  return !hasAffinity && nodes.some((node) => blockersOn(node, context).every(endsAtNode));
}

/** Whether an autoscaler would add a node for a pod. */
export interface NodeSupply {
  readonly answer: 'yes' | 'no' | 'unknown';
  /** A sentence. */
  readonly reason: Text;
}

/** The first link of an autoscaling chain: why today's nodes, other than one that is `starting`, will not do. */
export function whyNewNode(context: CauseContext, starting?: Node): Text {
  const { all, intended, nearest } = context.placement;
  if (all.length === 0) return say`The cluster has no node.`;
  if (intended.length === 0) {
    const [absent] = absentValues(context);
    return absent
      ? say`No node has ${`${absent.key}=${absent.value}`}, which the pod selects.`
      : say`No node matches the pod's selector.`;
  }
  if (intended.every(({ blockers }) => blockers.some(isForSystem)))
    return say`The only nodes that match the pod are reserved for system pods.`;
  const serving = nearest.filter(({ node }) => !hasNeverServed(node) && node !== starting);
  const closest = serving.find(({ blockers }) => !blockers.some(isForSystem));
  const blocker = closest?.blockers[0];
  if (!closest || !blocker) return say`No node that is in service can take the pod.`;
  if (blocker.reason === 'insufficient' && serving.every((verdict) => shortageOf(verdict, blocker.resource))) {
    const request = blocker.resource === 'pods' ? say`a pod slot` : amountOf(blocker.resource, blocker.needed);
    return say`The pod needs ${request}, and no node in service for it has that much left.`;
  }
  const example = say`${closest.node.name} ${describeBlocker(blocker)}`;
  return intended.length === 1
    ? say`The pod may use one node, and ${example}.`
    : say`The pod may use ${count(intended.length, 'node')} and fits on none; ${example}.`;
}

export const hasSelectorTypo = (context: CauseContext) => Boolean(unmatchedSelector(context)?.corrections.length);

export const hasUnitTypo = (context: CauseContext) => oversizedByTypo(context).length > 0;

/**
 * How an autoscaler's refusal bears on the pod. `hasPool` says that the pod is meant for a pool that really exists. The
 * autoscaler has allowed for the starting nodes that it `manages`, but any other may yet take the pod.
 */
export function variantOfRefusal(
  context: CauseContext,
  hasPool: boolean,
  manages: (node: Node) => boolean,
): Variant | undefined {
  const { intended, nearest } = context.placement;
  const joining = joiningNodes(context);
  if (joining.length > 0) return joining.every(manages) ? 'empty-pool' : 'incidental';
  if (hasPool && hasNoOwnNode(context)) return 'empty-pool';
  if (intended.length === 0) return hasSelectorTypo(context) ? 'incidental' : undefined;
  const isByDesign = (blocker: Blocker) =>
    isAboutRoom(blocker) || (blocker.reason === 'untolerated' && blocker.taints.every(reservesNode));
  return nearest.some(({ blockers }) => blockers.every(isByDesign)) ? undefined : 'incidental';
}
