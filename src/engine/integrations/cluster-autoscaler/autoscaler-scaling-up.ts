import { count, duration, list, say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import {
  hasSelectorTypo,
  hasUnitTypo,
  isRecent,
  lacksOnlyNodes,
  NODE_START_LIMIT,
  whyNewNode,
} from '../../facts/new-node.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import {
  type Autoscaler,
  assessAutoscaler,
  canGrow,
  isBackingOff,
  isGrowing,
  triggeredGroups,
} from './cluster-autoscaler.js';
import { autoscalerFailure } from './failure.js';

function underWay(context: CauseContext, { trigger, suitable }: Autoscaler) {
  const age = context.now - (trigger?.lastAt ?? 0);
  if (trigger && age < NODE_START_LIMIT && !suitable.some(isBackingOff)) {
    const groups = triggeredGroups(trigger);
    const sizes = groups.map(({ name, from, to }) => say`${name} from ${from} to ${count(to, 'node')}`);
    // Once the group has settled, its new node has come and gone to other pods.
    const hasSettled =
      age > 5 * 60_000 && suitable.length > 0 && suitable.every(({ scaleUp }) => scaleUp === 'NoActivity');
    return hasSettled
      ? undefined
      : say`${sizes.length > 0 ? list(sizes, 2) : say`a node group`} (requested ${duration(age)} ago)`;
  }
  const growing = trigger ? undefined : suitable.find(isGrowing);
  return growing && say`${growing.name} to ${count(growing.target, 'node')}`;
}

/** Before the autoscaler has spoken: whether it could supply a node. */
function couldSupply(context: CauseContext, { suitable, unknown, status }: Autoscaler): boolean {
  if (suitable.some(canGrow)) return true;
  if (hasUnitTypo(context) || hasSelectorTypo(context) || !lacksOnlyNodes(context)) return false;
  return suitable.length === 0 && isRecent(context) && (!status || unknown.some(canGrow));
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const autoscaler = await assessAutoscaler(context);
  if (!autoscaler || autoscaler.refusal || autoscaler.expendableBelow !== undefined) return undefined;
  if (await autoscalerFailure(context)) return undefined;
  const { evidence, suitable } = autoscaler;
  const symptom = whyNewNode(context);
  const growth = underWay(context, autoscaler);
  if (growth) {
    return {
      summary: say`A node is on its way: cluster-autoscaler is scaling up ${growth}. Waiting is right.`,
      chain: [symptom, say`The scale-up is under way; a new node usually takes a few minutes to become ready.`],
      evidence,
      waiting: 'scale-up',
    };
  }
  if (!couldSupply(context, autoscaler)) return undefined;
  const group = suitable.find(canGrow);
  const source = group ? say`the node group ${group.name}` : say`one of its node groups`;
  const room = group ? [say`${group.name} has ${group.target} of at most ${count(group.maxSize, 'node')}.`] : [];
  const base = { chain: [symptom, ...room], evidence };
  if (isRecent(context)) {
    return {
      ...base,
      variant: group && lacksOnlyNodes(context) ? undefined : 'unconfirmed',
      summary: say`No node can take the pod yet, but cluster-autoscaler ${group ? say`can` : say`may`} add one to ${source}. Waiting is right.`,
      aside: say`cluster-autoscaler may yet add a node for it.`,
      waiting: 'scale-up',
    };
  }
  return {
    ...base,
    variant:
      context.placement.intended.length === 0 ? 'empty-pool' : lacksOnlyNodes(context) ? 'overdue' : 'incidental',
    summary: say`cluster-autoscaler seems able to add a node for the pod to ${source}, but has not done so and gives no reason.`,
    aside: say`cluster-autoscaler could add a node, but has not.`,
    proposals: [advise(say`Read cluster-autoscaler's log for this pod`)],
  };
}

export const autoscalerScalingUp: CauseDefinition = {
  code: 'autoscaler-scaling-up',
  meaning: 'cluster-autoscaler is adding a node for the pod, or has a node group in which it can.',
  cure: 'Wait a few minutes. A selector for a pool that is scaled to zero needs no change.',
  stages: ['unscheduled'],
  find,
};
