import { nodeRef } from '../../../model/reference.js';
import { duration, kinded, list, NOTHING, named, quote, say } from '../../../model/text.js';
import { controllerFault } from '../../facts/addons/health.js';
import { hasNeverServed } from '../../facts/joining.js';
import { hasNoOwnNode } from '../../facts/new-node.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { Autoscaler } from './cluster-autoscaler.js';
import { BACK_OFF, statusEvents } from './events.js';
import { canGrow, isBackingOff, type ScalingGroup } from './node-groups.js';

const STATUS_LIFE = 10 * 60_000;
const GROUP_ERRORS = ['FailedToScaleUpGroup', 'ScaleUpTimedOut', 'ScaleUpFailed'];

export type AutoscalerFailure = Pick<Finding, 'summary' | 'chain' | 'root' | 'proposals'>;

async function notWorking(context: CauseContext, { controllers, status, latest }: Autoscaler) {
  const assumption = say`Once cluster-autoscaler runs, it adds a node for the pod.`;
  const down = await controllerFault(context, controllers, assumption);
  if (down) {
    const { workload, state, chain, root, proposals } = down;
    const summary = say`No node is added, because cluster-autoscaler is not running: ${kinded(workload)} ${state}.`;
    return { summary, chain, root, proposals };
  }
  if (!status) return undefined;
  const silence = context.now - Math.max(status.writtenAt ?? context.now, latest?.lastAt ?? 0);
  if (silence > STATUS_LIFE) {
    return {
      summary: say`No node is added, and cluster-autoscaler seems to have stopped: it last wrote its status ${duration(silence)} ago.`,
      chain: [say`A working autoscaler rewrites ${kinded(status.ref)} every few seconds.`],
      root: status.ref,
      proposals: [advise(say`Check that cluster-autoscaler is running, and read its log`)],
    };
  }
  if (status.healthy) return undefined;
  return {
    summary: say`No node is added: cluster-autoscaler has paused, because too many of the cluster's nodes are not ready.`,
    chain: [say`It stops all scaling while more than ${'--max-total-unready-percentage'} of the nodes are unready.`],
    root: status.ref,
    proposals: [advise(say`Bring back or remove the nodes that are not ready`)],
  };
}

/** The provider's own words, which follow the autoscaler's wrappers. */
async function errorOf(context: CauseContext, { status }: Autoscaler, groups: readonly ScalingGroup[]) {
  const isAboutGroup = (message: string) => groups.some(({ name }) => message.includes(name));
  const error =
    groups.find((group) => group.error)?.error ??
    context.events.find(({ reason }) => reason === 'FailedScaleUp')?.message ??
    (await statusEvents(context, status)).find(
      ({ reason, message }) => GROUP_ERRORS.includes(reason) && isAboutGroup(message),
    )?.message;
  const gist = error?.replace(
    /^(cloudProviderError: )?(failed to increase node group size: |Scale-up failed for group \S+: )?/,
    '',
  );
  return gist ? say`: ${quote(gist)}` : NOTHING;
}

function nameOf(groups: readonly ScalingGroup[]) {
  const names = groups.map(({ name }) => name);
  return names.length > 0 ? say`the node group ${list(names, 2)}` : say`a node group`;
}

const checkCloud = (groups: readonly ScalingGroup[]) =>
  advise(say`Check the cloud's quota and capacity for ${nameOf(groups)}, and that its new nodes can join the cluster`);

async function backingOff(context: CauseContext, autoscaler: Autoscaler): Promise<AutoscalerFailure | undefined> {
  const { suitable, unknown, chosen, refusal, status } = autoscaler;
  const hasFailed = refusal?.reason === 'FailedScaleUp';
  const isReported = BACK_OFF.test(refusal?.message ?? '');
  const hasOnlyThose = !refusal && hasNoOwnNode(context) && !unknown.some(canGrow);
  const likely = suitable.length === 0 && (isReported || hasFailed || hasOnlyThose) ? unknown : suitable;
  const candidates = chosen.length > 0 ? chosen : likely;
  const failing = candidates.filter(isBackingOff);
  const holds =
    failing.length > 0 ? isReported || !suitable.some(canGrow) : hasFailed || (isReported && !status?.groups.length);
  if (!holds) return undefined;
  if (failing.length > 0 && failing.every(({ scaleUp }) => scaleUp !== 'Backoff')) {
    return {
      summary: say`cluster-autoscaler does not scale up ${nameOf(failing)}, because too many of its nodes are not ready.`,
      chain: [say`Its status calls the group ${'Unhealthy'}.`],
      proposals: [advise(say`Bring back or remove the nodes of ${nameOf(failing)} that are not ready`)],
    };
  }
  return {
    summary: say`cluster-autoscaler failed to scale up ${nameOf(failing)} and is in back-off${await errorOf(context, autoscaler, failing)}.`,
    chain: [say`After a failed scale-up it leaves the group alone for 5 to 30 minutes, then tries again.`],
    proposals: [checkCloud(failing)],
  };
}

async function overdue(context: CauseContext, autoscaler: Autoscaler): Promise<AutoscalerFailure> {
  const { trigger, chosen, suitable, nodesOf } = autoscaler;
  const groups = trigger ? chosen : suitable;
  const stalled = nodesOf(groups).find(hasNeverServed);
  if (stalled) {
    const name = named(nodeRef(stalled.name));
    return {
      summary: say`cluster-autoscaler added ${name} to ${nameOf(groups)} ${duration(context.now - stalled.createdAt)} ago, and the node has not finished starting.`,
      chain: [say`Another node of the group would start in the same way.`],
      proposals: [advise(say`Find out what keeps ${name} from becoming ready`)],
    };
  }
  const when = trigger ? say` ${duration(context.now - trigger.lastAt)} ago` : NOTHING;
  return {
    summary: say`cluster-autoscaler began to scale up ${nameOf(groups)}${when}, and no node for the pod has come of it${await errorOf(context, autoscaler, groups)}.`,
    chain: [say`A new node normally joins within a few minutes.`],
    proposals: [checkCloud(groups)],
  };
}

/** What keeps the autoscaler from working for this pod, if anything does. `isOverdue` is about its scale-up. */
export async function failureOf(context: CauseContext, autoscaler: Autoscaler, isOverdue: boolean) {
  return (
    (await backingOff(context, autoscaler)) ??
    (isOverdue ? overdue(context, autoscaler) : notWorking(context, autoscaler))
  );
}
