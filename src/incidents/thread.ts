import { z } from 'zod';

export const TargetRecord = z.object({
  kind: z.enum(['Pod', 'Deployment', 'ReplicaSet', 'StatefulSet', 'DaemonSet', 'Job', 'CronJob']),
  namespace: z.string(),
  name: z.string(),
});

const Snooze = z.object({
  by: z.string(),
  /** Null for "until resolved". */
  until: z.number().nullable(),
});
export type Snooze = z.output<typeof Snooze>;

/** One top-level message and its replies: about one workload, several with one root object, or a digest. */
export const Thread = z.object({
  /** `cluster/random`, so that a button needs to carry nothing else. */
  id: z.string(),
  /** Where routing sent it. */
  channel: z.string(),
  digest: z.boolean(),
  createdAt: z.number(),
  /** The first message, once it is known to be posted. Its channel differs after a fall-back. */
  message: z.object({ channel: z.string(), ts: z.string() }).optional(),
  /** What it is about, as one line in which backticks set off names. */
  title: z.string(),
  namespaces: z.array(z.string()),
  /** Its worst-hit workload. */
  target: TargetRecord,
  resolved: z.boolean(),
  claimedBy: z.string().optional(),
  snooze: Snooze.optional(),
  /** Raised to have the first message rendered again. */
  revision: z.number(),
});
export type Thread = z.output<typeof Thread>;

export function clusterOfThread(id: string): string {
  return id.slice(0, Math.max(0, id.indexOf('/')));
}

export function isSnoozed({ snooze, resolved }: Thread, now: number): boolean {
  if (!snooze) return false;
  return snooze.until === null ? !resolved : now < snooze.until;
}
