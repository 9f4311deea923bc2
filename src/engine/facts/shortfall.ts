import { isServerless } from '../../model/node.js';
import type { Pod } from '../../model/pod.js';
import { addTo, type Resources } from '../../model/requests.js';
import type { Snapshot } from '../../model/snapshot.js';
import { memoize } from '../../util/memo.js';
import type { Verdict } from '../filters/blocker.js';
import { needsOf } from '../filters/node-resources-fit.js';
import { nearestMisses, type Shortage, shortagesOf, unrequested } from '../node-report/room.js';
import type { CauseContext } from '../pipeline/context.js';
import { hasBlocker } from './placement.js';

export interface Shortfall {
  /** Exactly one of these describes a pod, and each is a cause's code. */
  readonly code:
    | 'resource-not-advertised'
    | 'too-big-for-any-node'
    | 'daemonset-pod-shut-out'
    | 'pod-limit-reached'
    | 'resource-used-up'
    | 'free-room-scattered'
    | 'free-room-mismatched'
    | 'cluster-full'
    | 'remaining-nodes-lack-room';
  /** The nearest nodes that lack room, less those that are too small for good, unless all are. */
  readonly nodes: readonly Verdict[];
  /** Whether they would not hold the pod even when empty. */
  readonly tooSmall: boolean;
  readonly nearest: Verdict;
  /** The nearest miss's shortage of the resource that matters most. */
  readonly shortage: Shortage;
  /** The resources that every one of the nodes lacks. */
  readonly common: readonly string[];
  /** A node that is large enough, or has the room, and that something else rules out. */
  readonly barred: Verdict | undefined;
}

const daemonsShare = memoize((pods: readonly Pod[]): Resources => {
  const total = {};
  for (const pod of pods)
    if (pod.owner?.kind === 'DaemonSet' || pod.owner?.kind === 'Node') addTo(total, pod.footprint.requests);
  return total;
});

/** What a node could give once emptied of all but its DaemonSet and static pods, which a new node would run too. */
export function mostOnOffer({ node }: Pick<Verdict, 'node'>, resource: string, snapshot: Snapshot): bigint {
  const offer = (node.allocatable[resource] ?? 0n) - (daemonsShare(snapshot.podsOn(node.name))[resource] ?? 0n);
  return offer > 0n ? offer : 0n;
}

export function shortageOf({ blockers }: Verdict, resource: string): Shortage | undefined {
  return blockers.find(
    (blocker): blocker is Shortage => blocker.reason === 'insufficient' && blocker.resource === resource,
  );
}

export function unrequestedAcross(nodes: readonly Verdict[], resource: string): bigint {
  let total = 0n;
  for (const verdict of nodes) {
    const shortage = shortageOf(verdict, resource);
    if (shortage) total += unrequested(shortage);
  }
  return total;
}

export function lacksOnlyRoom({ blockers }: Verdict): boolean {
  return blockers.every((blocker) => blocker.plugin === 'NodeResourcesFit');
}

export const isCompute = (resource: string) => resource === 'cpu' || resource === 'memory';

function leastBlocked(verdicts: readonly Verdict[], wanted: (verdict: Verdict) => boolean): Verdict | undefined {
  let best: Verdict | undefined;
  for (const verdict of verdicts) {
    if ((!best || verdict.blockers.length < best.blockers.length) && wanted(verdict)) best = verdict;
  }
  return best;
}

function analyse({ placement, snapshot, pod, record }: CauseContext): Shortfall | undefined {
  const short = placement.nearest.filter((verdict) => hasBlocker(verdict, 'NodeResourcesFit'));
  if (short.length === 0) return undefined;
  const isDaemon = record.owner?.kind === 'DaemonSet';
  // A DaemonSet's pod may preempt other DaemonSets' pods, so for it only the node's size is final.
  const exceeds = (verdict: Verdict, { resource, needed, allocatable }: Shortage) =>
    needed > allocatable || (!isDaemon && resource !== 'pods' && needed > mostOnOffer(verdict, resource, snapshot));
  const isLargeEnough = (verdict: Verdict) =>
    !verdict.blockers.some((blocker) => blocker.reason === 'insufficient' && exceeds(verdict, blocker));
  const largeEnough = short.filter(isLargeEnough);
  const nodes = largeEnough.length > 0 ? largeEnough : short;
  const [nearest] = nearestMisses(nodes, 1);
  const shortages = nearest ? shortagesOf(nearest) : [];
  const [first] = shortages;
  if (!nearest || !first) return undefined;
  const common = needsOf(pod)
    .map(({ resource }) => resource)
    .filter((resource) => nodes.every((verdict) => shortageOf(verdict, resource)));
  const shared = shortages.filter(({ resource }) => common.includes(resource));
  const hasRoom = (verdict: Verdict) => !hasBlocker(verdict, 'NodeResourcesFit');
  const base = {
    nodes,
    nearest,
    common,
    tooSmall: largeEnough.length === 0,
    barred: leastBlocked(placement.intended, hasRoom),
  };

  if (largeEnough.length === 0) {
    const meant = base.barred ?? leastBlocked(placement.intended, isLargeEnough);
    const barred =
      meant ??
      (isDaemon
        ? undefined
        : leastBlocked(placement.all, (verdict) => hasRoom(verdict) && !isServerless(verdict.node)));
    const absent = shared.find(({ resource }) => short.every(({ node }) => !node.allocatable[resource]));
    const shortage = absent ?? shortages.find((candidate) => exceeds(nearest, candidate)) ?? first;
    const code = absent ? 'resource-not-advertised' : 'too-big-for-any-node';
    return { ...base, barred, shortage, code: meant ? 'remaining-nodes-lack-room' : code };
  }
  const shortage = shared.find(({ resource }) => !isCompute(resource)) ?? shared[0] ?? first;
  const codeOf = (): Shortfall['code'] => {
    if (isDaemon) return 'daemonset-pod-shut-out';
    if (base.barred && isCompute(shortage.resource)) return 'remaining-nodes-lack-room';
    if (common.length === 0) return 'free-room-mismatched';
    if (!isCompute(shortage.resource)) return shortage.resource === 'pods' ? 'pod-limit-reached' : 'resource-used-up';
    const addsUp = shared.every(({ resource, needed }) => unrequestedAcross(nodes, resource) >= needed);
    return addsUp ? 'free-room-scattered' : 'cluster-full';
  };
  return { ...base, shortage, code: codeOf() };
}

/** How room is lacking on the nodes that come nearest to taking the pod; undefined if it is not. */
export const shortfallOf = memoize(analyse);
