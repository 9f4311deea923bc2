import type { ClusterEvent } from '../../../model/event.js';
import { found } from '../../../model/lookup.js';
import { timeOf } from '../../../model/raw.js';
import { count, duration, list, quote, say } from '../../../model/text.js';
import { conditionIs } from '../../facts/addons/custom-resources.js';
import { NODE_START_LIMIT } from '../../facts/new-node.js';
import type { CauseContext } from '../../pipeline/context.js';
import { karpenterSays, nominatedClaim } from './events.js';
import { JOIN_CURE, LAUNCH_CURE, type LaunchFailure } from './launches.js';
import { type NodeClaim, type Pool, poolInName, poolNameOf } from './node-pools.js';

// A NodeClaim that fails is deleted. It leaves only events, and after several failures a condition on its pool.

const LAUNCH_ERRORS = ['InsufficientCapacityError', 'NodeClassNotReady'];
/** The first event about a claim comes a little after its creation. */
const EVENT_DELAY = 60_000;
/** One launch may fail for want of capacity, and the next find some. */
const MOST_TRIES = 3;

async function eventsOfClaims({ lookup }: CauseContext, pool: Pool): Promise<ClusterEvent[]> {
  const events = found(await lookup.events({ namespace: 'default', kind: 'NodeClaim' })) ?? [];
  return events.filter(({ about }) => poolInName(about.name) === pool.ref.name);
}

/** The pool's claims that have come and gone since one last joined the cluster, with the time each was first heard of. */
function lostClaims(context: CauseContext, pool: Pool, claims: readonly NodeClaim[], events: readonly ClusterEvent[]) {
  const own = claims.filter((claim) => poolNameOf(claim) === pool.ref.name);
  const lastJoin = Math.max(
    0,
    ...own.map(({ status, metadata }) => (status.nodeName && timeOf(metadata.creationTimestamp)) || 0),
    ...events.map(({ reason, lastAt }) => (reason === 'Registered' ? lastAt : 0)),
  );
  // Events are rate-limited, so a missing `Registered` says little about the claims of other pods in a healthy pool.
  const isHealthy = conditionIs(pool.conditions, 'NodeRegistrationHealthy', 'True');
  const mentions = [
    ...karpenterSays(context).nominations.map((event) => ({ name: nominatedClaim(event) ?? '', at: event.firstAt })),
    ...events
      .filter(({ reason }) => reason === 'Launched' && !isHealthy)
      .map(({ about, firstAt }) => ({ name: about.name, at: firstAt })),
  ];
  const isGone = (name: string) => !own.some(({ ref, metadata }) => ref.name === name && !metadata.deletionTimestamp);
  const lost = mentions.filter(({ name, at }) => poolInName(name) === pool.ref.name && isGone(name) && at > lastJoin);
  return new Map(lost.sort((a, b) => b.at - a.at).map(({ name, at }) => [name, at]));
}

/**
 * Why the pool's next launch will fare no better than its last ones. `replacedAt` is when the launch now under way
 * began, if there is one. `claims` is undefined where they could not be read.
 */
export async function pastFailure(
  context: CauseContext,
  pool: Pool,
  claims: readonly NodeClaim[] | undefined,
  replacedAt?: number,
): Promise<LaunchFailure | undefined> {
  const { now } = context;
  const events = await eventsOfClaims(context, pool);
  const errors = events.filter(({ reason }) => LAUNCH_ERRORS.includes(reason));
  const recent = errors.filter(({ lastAt }) => now - lastAt < NODE_START_LIMIT && lastAt >= pool.changedAt);
  if (recent[0] && (replacedAt === undefined || recent.length >= MOST_TRIES)) {
    const which = recent.length > 1 ? say`${recent.length} launches have failed, the last` : say`a launch failed`;
    const text = say`${which} ${duration(now - recent[0].lastAt)} ago: ${quote(recent[0].message)}`;
    return { pool, text, cure: LAUNCH_CURE };
  }

  // Where claims cannot be read, the one that was nominated last is taken to be there still.
  const [latest] = karpenterSays(context).nominations.map(nominatedClaim);
  const lost = [...lostClaims(context, pool, claims ?? [], claims ? events : [])].filter(
    ([name]) => claims || name !== latest,
  );
  const timedOut = lost
    .filter(([, at]) => (replacedAt ?? now) - at > NODE_START_LIMIT - EVENT_DELAY)
    .map(([name]) => name)
    .filter((name) => !errors.some(({ about }) => about.name === name));
  const unhealthy = conditionIs(pool.conditions, 'NodeRegistrationHealthy', 'False');
  const isMended = replacedAt !== undefined && lost.every(([, at]) => at < pool.changedAt);
  const sequel = say`Karpenter gives up on a machine after ${duration(NODE_START_LIMIT)} and launches another in the same way, so waiting only repeats this.`;
  if (timedOut.length > 0 && !isMended) {
    const text = say`its machines do not join the cluster, and ${count(timedOut.length, 'NodeClaim')} for them timed out (${list(timedOut, 2)})`;
    return { pool, text, sequel, cure: JOIN_CURE };
  }
  if (!unhealthy) return undefined;
  const report = quote(unhealthy.message || unhealthy.reason);
  return ['', 'RegistrationFailed'].includes(unhealthy.reason)
    ? { pool, text: say`its machines do not join the cluster: ${report}`, sequel, cure: JOIN_CURE }
    : { pool, text: say`its launches keep failing: ${report}`, cure: LAUNCH_CURE };
}
