import { duration, quote, say } from '../../../model/text.js';
import { memoize } from '../../../util/memo.js';
import { hasNeverServed, NODE_WARM_UP } from '../../facts/joining.js';
import { hasSelectorTypo, hasUnitTypo, lacksOnlyNodes, NODE_START_LIMIT, REACTION_TIME } from '../../facts/new-node.js';
import { nodesFor, replicasWaiting, roomOnCopyOf } from '../../facts/node-demand.js';
import { blockersOn, DEVICES_REGISTER, lacksDevice, type UnfitNode, unfitAmong } from '../../facts/unfit-nodes.js';
import type { CauseContext } from '../../pipeline/context.js';
import { type Autoscaler, observeAutoscaler } from './cluster-autoscaler.js';
import { CLUSTER_LIMIT, GROUP_LIMIT, statusEvents } from './events.js';
import { type AutoscalerFailure, failureOf } from './failure.js';
import { canGrow, isAtMaximum, isBackingOff, type ScalingGroup } from './node-groups.js';

/** It scans every ten seconds, and reports on every pod that it has looked at. */
const FIRST_SCAN = 60_000;
/** A repeated event is let through only this often, so a refusal may have held for that long after it was last sent. */
const EVENT_INTERVAL = 5 * 60_000;
/** The event follows the call to the provider, whose node may have joined by then. */
const EVENT_DELAY = 10_000;

/** What cluster-autoscaler can do for the pod. Exactly one of these holds, and one cause words each. */
export type AutoscalerState =
  | { readonly type: 'scaling-up'; readonly groups: readonly ScalingGroup[]; readonly deadline: number }
  /** It has not looked at the pod since that last changed. Without `group`, only a group with no node might do. */
  | { readonly type: 'not-scanned'; readonly group: ScalingGroup | undefined; readonly deadline: number }
  | { readonly type: 'silent'; readonly group: ScalingGroup }
  | ({ readonly type: 'failing' } & AutoscalerFailure)
  | { readonly type: 'unfit'; readonly nodes: readonly [UnfitNode, ...UnfitNode[]] }
  | { readonly type: 'cluster-limit'; readonly message: string; readonly maxNodes: number | undefined }
  | { readonly type: 'at-maximum'; readonly groups: readonly ScalingGroup[] }
  | { readonly type: 'expendable' | 'no-group' };

/** How many of the nodes that these groups have asked for are not in service yet. */
export function nodesToCome({ nodesOf }: Autoscaler, groups: readonly ScalingGroup[]): number {
  const serving = nodesOf(groups).filter((node) => !hasNeverServed(node));
  return Math.max(0, groups.reduce((sum, { target }) => sum + target, 0) - serving.length);
}

/** How many nodes of these groups that many pods need. Without a node to go by, one each. */
export function nodesNeeded(
  context: CauseContext,
  { nodesOf }: Autoscaler,
  groups: readonly ScalingGroup[],
  replicas = replicasWaiting(context),
): number {
  const [node] = nodesOf(groups);
  return node ? nodesFor(replicas, roomOnCopyOf(node, context), context) : replicas;
}

function arrivalsOf({ trigger, chosen, nodesOf }: Autoscaler) {
  return nodesOf(chosen).filter(({ createdAt }) => trigger && createdAt >= trigger.firstAt - EVENT_DELAY);
}

/** When to stop waiting for the scale-up under way; undefined if there is none. */
function scaleUpDeadline(context: CauseContext, autoscaler: Autoscaler, groups: readonly ScalingGroup[]) {
  const { trigger, startupTaints, provisionTime = NODE_START_LIMIT } = autoscaler;
  const isRecent = trigger && context.now - trigger.lastAt < EVENT_INTERVAL;
  const isReported = groups.some(({ scaleUp }) => scaleUp === 'InProgress');
  const arrivals = trigger ? arrivalsOf(autoscaler) : autoscaler.nodesOf(groups).filter(hasNeverServed);
  const deadlines = arrivals.flatMap((node) => {
    if (hasNeverServed(node) || node.taints.some((taint) => startupTaints.some(({ key }) => key === taint.key)))
      return [node.createdAt + NODE_WARM_UP];
    return blockersOn(node, context).some(lacksDevice) ? [node.createdAt + DEVICES_REGISTER] : [];
  });
  // The status lags behind the event, and behind the node's arrival too.
  const isAwaited = trigger !== undefined && arrivals.length === 0;
  if (
    (isRecent || isReported || groups.length === 0) &&
    (isAwaited || nodesToCome(autoscaler, groups) > deadlines.length)
  )
    deadlines.push((trigger?.lastAt ?? Math.max(...groups.map(({ since }) => since ?? context.now))) + provisionTime);
  return deadlines.length > 0 ? Math.max(...deadlines) : undefined;
}

/** Releases before 1.33 report the limit on the number of nodes only on their status, and not on the pod. */
async function clusterLimitOf(context: CauseContext, { refusal, outdated, maxNodesTotal, status }: Autoscaler) {
  const [message] = CLUSTER_LIMIT.exec(refusal?.message ?? '') ?? [];
  if (refusal && !message?.includes('total nodes')) return message ? { message, maxNodes: undefined } : undefined;
  const event = (await statusEvents(context, status)).find(({ reason }) => reason === 'MaxNodesTotalReached');
  const isCurrent = event && !outdated && (message || context.now - event.lastAt < 2 * EVENT_INTERVAL);
  const maxNodes = maxNodesTotal ?? (isCurrent ? Number(/\d+/.exec(event.message)) || undefined : undefined);
  const isReached = message !== undefined || (maxNodes !== undefined && context.snapshot.nodes.length >= maxNodes);
  return isReached ? { message: 'max total nodes in cluster reached', maxNodes } : undefined;
}

/** Before the autoscaler has spoken, or since what it said has ceased to hold. */
function prospectOf(context: CauseContext, autoscaler: Autoscaler): AutoscalerState | undefined {
  const { suitable, unknown, status, outdated, delay, controllers } = autoscaler;
  const group = suitable.find(canGrow);
  const restarts = outdated ? controllers.flatMap((controller) => context.snapshot.podsOf(controller)) : [];
  const since = Math.max(
    context.record.createdAt + delay,
    outdated ? outdated.lastAt + EVENT_INTERVAL : 0,
    ...restarts.map(({ createdAt }) => createdAt),
    ...arrivalsOf(autoscaler).map(({ createdAt }) => createdAt + NODE_WARM_UP),
  );
  const deadline = since + (group ? REACTION_TIME : FIRST_SCAN);
  if (group) return context.now < deadline ? { type: 'not-scanned', group, deadline } : { type: 'silent', group };
  const isMistaken = hasUnitTypo(context) || hasSelectorTypo(context) || !lacksOnlyNodes(context);
  const mayHelp = !isMistaken && (!status || unknown.some(canGrow));
  return mayHelp && context.now < deadline ? { type: 'not-scanned', group, deadline } : undefined;
}

async function stateOf(context: CauseContext, autoscaler: Autoscaler): Promise<AutoscalerState | undefined> {
  const { suitable, unknown, chosen, trigger, refusal, status, priorityCutoff, startupTaints } = autoscaler;
  if (context.record.footprint.priority < priorityCutoff && !trigger) return { type: 'expendable' };
  const [unfit, ...more] = unfitAmong(arrivalsOf(autoscaler), context, startupTaints);
  if (unfit) return { type: 'unfit', nodes: [unfit, ...more] };

  const groups = (trigger ? chosen : suitable).filter((group) => !isBackingOff(group));
  const isNamed = groups.length > 0 || (trigger !== undefined && chosen.length === 0);
  const deadline = refusal || !isNamed ? undefined : scaleUpDeadline(context, autoscaler, groups);
  const failure = await failureOf(context, autoscaler, deadline !== undefined && context.now > deadline);
  if (failure) return { type: 'failing', ...failure };
  if (deadline !== undefined && context.now <= deadline) return { type: 'scaling-up', groups, deadline };

  const limit = await clusterLimitOf(context, autoscaler);
  if (limit) return { type: 'cluster-limit', ...limit };
  // The autoscaler checks a group's size before its fit, so its message may be about a group of no use to the pod.
  const isReported = GROUP_LIMIT.test(refusal?.message ?? '');
  const full = (suitable.length === 0 && isReported ? unknown : suitable).filter(isAtMaximum);
  const isFull = full.length > 0 ? isReported || !suitable.some(canGrow) : isReported && !status?.groups.length;
  const prospect = refusal ? undefined : prospectOf(context, autoscaler);
  if (isFull && !prospect) return { type: 'at-maximum', groups: full };
  return refusal ? { type: 'no-group' } : prospect;
}

export const assessAutoscaler = memoize(async (context: CauseContext) => {
  const autoscaler = await observeAutoscaler(context);
  const state = autoscaler && (await stateOf(context, autoscaler));
  if (!state) return undefined;
  const spoken = autoscaler.trigger ?? autoscaler.refusal;
  const age = context.now - (spoken?.lastAt ?? 0);
  const says = age < FIRST_SCAN ? say`says` : say`said ${duration(age)} ago`;
  const evidence = spoken ? [say`cluster-autoscaler ${says} ${quote(spoken.message)}.`] : [];
  const dismisses = context.events.filter(({ reason }) => reason === 'FailedScaleUp');
  return { ...autoscaler, state, reports: { evidence, dismisses } };
});
