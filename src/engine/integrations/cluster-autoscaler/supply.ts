import type { Resources } from '../../../model/requests.js';
import { say } from '../../../model/text.js';
import { listNames } from '../../facts/addons/names.js';
import { type NodeSupply, wouldUseNodeLike } from '../../facts/new-node.js';
import { roomOnCopyOf } from '../../facts/node-demand.js';
import { blockersOn } from '../../facts/unfit-nodes.js';
import type { CauseContext } from '../../pipeline/context.js';
import { observeAutoscaler } from './cluster-autoscaler.js';
import { canGrow } from './node-groups.js';
import { assessAutoscaler, nodesNeeded } from './state.js';

const REFUSALS = new Map([
  ['expendable', say`cluster-autoscaler adds no node for a pod of so low a priority.`],
  ['failing', say`cluster-autoscaler is failing to add nodes.`],
  ['cluster-limit', say`The cluster is at the largest size that cluster-autoscaler allows.`],
]);

/** Whether cluster-autoscaler would add nodes for that many such pods; undefined where it has no say. */
export async function autoscalerSupply(context: CauseContext, replicas: number): Promise<NodeSupply | undefined> {
  const autoscaler = await observeAutoscaler(context);
  if (!autoscaler) return undefined;
  const refusal = REFUSALS.get((await assessAutoscaler(context))?.state.type ?? '');
  if (refusal) return { answer: 'no', reason: refusal };
  const { suitable, unknown, status, nodesOf, maxNodesTotal = Number.POSITIVE_INFINITY } = autoscaler;
  if (!status) return { answer: 'unknown', reason: say`cluster-autoscaler's node groups cannot be seen.` };
  const open = suitable.filter((group) => canGrow(group) && nodesOf([group]).length > 0);
  const headroom = open.reduce((sum, { maxSize, target }) => sum + maxSize - target, 0);
  if (
    Math.min(headroom, maxNodesTotal - context.snapshot.nodes.length) >=
    nodesNeeded(context, autoscaler, open, replicas)
  ) {
    return wouldUseNodeLike(nodesOf(open), context)
      ? { answer: 'yes', reason: say`cluster-autoscaler can add nodes to ${listNames(open, 2, 'or')}.` }
      : {
          answer: 'unknown',
          reason: say`A new node of ${listNames(open, 2, 'or')} may not meet the pod's spread or affinity.`,
        };
  }
  const empty = [...suitable, ...unknown].filter((group) => canGrow(group) && !open.includes(group));
  if (empty.length > 0)
    return {
      answer: 'unknown',
      reason: say`No node shows what cluster-autoscaler would add to ${listNames(empty, 2, 'or')}.`,
    };
  return {
    answer: 'no',
    reason:
      suitable.length > 0
        ? say`cluster-autoscaler's maximum size leaves too little room in ${listNames(suitable, 2)}.`
        : say`No node group of cluster-autoscaler suits the pod.`,
  };
}

/** The room on a new node of each group that can grow, and has nothing against the pod but its size. */
export async function autoscalerRooms(context: CauseContext): Promise<Resources[]> {
  const { groups = [], suitable = [], nodesOf } = (await observeAutoscaler(context)) ?? {};
  if (REFUSALS.has((await assessAutoscaler(context))?.state.type ?? '')) return [];
  return groups
    .filter((group) => canGrow(group) && !suitable.includes(group))
    .flatMap((group) => nodesOf?.([group]).slice(0, 1) ?? [])
    .filter((node) => blockersOn(node, context).every(({ plugin }) => plugin === 'NodeResourcesFit'))
    .map((node) => roomOnCopyOf(node, context));
}
