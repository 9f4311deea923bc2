import { nodeRef } from '../../../model/reference.js';
import { agree, count, duration, list, NOTHING, named, say, type Text } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { listNames } from '../../facts/addons/names.js';
import { joiningNodes } from '../../facts/joining.js';
import { hasNoOwnNode, lacksOnlyNodes, whyNewNode } from '../../facts/new-node.js';
import { lacksOnlyRoom } from '../../facts/shortfall.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import { raiseMaximum } from './autoscaler-at-maximum.js';
import type { Autoscaler } from './cluster-autoscaler.js';
import { canGrow, type ScalingGroup } from './node-groups.js';
import { assessAutoscaler, nodesNeeded, nodesToCome } from './state.js';

function progressOf(context: CauseContext, { trigger }: Autoscaler): Text {
  const [node] = joiningNodes(context);
  if (node)
    return say`: ${named(nodeRef(node.name))} joined ${duration(context.now - node.createdAt)} ago, and is not ready yet`;
  return trigger ? say`, as it decided ${duration(context.now - trigger.lastAt)} ago` : NOTHING;
}

function scalingUp(context: CauseContext, autoscaler: Autoscaler, groups: readonly ScalingGroup[]) {
  const { suitable, unknown, nodesOf } = autoscaler;
  const sizes = groups.map(
    ({ name, target }) => say`${name}${target > 0 ? say` to ${count(target, 'node')}` : NOTHING}`,
  );
  const summary = say`A node is on its way. cluster-autoscaler is scaling up ${sizes.length > 0 ? list(sizes, 2) : say`a node group`}${progressOf(context, autoscaler)}.`;
  const lacking = nodesNeeded(context, autoscaler, groups) - Math.max(1, nodesToCome(autoscaler, groups));
  const isCapped = nodesOf(groups).length > 0 && ![...groups, ...suitable, ...unknown].some(canGrow);
  if (!isCapped || lacking <= 0) return { summary };
  return {
    summary: say`${summary} That is its maximum size, and ${count(lacking, 'node')} too few for all the waiting replicas.`,
    proposals: [raiseMaximum(context, autoscaler, groups)],
  };
}

function notScanned(context: CauseContext, { status, unknown, outdated }: Autoscaler, group: ScalingGroup | undefined) {
  const empty = unknown.filter(canGrow);
  const pending = outdated ? say`what made it refuse the pod no longer holds` : say`it has not looked at the pod yet`;
  const prospect = group
    ? say`can add one to the node group ${group.name}, which has ${group.target} of at most ${count(group.maxSize, 'node')}`
    : empty.length > 0
      ? say`has ${agree(empty.length, 'a node group', 'node groups')} at zero that may suit it (${listNames(empty)})`
      : say`may add one`;
  return {
    variant: status && lacksOnlyNodes(context) ? undefined : ('unconfirmed' as const),
    summary: say`No node can take the pod yet, but cluster-autoscaler ${prospect}, and ${pending}.`,
    aside: say`cluster-autoscaler may yet add a node for it.`,
  };
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const autoscaler = await assessAutoscaler(context);
  if (!autoscaler) return undefined;
  const { state, reports } = autoscaler;
  const base = { ...reports, chain: [whyNewNode(context)], lacksRoom: context.placement.nearest.some(lacksOnlyRoom) };
  switch (state.type) {
    case 'scaling-up':
      return {
        ...base,
        waiting: 'scale-up',
        deadline: state.deadline,
        ...scalingUp(context, autoscaler, state.groups),
      };
    case 'not-scanned':
      return {
        ...base,
        waiting: 'scale-up',
        deadline: state.deadline,
        ...notScanned(context, autoscaler, state.group),
      };
    case 'silent': {
      const { name, target, maxSize } = state.group;
      return {
        ...base,
        variant: hasNoOwnNode(context) ? 'empty-pool' : lacksOnlyNodes(context) ? 'overdue' : 'incidental',
        summary: say`cluster-autoscaler seems able to add a node for the pod to ${name}, which has ${target} of at most ${count(maxSize, 'node')}, but has not done so and gives no reason.`,
        aside: say`cluster-autoscaler could add a node, but has not.`,
        proposals: [advise(say`Read cluster-autoscaler's log for this pod`)],
      };
    }
    default:
      return undefined;
  }
}

export const autoscalerScalingUp: CauseDefinition = {
  code: 'autoscaler-scaling-up',
  meaning: 'cluster-autoscaler is adding a node for the pod, or has a node group in which it can.',
  cure: 'Wait a few minutes. A selector for a pool that is scaled to zero needs no change.',
  stages: ['unscheduled'],
  find,
};
