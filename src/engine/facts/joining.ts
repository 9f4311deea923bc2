import { type Node, poolOf } from '../../model/node.js';
import { purposeOf } from '../../model/taints.js';
import { getOrCompute, memoize } from '../../util/memo.js';
import type { Blocker } from '../filters/blocker.js';
import type { CauseContext } from '../pipeline/context.js';

/** A new node takes up to this long to start its network and storage plugins, and to lose its start-up taints. */
export const NODE_WARM_UP = 3 * 60_000;

export const isJoining = (node: Node, now: number) => now - node.createdAt < NODE_WARM_UP;

const isStartupTaint = (taint: { key: string }) => ['unready', 'starting'].includes(purposeOf(taint));

/** Whether the node has yet to come into service for the first time, as opposed to having dropped out of it. */
export function hasNeverServed({ taints, troubles, createdAt }: Node): boolean {
  const trouble = troubles.find(({ type }) => type === 'Ready');
  if (!trouble) return taints.some((taint) => purposeOf(taint) === 'starting');
  return trouble.status === 'False' && (trouble.since ?? createdAt) - createdAt < NODE_WARM_UP;
}

/** Whether the pool's last node before its new ones never came into service, so that they will fare no better. */
function hasStalled(pool: string | undefined, { snapshot, now }: CauseContext): boolean {
  const peers = pool ? snapshot.nodes.filter((other) => poolOf(other) === pool) : [];
  const [latest] = peers
    .filter((other) => !isJoining(other, now) || !hasNeverServed(other))
    .sort((a, b) => b.createdAt - a.createdAt);
  return latest !== undefined && hasNeverServed(latest);
}

/** The new nodes that will take the pod once they have finished starting, the newest first. */
export const joiningNodes = memoize((context: CauseContext): Node[] => {
  const willPass = (blocker: Blocker) => blocker.reason === 'untolerated' && blocker.taints.every(isStartupTaint);
  const stalled = new Map<string | undefined, boolean>();
  const isInStalledPool = (node: Node) => getOrCompute(stalled, poolOf(node), (pool) => hasStalled(pool, context));
  const hasRunPods = ({ name }: Node) =>
    context.snapshot.podsOn(name).some(({ phase, owner }) => phase === 'Running' && owner?.kind === 'ReplicaSet');
  return context.placement.intended
    .filter(({ node, blockers }) => isJoining(node, context.now) && blockers.length > 0 && blockers.every(willPass))
    .map(({ node }) => node)
    .filter((node) => (node.ready || (hasNeverServed(node) && !hasRunPods(node))) && !isInStalledPool(node))
    .sort((a, b) => b.createdAt - a.createdAt);
});
