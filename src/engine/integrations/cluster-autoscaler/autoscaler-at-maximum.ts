import { agree, count, kinded, list, NOTHING, quote, say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { listNames } from '../../facts/addons/names.js';
import { variantOfRefusal, whyNewNode } from '../../facts/new-node.js';
import { demandWords, replicasWaiting } from '../../facts/node-demand.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise, type Proposal } from '../../proposals/proposal.js';
import type { Autoscaler } from './cluster-autoscaler.js';
import type { ScalingGroup } from './node-groups.js';
import { assessAutoscaler, nodesNeeded, nodesToCome } from './state.js';

const LIMIT_FLAGS = [
  [/\bcpu\b/, '--cores-total'],
  [/\bmemory\b/, '--memory-total'],
  [/gpu|nvidia/, '--gpu-total'],
] as const;

function nodesLacking(context: CauseContext, autoscaler: Autoscaler, groups: readonly ScalingGroup[]): number {
  return Math.max(1, nodesNeeded(context, autoscaler, groups) - nodesToCome(autoscaler, groups));
}

export function raiseMaximum(context: CauseContext, autoscaler: Autoscaler, groups: readonly ScalingGroup[]): Proposal {
  if (groups.length === 0) return advise(say`Raise the maximum size of the node group`);
  const nodes = nodesLacking(context, autoscaler, groups);
  const [only] = groups.length === 1 ? groups : [];
  const which = listNames(groups, 3, 'or');
  const sizes = only ? say` from ${only.maxSize} to ${only.target + nodes}` : NOTHING;
  return advise(say`Raise the maximum size of ${which}${sizes}${demandWords(replicasWaiting(context), nodes)}`);
}

function atClusterLimit(context: CauseContext, autoscaler: Autoscaler, message: string, maxNodes: number | undefined) {
  const nodes = nodesLacking(context, autoscaler, autoscaler.suitable);
  const isOfNodes = message.includes('total nodes');
  const flags = isOfNodes
    ? ['--max-nodes-total']
    : LIMIT_FLAGS.flatMap(([word, flag]) => (word.test(message) ? [flag] : []));
  const limit = isOfNodes ? say` of ${maxNodes ? count(maxNodes, 'node') : say`nodes`}` : say`: ${quote(message)}`;
  const sizes = maxNodes
    ? say` from ${maxNodes} to ${Math.max(maxNodes, context.snapshot.nodes.length) + nodes}`
    : NOTHING;
  const setting = flags.length > 0 ? say` (${list(flags)})` : NOTHING;
  return {
    summary: say`cluster-autoscaler adds no node, because the whole cluster is at its limit${limit}.`,
    chain: [
      whyNewNode(context),
      say`The limit counts all node groups together, so a higher maximum for one does not help.`,
    ],
    proposals: [
      advise(
        say`Raise cluster-autoscaler's cluster-wide limit${setting}${sizes}${demandWords(replicasWaiting(context), nodes)}`,
      ),
    ],
  };
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const autoscaler = await assessAutoscaler(context);
  if (!autoscaler) return undefined;
  const { state, suitable, status, reports } = autoscaler;
  const base = {
    ...reports,
    variant: variantOfRefusal(context, suitable.length > 0, autoscaler.manages),
    aside: say`cluster-autoscaler is at its maximum size, and adds no node.`,
    autoscalerRefused: true,
  };
  if (state.type === 'cluster-limit')
    return { ...base, ...atClusterLimit(context, autoscaler, state.message, state.maxNodes) };
  if (state.type !== 'at-maximum') return undefined;

  const { groups } = state;
  const [only] = groups.length === 1 ? groups : [];
  const which = suitable.length > 0 ? say` that ${agree(groups.length, 'suits', 'suit')} the pod` : NOTHING;
  const size = only ? say`its maximum size of ${count(only.maxSize, 'node')}` : say`their maximum size`;
  const coming = nodesToCome(autoscaler, groups);
  const sizes = groups.map(
    ({ name, target, maxSize }) => say`${name} has ${target} of at most ${count(maxSize, 'node')}.`,
  );
  return {
    ...base,
    summary:
      groups.length > 0
        ? say`cluster-autoscaler adds no node: ${listNames(groups)}, the node ${agree(groups.length, 'group', 'groups')}${which}, ${agree(groups.length, 'is', 'are')} at ${size}.`
        : say`cluster-autoscaler adds no node: every node group that might suit the pod is at its maximum size.`,
    chain: [
      whyNewNode(context),
      ...(coming > 0 && suitable.length > 0
        ? [say`${count(coming, 'new node')} ${agree(coming, 'is', 'are')} starting, and will be filled by other pods.`]
        : []),
      ...(only ? [] : sizes.slice(0, 5)),
    ],
    evidence: [...reports.evidence, ...(status ? [say`The sizes are from ${kinded(status.ref)}.`] : [])],
    root: only && { apiVersion: 'cluster-autoscaler.kubernetes.io/v1', kind: 'NodeGroup', name: only.name },
    proposals: [raiseMaximum(context, autoscaler, groups)],
  };
}

export const autoscalerAtMaximum: CauseDefinition = {
  code: 'autoscaler-at-maximum',
  meaning: "Every node group that suits the pod, or the cluster as a whole, is at cluster-autoscaler's maximum size.",
  cure: 'Raise the maximum, or free room in the group.',
  stages: ['unscheduled'],
  find,
};
