import { z } from 'zod';
import { TargetRecord } from '../../core/target.js';

const Counts = z.object({
  /** Meant to run all the time, unlike a Job or a bare pod. */
  service: z.boolean(),
  /** Overrides `service` as to whether having no ready pod is an outage: see `isOutage`. */
  vital: z.boolean().optional(),
  desired: z.number(),
  serving: z.number(),
  /** Pods that got past Pending. */
  started: z.number(),
  pending: z.number(),
  uncreated: z.number(),
});
export type Counts = z.output<typeof Counts>;

const IncidentCause = z.object({
  code: z.string(),
  /** The identity of the object that has to change. It may be in a namespace that the channel must not learn of. */
  root: z.string().optional(),
  /** Worded so that any channel that may see the workload may see it. */
  summary: z.string(),
  waiting: z.boolean(),
  /** Until when waiting is right; and whether that time has passed. */
  waitUntil: z.number().optional(),
  overdue: z.boolean().optional(),
});
export type IncidentCause = z.output<typeof IncidentCause>;

/** An unbroken time in which a workload has had too few pods, whichever pods those were. */
const StuckPeriod = z.object({
  since: z.number(),
  /** The most pods that it wanted, and the most that were stuck. */
  peakDesired: z.number(),
  peakStuck: z.number(),
  /** The longest-stuck pod at the last look, and when the youngest was created. */
  witness: z.object({ name: z.string(), uid: z.string(), createdAt: z.number(), youngest: z.number() }).optional(),
  /** When the backlog last shrank, when the advice was last to wait, and when the present run began after a gap. */
  shrankAt: z.number().optional(),
  waitedAt: z.number().optional(),
  resumedAt: z.number().optional(),
  /** When it will alert if nothing changes. */
  dueAt: z.number().optional(),
  /** Nothing is stuck at this moment, yet nothing has recovered either. */
  lull: z.object({ why: z.enum(['between-runs', 'replacing', 'started']), since: z.number() }).optional(),
});
export type StuckPeriod = z.output<typeof StuckPeriod>;
export type Lull = NonNullable<StuckPeriod['lull']>['why'];

/** `started`: past Pending, but not all ready. `stopped`: ended or suspended before its pods started. */
const Ending = z.enum(['recovered', 'started', 'scaled', 'stopped', 'deleted', 'ignored']);
export type Ending = z.output<typeof Ending>;

/** What is known of one subject: it is watched while it has a shortfall, and open while it has an unended episode. */
export const Incident = z.object({
  key: z.string(),
  target: TargetRecord,
  counts: Counts,
  shortfall: StuckPeriod.optional(),
  cause: IncidentCause.extend({ since: z.number() }).optional(),
  /** The cause at opening, or the last one that lasted. */
  lastingCause: IncidentCause.optional(),
  /** The shortfall that was last alerted on. */
  episode: z.object({ since: z.number(), ended: z.object({ how: Ending, at: z.number() }).optional() }).optional(),
  route: z.object({
    channel: z.string().optional(),
    owner: z.string().optional(),
    remindEvery: z.number().nullable(),
    /** Why routing was not followed, as a sentence. */
    caveat: z.string().optional(),
  }),
  thread: z.object({ id: z.string(), channel: z.string() }).optional(),
  /** Its fingerprint at the last diagnosis, and when to diagnose again even if that has not changed. */
  likeness: z.string(),
  checkAt: z.number().optional(),
});
export type Incident = z.output<typeof Incident>;

export const isOpen = ({ episode }: Incident) => episode !== undefined && episode.ended === undefined;

export const stuckOf = ({ pending, uncreated }: Counts) => pending + uncreated;

/** An operator's long-running pods, such as Kafka's brokers, count as a service; placeholder pods do not. */
export const isOutage = ({ service, vital = service, desired, serving }: Counts) =>
  vital && desired > 0 && serving === 0;

/** Equal for the same cause. Pods, Jobs and ReplicaSets are replaced all the time, so such a root is left out. */
export function signatureOf({ code, root = '', overdue }: IncidentCause): string {
  return `${/^(Pod|Job|ReplicaSet)\//.test(root) ? code : `${code} ${root}`}${overdue ? ' overdue' : ''}`;
}

/** Changes when a diagnosis would read differently. Numbers are left out, since a summary may hold a ticking time. */
export function diagnosisGistOf({ cause, shortfall, counts }: Incident): string {
  const newest = counts.service ? shortfall?.witness?.youngest : undefined;
  return JSON.stringify([
    cause?.since,
    cause?.summary.replace(/\d+ (second|minute|hour|day)s?|\d+/g, ''),
    cause?.waiting,
    newest,
  ]);
}

/** The channel whose publish job handles it. */
export const channelOf = ({ thread, route }: Incident) => thread?.channel ?? route.channel;

function severityOf({ counts }: Incident): number {
  if (isOutage(counts)) return 3;
  if (counts.vital === false) return 0;
  if (!counts.service) return 1;
  return counts.serving < counts.desired ? 2 : 0;
}

/** Services that are down, then degraded ones, then batch work, then rollouts that harm nobody yet. */
export function byImpact(a: Incident, b: Incident): number {
  return severityOf(b) - severityOf(a) || stuckOf(b.counts) - stuckOf(a.counts) || a.key.localeCompare(b.key);
}
