import type { ClusterEvent } from '../../../model/event.js';
import { labelOf } from '../../../model/labels.js';
import type { Node } from '../../../model/node.js';
import { isExtendedResource } from '../../../model/requests.js';
import { memoize } from '../../../util/memo.js';
import { type AddOn, hasWords, readAddOns, workloadsLike } from '../../facts/addons/add-on.js';
import { flagValues } from '../../facts/addons/flags.js';
import { hasNeverServed } from '../../facts/joining.js';
import { absentValues, hasUnitTypo, wantsNewNode } from '../../facts/new-node.js';
import { lacksDevice, lastingBlocker } from '../../facts/unfit-nodes.js';
import type { CauseContext } from '../../pipeline/context.js';
import { BACK_OFF, GROUP_LIMIT, groupsRefusedFor, latestWord, triggeredGroups } from './events.js';
import {
  autoscalerFlag,
  canGrow,
  groupFinder,
  isAtMaximum,
  isBackingOff,
  readStatus,
  type ScalingGroup,
} from './node-groups.js';

/** A refusal is repeated every few minutes for as long as it holds. */
const REFUSAL_LIFE = 30 * 60_000;
const DEFAULT_PRIORITY_CUTOFF = -10;
const GO_UNITS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };

function parseGoDuration(text = ''): number {
  const parts = [...text.matchAll(/([\d.]+)(ms|s|m|h)/g)];
  return parts.reduce((sum, [, amount, unit = '']) => sum + Number(amount) * (GO_UNITS[unit] ?? 0), 0);
}

function settingsOf(autoscaler: AddOn | undefined, { pod }: CauseContext) {
  const flag = (name: string) => autoscalerFlag(autoscaler, name);
  const ownDelay = labelOf(pod.metadata.annotations, 'cluster-autoscaler.kubernetes.io/pod-scale-up-delay');
  const containers = autoscaler?.template.spec.containers ?? [];
  return {
    priorityCutoff: Number(flag('expendable-pods-priority-cutoff') ?? DEFAULT_PRIORITY_CUTOFF),
    /** How long it leaves a new pod alone, and then how long until its next scan. */
    delay:
      Math.max(parseGoDuration(flag('new-pod-scale-up-delay')), parseGoDuration(ownDelay)) +
      parseGoDuration(flag('scan-interval')),
    provisionTime: parseGoDuration(flag('max-node-provision-time')) || undefined,
    maxNodesTotal: Number(flag('max-nodes-total')) || undefined,
    startupTaints: containers
      .flatMap((container) => [...flagValues(container, 'startup-taint'), ...flagValues(container, 'ignore-taint')])
      .map((key) => ({ key })),
  };
}

function sortGroups(context: CauseContext, groups: readonly ScalingGroup[], startupTaints: { key: string }[]) {
  const { placement, snapshot, record } = context;
  const groupsOf = groupFinder(groups, snapshot.nodes);
  const members = new Map(groups.map((group): [ScalingGroup, Node[]] => [group, []]));
  for (const node of groups.length > 0 ? snapshot.nodes : []) {
    for (const group of groupsOf(node)) members.get(group)?.push(node);
  }
  const nodesOf = (some: readonly ScalingGroup[]) => [...new Set(some.flatMap((group) => members.get(group) ?? []))];
  const wouldTakePod = (node: Node) => {
    const blocker = lastingBlocker(node, context, startupTaints);
    return !blocker || (lacksDevice(blocker) && hasNeverServed(node));
  };
  const empty = groups.filter((group) => members.get(group)?.length === 0);
  const devices = Object.keys(record.footprint.requests).filter(isExtendedResource);
  const wanted = [
    ...(placement.intended.length === 0 ? absentValues(context).map(({ value }) => value) : []),
    ...devices.map((resource) => resource.slice(resource.indexOf('/') + 1)),
  ];
  const namesakes = empty.filter(({ name }) => wanted.some((word) => word !== 'true' && hasWords(name, word)));
  const proven = groups.filter((group) => members.get(group)?.some(wouldTakePod));
  return {
    nodesOf,
    /** The groups whose nodes could take the pod, or that have none and are named after what it selects. */
    suitable: hasUnitTypo(context) ? [] : [...proven, ...namesakes],
    /** No node shows what these would supply. */
    unknown: empty.filter((group) => !namesakes.includes(group)),
  };
}

/** Without a status, a scale-up's event still tells of its groups. */
function groupsIn(trigger: ClusterEvent | undefined): ScalingGroup[] {
  const groups = trigger ? triggeredGroups(trigger) : [];
  return groups.map(({ name, to, maxSize }) => ({
    name,
    target: to,
    maxSize,
    healthy: true,
    scaleUp: 'InProgress',
    error: '',
  }));
}

const controllersIn = ({ snapshot }: CauseContext) =>
  workloadsLike(snapshot, /cluster-autoscaler(?!-operator)/, ['Deployment']);

/** Whatever the pod. */
export async function showsAutoscaler(context: CauseContext): Promise<boolean> {
  return controllersIn(context).length > 0 || (await readStatus(context, undefined)) !== undefined;
}

/** What can be read of cluster-autoscaler; undefined where there is no sign of it, or it would not look at the pod. */
export const observeAutoscaler = memoize(async (context: CauseContext) => {
  if (!wantsNewNode(context)) return undefined;
  const { snapshot, lookup, now } = context;
  const controllers = controllersIn(context);
  const [autoscaler] = (await readAddOns(lookup, controllers)).addOns;
  const status = await readStatus(context, autoscaler);
  const latest = latestWord(context, status?.groups.some(({ scaleUp }) => scaleUp === 'InProgress') ?? false);
  const trigger = latest?.reason === 'TriggeredScaleUp' ? latest : undefined;
  const declined = latest && !trigger && now - latest.lastAt < REFUSAL_LIFE ? latest : undefined;
  if (!status && !trigger && !declined && controllers.length === 0) return undefined;

  const settings = settingsOf(autoscaler, context);
  const groups = status?.groups.length ? status.groups : groupsIn(trigger);
  const { nodesOf, suitable, unknown } = sortGroups(context, groups, settings.startupTaints);
  const chosen = groups.filter((group) => groupsIn(trigger).some(({ name }) => name === group.name));

  const mayHelp = (suitable.length > 0 ? suitable : unknown).some(canGrow);
  const hasCleared = (wording: RegExp, holds: (group: ScalingGroup) => boolean) =>
    groupsRefusedFor(wording, declined) > groups.filter(holds).length;
  // A change to a flag restarts it, and a scale-up may have begun since the refusal.
  const pods = controllers.flatMap((controller) => snapshot.podsOf(controller));
  const isOvertaken = (time: number) =>
    (mayHelp && pods.length > 0 && pods.every(({ createdAt }) => createdAt > time)) ||
    suitable.some(({ scaleUp, since = 0 }) => scaleUp === 'InProgress' && since > time + 1000);
  const isOutdated =
    declined?.reason === 'NotTriggerScaleUp' &&
    ((mayHelp && (hasCleared(GROUP_LIMIT, isAtMaximum) || hasCleared(BACK_OFF, isBackingOff))) ||
      isOvertaken(declined.lastAt));
  return {
    ...settings,
    controllers,
    status,
    groups,
    nodesOf,
    manages: (node: Node) => groups.length === 0 || nodesOf(groups).includes(node),
    suitable,
    unknown,
    latest,
    trigger,
    /** The groups that it scaled up for the pod. */
    chosen,
    refusal: isOutdated ? undefined : declined,
    /** A refusal whose reason has gone since. */
    outdated: isOutdated ? declined : undefined,
  };
});

export type Autoscaler = NonNullable<Awaited<ReturnType<typeof observeAutoscaler>>>;
