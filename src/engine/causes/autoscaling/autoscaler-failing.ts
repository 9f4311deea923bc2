import { found } from '../../../model/lookup.js';
import { duration, kinded, list, quote, say, type Text } from '../../../model/text.js';
import { controllerAilment, fitChain } from '../../facts/addons/health.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition, Finding } from '../cause.js';
import {
  type Autoscaler,
  assessAutoscaler,
  canGrow,
  isBackingOff,
  isGrowing,
  triggeredGroups,
} from './cluster-autoscaler.js';
import { NODE_START_LIMIT, standingOfRefusal, whyNewNode } from './new-node.js';

const BACK_OFF = /in backoff after failed scale-up|not ready for scale-up/;
const GROUP_ERRORS = ['FailedToScaleUpGroup', 'ScaleUpTimedOut', 'ScaleUpFailed'];

type Trouble = Pick<Finding, 'summary' | 'chain' | 'root' | 'proposals'>;

async function notRunning(
  context: CauseContext,
  { controllers, silentFor, status }: Autoscaler,
): Promise<Trouble | undefined> {
  const down = await controllerAilment(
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

async function backingOff(context: CauseContext, autoscaler: Autoscaler): Promise<Trouble | undefined> {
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

async function find(context: CauseContext): Promise<Finding | undefined> {
  const autoscaler = await assessAutoscaler(context);
  if (!autoscaler || autoscaler.expendableBelow !== undefined) return undefined;
  const { suitable, trigger, evidence } = autoscaler;
  const trouble = (await backingOff(context, autoscaler)) ?? (await notRunning(context, autoscaler));
  if (!trouble) return undefined;
  const wouldSupply = suitable.length > 0 || trigger !== undefined || autoscaler.refusal?.reason === 'FailedScaleUp';
  return {
    ...standingOfRefusal(context, wouldSupply),
    summary: trouble.summary,
    aside: say`cluster-autoscaler fails to add a node for it.`,
    chain: fitChain([whyNewNode(context), ...trouble.chain]),
    evidence,
    root: trouble.root,
    proposals: trouble.proposals,
    replaces: ['autoscaler-scaling-up', 'autoscaler-no-group'],
    autoscalerRefused: true,
    sparesTemplate: wouldSupply,
  };
}

export const autoscalerFailing: CauseDefinition = {
  code: 'autoscaler-failing',
  meaning: 'cluster-autoscaler is in back-off after a failed scale-up, its new node never came, or it is not running.',
  cure: "Mend what failed: the cloud's quota or capacity, the node's start-up, or the autoscaler itself.",
  stages: ['unscheduled'],
  find,
};
