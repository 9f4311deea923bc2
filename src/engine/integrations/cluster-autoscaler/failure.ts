import { found } from '../../../model/lookup.js';
import type { Text } from '../../../model/text.js';
import { duration, kinded, list, quote, say } from '../../../model/text.js';
import { memoize } from '../../../util/memo.js';
import { controllerFault } from '../../facts/addons/health.js';
import { NODE_START_LIMIT } from '../../facts/new-node.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { Autoscaler } from './cluster-autoscaler.js';
import { assessAutoscaler, canGrow, isBackingOff, isGrowing, triggeredGroups } from './cluster-autoscaler.js';

const BACK_OFF = /in backoff after failed scale-up|not ready for scale-up/;

const GROUP_ERRORS = ['FailedToScaleUpGroup', 'ScaleUpTimedOut', 'ScaleUpFailed'];

type Failure = Pick<Finding, 'summary' | 'chain' | 'root' | 'proposals'>;

async function notRunning(
  context: CauseContext,
  { controllers, silentFor, status }: Autoscaler,
): Promise<Failure | undefined> {
  const down = await controllerFault(
    context,
    controllers,
    say`Once cluster-autoscaler runs, it adds a node for the pod.`,
  );
  if (down)
    return {
      ...down,
      summary: say`No node is added, because cluster-autoscaler is not running: ${kinded(down.workload)} ${down.state}.`,
    };
  if (silentFor === undefined || !status) return undefined;
  return {
    summary: say`No node is added, and cluster-autoscaler seems to have stopped: it last wrote its status ${duration(silentFor)} ago.`,
    chain: [say`A working autoscaler rewrites ${kinded(status.ref)} every few seconds.`],
    root: status.ref,
    proposals: [advise(say`Check that cluster-autoscaler is running, and read its log`)],
  };
}

async function cloudError({ lookup, events }: CauseContext, { status }: Autoscaler, names: readonly string[]) {
  const onPod = events.find(({ reason }) => reason === 'FailedScaleUp');
  if (onPod || !status?.ref.namespace) return onPod?.message;
  const onStatus = found(
    await lookup.events({ namespace: status.ref.namespace, kind: 'ConfigMap', name: status.ref.name }),
  );
  return onStatus?.find(
    ({ reason, message }) => GROUP_ERRORS.includes(reason) && names.some((name) => message.includes(name)),
  )?.message;
}

async function backingOff(context: CauseContext, autoscaler: Autoscaler): Promise<Failure | undefined> {
  const { suitable, unknown, refusal, status, trigger } = autoscaler;
  const hasFailed = refusal?.reason === 'FailedScaleUp';
  const isReported = BACK_OFF.test(refusal?.message ?? '');
  const failing = (suitable.length === 0 && (isReported || hasFailed) ? unknown : suitable).filter(isBackingOff);
  const holds = failing.length > 0 ? !suitable.some(canGrow) : hasFailed || (isReported && !status?.groups.length);
  const waited = context.now - (trigger?.lastAt ?? context.now);
  const hasStalled = waited > NODE_START_LIMIT && (suitable.length === 0 || suitable.some(isGrowing));
  if (!holds && !hasStalled) return undefined;

  const names = (failing.length > 0 || !trigger ? failing : triggeredGroups(trigger)).map(({ name }) => name);
  const group = names.length > 0 ? say`the node group ${list(names, 2)}` : say`a node group`;
  const error = failing.find(({ error }) => error)?.error ?? (await cloudError(context, autoscaler, names));
  const detail: Text = error ? say`: ${quote(error)}` : say``;
  return {
    summary: holds
      ? say`cluster-autoscaler failed to scale up ${group} and is in back-off${detail}.`
      : say`cluster-autoscaler began to scale up ${group} ${duration(waited)} ago, and no node for the pod has come of it${detail}.`,
    chain: [
      holds
        ? say`After a failed scale-up the autoscaler leaves ${group} alone for 5 to 30 minutes, then tries again.`
        : say`A new node normally joins within ${duration(NODE_START_LIMIT)}.`,
    ],
    proposals: [
      advise(say`Check the cloud's quota and capacity for ${group}, and that its new nodes can join the cluster`),
    ],
  };
}

/** What keeps the autoscaler from working for this pod, if anything does. */
export const autoscalerFailure = memoize(async (context: CauseContext) => {
  const autoscaler = await assessAutoscaler(context);
  if (!autoscaler || autoscaler.expendableBelow !== undefined) return undefined;
  return (await backingOff(context, autoscaler)) ?? notRunning(context, autoscaler);
});
