import type { ClusterEvent } from '../../../model/event.js';
import { isExtendedResource } from '../../../model/requests.js';
import { reservesNode } from '../../../model/taints.js';
import { duration, quote, say } from '../../../model/text.js';
import { memoize } from '../../../util/memo.js';
import { hasWords, readAddOns, workloadsLike } from '../../facts/addons/add-on.js';
import { absentValues, hasUnitTypo, wantsNewNode } from '../../facts/new-node.js';
import type { Blocker } from '../../filters/blocker.js';
import type { CauseContext } from '../../pipeline/context.js';
import { autoscalerFlag, groupFinder, readStatus, type ScalingGroup, shortGroupName } from './node-groups.js';

const REASONS = ['TriggeredScaleUp', 'NotTriggerScaleUp', 'FailedScaleUp'];
/** A refusal is repeated every few minutes for as long as it holds. */
const REFUSAL_LIFE = 30 * 60_000;
const STATUS_LIFE = 10 * 60_000;
const DEFAULT_PRIORITY_CUTOFF = -10;

/** Whether an empty, healthy copy of the node would raise the same objection. */
function wouldRecur(blocker: Blocker): boolean {
  if (blocker.reason === 'insufficient') return blocker.needed > blocker.allocatable;
  if (blocker.reason === 'untolerated') return blocker.taints.some(reservesNode);
  return ['not-selected', 'volume-elsewhere', 'topology-not-allowed', 'missing-label', 'affinity'].includes(
    blocker.reason,
  );
}

function sortGroups(context: CauseContext, groups: readonly ScalingGroup[]) {
  const { placement, snapshot, record } = context;
  const groupsOf = groupFinder(groups, snapshot.nodes);
  const mapped = new Set<ScalingGroup>();
  const suitable = new Set<ScalingGroup>();
  for (const { node, blockers } of groups.length > 0 ? placement.all : []) {
    for (const group of groupsOf(node)) {
      mapped.add(group);
      if (!blockers.some(wouldRecur)) suitable.add(group);
    }
  }
  const unmapped = groups.filter((group) => !mapped.has(group));
  const devices = Object.keys(record.footprint.requests).filter(isExtendedResource);
  const wanted = [
    ...(placement.intended.length === 0 ? absentValues(context).map(({ value }) => value) : []),
    ...devices.map((resource) => resource.slice(resource.indexOf('/') + 1)),
  ];
  const namesakes = unmapped.filter(({ name }) => wanted.some((word) => word !== 'true' && hasWords(name, word)));
  return {
    suitable: hasUnitTypo(context) ? [] : [...suitable, ...namesakes],
    /** No node shows what these would supply. */
    unknown: unmapped.filter((group) => !namesakes.includes(group)),
  };
}

/** The groups in `pod triggered scale-up: [{pool 1->2 (max: 5)}]`. */
export function triggeredGroups({ message }: ClusterEvent) {
  return [...message.matchAll(/\{(\S+) (\d+)->(\d+)/g)].map(([, name = '', from, to]) => ({
    name: shortGroupName(name),
    from: Number(from),
    to: Number(to),
  }));
}

export const isAtMaximum = ({ target, maxSize }: ScalingGroup) => target >= maxSize;
export const isBackingOff = ({ scaleUp, healthy }: ScalingGroup) => scaleUp === 'Backoff' || !healthy;
export const canGrow = (group: ScalingGroup) => !isAtMaximum(group) && !isBackingOff(group);

export const isGrowing = ({ scaleUp }: ScalingGroup) => scaleUp === 'InProgress';

/** Events have whole seconds. Within one, a failure follows its scale-up, and the status settles the rest. */
function latestOf(events: readonly ClusterEvent[], groups: readonly ScalingGroup[]): ClusterEvent | undefined {
  const tied = events.filter(({ lastAt }) => lastAt === events[0]?.lastAt);
  const order = ['FailedScaleUp', groups.some(isGrowing) ? 'TriggeredScaleUp' : 'NotTriggerScaleUp'];
  return order.map((wanted) => tied.find(({ reason }) => reason === wanted)).find(Boolean) ?? tied[0];
}

/** What cluster-autoscaler can do for the pod; undefined where there is no sign of it, or it would not look at the pod. */
export const assessAutoscaler = memoize(async (context: CauseContext) => {
  if (!wantsNewNode(context)) return undefined;
  const { snapshot, lookup, events, now, record } = context;
  const controllers = workloadsLike(snapshot, /cluster-autoscaler(?!-operator)/, ['Deployment']);
  const [autoscaler] = (await readAddOns(lookup, controllers)).addOns;
  const status = await readStatus(context, autoscaler);
  const groups = status?.groups ?? [];
  const { suitable, unknown } = sortGroups(context, groups);
  const own = events.filter(({ reason }) => REASONS.includes(reason));
  const latest = latestOf(own, groups);
  const trigger = latest?.reason === 'TriggeredScaleUp' ? latest : undefined;
  const isOvertaken =
    latest?.reason === 'NotTriggerScaleUp' && suitable.some((group) => isGrowing(group) && canGrow(group));
  const refusal = latest && !trigger && !isOvertaken && now - latest.lastAt < REFUSAL_LIFE ? latest : undefined;
  if (!status && !trigger && !refusal && controllers.length === 0) return undefined;

  const statusAge = now - (status?.writtenAt ?? now);
  const isHeardFrom = latest !== undefined && now - latest.lastAt < STATUS_LIFE;
  const chosen = trigger
    ? groups.filter((group) => triggeredGroups(trigger).some(({ name }) => name === group.name))
    : [];
  const cutoff = Number(autoscalerFlag(autoscaler, 'expendable-pods-priority-cutoff') ?? DEFAULT_PRIORITY_CUTOFF);
  const spoken = trigger ?? refusal;
  return {
    controllers,
    status,
    /** How long the status has gone unwritten, once that is too long. */
    silentFor: statusAge > STATUS_LIFE && !isHeardFrom ? statusAge : undefined,
    trigger,
    refusal,
    /** The groups whose nodes could take the pod. */
    suitable: chosen.length > 0 ? chosen : suitable,
    unknown,
    expendableBelow: record.footprint.priority < cutoff && !trigger ? cutoff : undefined,
    evidence: spoken
      ? [say`${duration(now - spoken.lastAt)} ago, cluster-autoscaler said ${quote(spoken.message)}.`]
      : [],
  };
});

export type Autoscaler = NonNullable<Awaited<ReturnType<typeof assessAutoscaler>>>;
