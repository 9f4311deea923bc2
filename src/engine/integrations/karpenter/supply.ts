import type { Resources } from '../../../model/requests.js';
import { kinded, say } from '../../../model/text.js';
import { type NodeSupply, wouldUseNodeLike } from '../../facts/new-node.js';
import type { CauseContext } from '../../pipeline/context.js';
import { assessKarpenter, judgePools } from './karpenter.js';
import { bindingLimit } from './limits.js';
import { largestRoom } from './machines.js';
import { nodesOfPool } from './node-pools.js';

/** Whether Karpenter would add nodes for that many such pods; undefined where it has no say. */
export async function karpenterSupply(context: CauseContext, replicas: number): Promise<NodeSupply | undefined> {
  const karpenter = await assessKarpenter(context);
  if (!karpenter) return undefined;
  const { state, able, suitable, judged } = karpenter;
  if (['down', 'failing', 'unfit'].includes(state.type))
    return { answer: 'no', reason: say`Karpenter is failing to add nodes.` };
  if (state.type === 'skewed')
    return { answer: 'no', reason: say`Karpenter counts domains in the pod's spread that the pod cannot reach.` };
  const limited = able.map((pool) => ({ pool, resource: bindingLimit(context, pool, undefined, replicas) }));
  const open = limited.find(({ resource }) => !resource)?.pool;
  if (open) {
    const nodes = able.flatMap((pool) => nodesOfPool(pool, context.snapshot));
    return wouldUseNodeLike(nodes, context)
      ? { answer: 'yes', reason: say`Karpenter can add nodes from ${kinded(open.ref)}.` }
      : {
          answer: 'unknown',
          reason: say`A new node of ${kinded(open.ref)} may not meet the pod's spread or affinity.`,
        };
  }
  const [first] = limited;
  if (first?.resource) {
    const reason = say`${kinded(first.pool.ref)} would reach its ${first.resource} limit before all the pods have a node.`;
    return { answer: limited.length > 1 ? 'unknown' : 'no', reason };
  }
  const closest = suitable[0] ?? (judged.length === 1 ? judged[0] : undefined);
  const [objection] = closest?.objections ?? [];
  return {
    answer: 'no',
    reason:
      closest && objection ? say`${kinded(closest.pool.ref)} ${objection.text}.` : say`No NodePool suits the pod.`,
  };
}

/** The room on the largest machine of each pool that has nothing against the pod but its size. */
export async function karpenterRooms(context: CauseContext): Promise<Resources[]> {
  const { judged = [] } = (await judgePools(context)) ?? {};
  return judged
    .filter(({ objections: [first, second] }) => first?.type === 'size' && !second)
    .map(({ pool }) => largestRoom(context, pool));
}
