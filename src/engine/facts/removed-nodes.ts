import type { ClusterEvent } from '../../model/event.js';
import { found } from '../../model/lookup.js';
import { getOrCompute, memoize } from '../../util/memo.js';
import type { CauseContext } from '../pipeline/context.js';
import { nodesUsedBefore, selectorPredatesPod, whyCreated } from './used-to-schedule.js';

/** A node that is gone, of which only its events are left. They do not say which labels it had. */
export interface RemovedNode {
  readonly name: string;
  readonly removedAt: number;
  /** When it was first reported to be out of service. */
  readonly leftAt: number;
  readonly reclaimed: boolean;
}

const REMOVED =
  /^(RemovingNode|DeletingNode|Deleting node|ScaleDown|Spot(Interrupt|Eviction)|TerminatingOnInterruption|PreemptScheduled)/i;
const OUT_OF_SERVICE = /^(NodeNotReady|NodeNotSchedulable|DisruptionTerminating|Drain|Cordon)/;

/** The node controller reports a removal some seconds after the pods have been replaced. */
const REPORTING_DELAY = 30_000;
/** A pod is replaced at most this long after its node has gone. */
const REPLACEMENT_DELAY = 10 * 60_000;

/** The nodes that left before the pod was created, earliest first. One that still took pods then had refused it anyway. */
export const removedNodesOf = memoize(async (context: CauseContext): Promise<RemovedNode[]> => {
  const { lookup, snapshot, record, now } = context;
  const byNode = new Map<string, ClusterEvent[]>();
  for (const event of found(await lookup.events({ namespace: 'default', kind: 'Node' })) ?? []) {
    if (!snapshot.node(event.about.name)) getOrCompute(byNode, event.about.name, (): ClusterEvent[] => []).push(event);
  }
  const reported = [...byNode].flatMap(([name, events]) => {
    const removals = events.filter(({ reason }) => REMOVED.test(reason));
    const [last] = removals;
    const signs = [...removals, ...events.filter(({ reason }) => OUT_OF_SERVICE.test(reason))];
    const leftAt = Math.min(...signs.map(({ firstAt }) => firstAt));
    const reclaimed = removals.some(({ reason }) => /spot|interrupt|preempt/i.test(reason));
    return last ? [{ name, removedAt: last.lastAt, leftAt, reclaimed }] : [];
  });
  const isUnreported = (name: string) => !snapshot.node(name) && !reported.some((node) => node.name === name);
  const used = now < record.createdAt + REPORTING_DELAY ? [...(await nodesUsedBefore(context))] : [];
  const justNow = used
    .filter(isUnreported)
    .map((name) => ({ name, removedAt: record.createdAt, leftAt: record.createdAt, reclaimed: false }));
  return [...reported, ...justNow]
    .filter(({ leftAt }) => leftAt < record.createdAt + REPORTING_DELAY)
    .sort((a, b) => a.removedAt - b.removedAt || a.name.localeCompare(b.name));
});

/** Providers name the nodes of a pool alike, but for the last word. */
const stemOf = (name: string) => name.replace(/(vmss|-)[a-z0-9]+$/, '');

function isOfAnotherPool({ name }: RemovedNode, { placement }: CauseContext): boolean {
  const peers = placement.all.filter(({ node }) => stemOf(node.name) === stemOf(name));
  const intended = new Set(placement.intended);
  return peers.length > 0 && !peers.some((peer) => intended.has(peer));
}

/**
 * The removed nodes that the pod lost: those on which its workload is known to have run, or else those that went just as
 * it was created to replace another pod.
 */
export const lostNodesOf = memoize(async (context: CauseContext): Promise<RemovedNode[]> => {
  const removed = await removedNodesOf(context);
  if (removed.length === 0) return [];
  const { record, placement } = context;
  const isRecent = ({ removedAt }: RemovedNode) => removedAt > record.createdAt - REPLACEMENT_DELAY;
  const used = await nodesUsedBefore(context);
  const certain = removed.filter((node) => used.has(node.name) && (isRecent(node) || placement.intended.length === 0));
  if (certain.length > 0 || (await whyCreated(context)) === 'added') return certain;
  return removed.filter((node) => isRecent(node) && !isOfAnotherPool(node, context));
});

/** Whether a selector that matches no node may have matched until lately. Giving it up is then not for a button. */
export async function mayHaveLostNodes(context: CauseContext): Promise<boolean> {
  return (await removedNodesOf(context)).length > 0 || selectorPredatesPod(context);
}
