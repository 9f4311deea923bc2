import type { Cause, Target } from '../../../engine/index.js';
import type { Pod } from '../../../model/pod.js';
import { identityOf } from '../../../model/reference.js';
import { type Incident, type IncidentCause, isOpen, type StuckPeriod, signatureOf, stuckOf } from './incident.js';
import type { AlertPolicy } from './routing.js';
import { whenToAlert } from './when-to-alert.js';
import { fingerprintOf, hasStarted, type WorkloadState } from './workload-state.js';

/** A cause can change while no pod does, so a stuck workload is diagnosed this often. */
const DIAGNOSE_EVERY_MS = 30_000;
/** Routine diagnoses are left to the sweep, so none comes sooner than this. */
export const SWEEP_EVERY_MS = 5000;

export interface Observation {
  readonly state: WorkloadState;
  readonly policy: AlertPolicy;
  readonly now: number;
}

function nextShortfall(previous: Incident | undefined, { state, now }: Observation, firstSeenAt: number): StuckPeriod {
  const { counts, pending, pods } = state;
  const [oldest] = pending;
  const stuck = stuckOf(counts);
  const witness = oldest && {
    name: oldest.name,
    uid: oldest.uid,
    createdAt: oldest.createdAt,
    youngest: pending.at(-1)?.createdAt ?? 0,
  };
  const born = Math.min(oldest?.createdAt || now, now);
  const fresh = { since: born, peakDesired: counts.desired, peakStuck: stuck, witness };
  const last = previous?.shortfall;
  if (!last) return { ...fresh, since: Math.min(born, Math.max(firstSeenAt, previous?.episode?.ended?.at ?? 0)) };

  // A service's pod that failed, as when the kubelet rejects it, is no progress.
  const gotGoing = (pod: Pod) => hasStarted(pod) && !(counts.service && pod.phase === 'Failed');
  // In a long rollout or a busy pipeline some pod is always new, though none waits for long.
  const hasTurnedOver =
    born > (last.witness?.youngest ?? born) && pods.some((pod) => pod.uid === last.witness?.uid && gotGoing(pod));
  if (!isOpen(previous) && (hasTurnedOver || last.lull?.why === 'started')) return fresh;

  const before = stuckOf(previous.counts);
  const shrank = stuck < before || (stuck === before && counts.started > previous.counts.started);
  const shrankAt = stuck > last.peakStuck ? undefined : last.shrankAt;
  return {
    since: last.since,
    peakDesired: Math.max(last.peakDesired, counts.desired),
    peakStuck: Math.max(last.peakStuck, stuck),
    witness,
    shrankAt: shrank ? now : shrankAt,
    waitedAt: last.waitedAt,
    dueAt: last.dueAt,
    resumedAt: last.lull?.why === 'between-runs' ? born : last.resumedAt,
  };
}

export type Tracked = Incident & { shortfall: StuckPeriod; checkAt: number };

/** Brings the counts and the clock up to date. A diagnosis is due once `checkAt` has come. */
export function track(
  previous: Incident | undefined,
  look: Observation,
  target: Target,
  firstSeenAt = look.now,
): Tracked {
  const { state, policy, now } = look;
  const shortfall = nextShortfall(previous, look, firstSeenAt);
  const fingerprint = fingerprintOf(state);
  const isSame =
    previous?.likeness === fingerprint && previous.shortfall?.since === shortfall.since && !previous.shortfall.lull;
  const earliest = previous && isOpen(previous) ? now : Math.max(now, shortfall.since + policy.refusedFor);
  return {
    ...previous,
    key: state.key,
    target,
    counts: state.counts,
    shortfall,
    route: previous?.route ?? policy.route,
    likeness: fingerprint,
    checkAt: isSame ? (previous.checkAt ?? earliest) : earliest,
  };
}

/** What a diagnosis found, of a workload that a live read showed to be stuck. */
export interface Assessment {
  readonly causes: readonly Omit<Cause<unknown>, 'summary' | 'chain' | 'evidence'>[];
  readonly summary: string;
}

/** Takes in a diagnosis, and opens the incident if it is due. Without a finding, nothing opens. */
export function assess(
  incident: Tracked,
  { state, policy, now }: Observation,
  finding: Assessment | undefined,
): Incident {
  const first = finding?.causes[0];
  const usual = now + Math.max(SWEEP_EVERY_MS, Math.min(DIAGNOSE_EVERY_MS, policy.pendingFor));
  if (!finding || !first) return { ...incident, checkAt: usual };

  const known = incident.cause?.code === first.code ? incident.cause : undefined;
  const overdue = !first.waiting && (known?.overdue || (known?.waitUntil ?? Number.POSITIVE_INFINITY) <= now);
  const waitUntil = first.waitUntil ? Date.parse(first.waitUntil) : undefined;
  // A wait is looked at again as it runs out.
  const routine = waitUntil && waitUntil > now ? Math.min(usual, waitUntil) : usual;
  const present: IncidentCause = {
    code: first.code,
    root: first.root && identityOf(first.root),
    summary: finding.summary,
    waiting: first.waiting !== undefined,
    waitUntil,
    overdue: overdue || undefined,
  };
  const isKnown = incident.cause && signatureOf(incident.cause) === signatureOf(present);
  const cause = { ...present, since: (isKnown ? incident.cause?.since : undefined) ?? now };
  const { rule, ...verdict } = whenToAlert(
    state,
    { ...incident.shortfall, ...(overdue && { waitedAt: undefined }) },
    finding.causes,
    policy,
    now,
  );
  const dueAt = policy.route.channel ? verdict.dueAt : undefined;
  const next = { ...incident, cause, route: policy.route, checkAt: routine };

  if (isOpen(incident)) {
    const { since } = incident.shortfall;
    if (rule === 'ignored') return { ...next, episode: { since, ended: { how: 'ignored', at: now } } };
    const hasLasted = overdue || (!present.waiting && now - cause.since >= policy.causeLastsFor);
    return hasLasted ? { ...next, lastingCause: present } : next;
  }
  if (dueAt !== undefined && dueAt <= now) {
    const thread = incident.thread?.channel === policy.route.channel ? incident.thread : undefined;
    return { ...next, episode: { since: incident.shortfall.since }, lastingCause: present, thread };
  }
  return {
    ...next,
    shortfall: { ...incident.shortfall, dueAt, ...(rule === 'waiting' && { waitedAt: now }) },
    checkAt: dueAt === undefined ? Math.max(routine, now + policy.pendingFor) : Math.min(dueAt, routine),
  };
}
