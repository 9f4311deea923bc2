import { z } from 'zod';
import { TargetRecord } from '../../core/target.js';

const Snooze = z.object({
  by: z.string(),
  /** Null for "until resolved". */
  until: z.number().nullable(),
});

/** What the thread's readers were last told. A reply is posted only when the present differs from it. */
const Told = z.object({
  at: z.number(),
  /** How many workloads were stuck; none once it was resolved. */
  open: z.number(),
  causes: z.array(z.string()),
  owners: z.array(z.string()),
});
export type Told = z.output<typeof Told>;

/** A post that is about to be made, or may have been. */
export const Intent = z.object({ marker: z.string(), at: z.number() });
export type Intent = z.output<typeof Intent>;

export const PostedMessage = z.object({ channel: z.string(), ts: z.string() });

/** `detail` is set on the reply that holds the detail, to a digest of what it shows. */
const Reply = Intent.extend({
  text: z.string(),
  blocks: z.array(z.unknown()),
  broadcast: z.boolean(),
  detail: z.string().optional(),
});
export type Reply = z.output<typeof Reply>;

/** One top-level message and its replies: about one workload, several with one root object, or a digest. */
export const Thread = z.object({
  id: z.string(),
  /** Where routing sent it. */
  channel: z.string(),
  digest: z.boolean(),
  createdAt: z.number(),
  /** When a workload last joined it. */
  joinedAt: z.number(),
  /** The first message, once it is known to be posted. Its channel differs after a fall-back. */
  message: PostedMessage.optional(),
  intent: Intent.extend({ channel: z.string() }).optional(),
  /** Why `channel` could not be posted to. */
  obstacle: z.enum(['not-in-channel', 'archived', 'shared']).optional(),
  /** No channel would take it: when to try again. */
  retryAt: z.number().optional(),
  /** A digest of what the first message shows. */
  shown: z.string().optional(),
  /** When it was last written, at which revision, and whether the cluster could not be read for it. */
  edit: z.object({ at: z.number(), revision: z.number(), unread: z.boolean() }).optional(),
  /** The reply with the diagnosis's detail, and a digest of what that shows. */
  detail: z.object({ ts: z.string(), shown: z.string() }).optional(),
  told: Told.optional(),
  outbox: z.array(Reply),
  /** What it is about, as one line in which backticks set off names. */
  title: z.string(),
  namespaces: z.array(z.string()),
  /** Its worst-hit workload. */
  target: TargetRecord,
  resolved: z.boolean(),
  claimedBy: z.string().optional(),
  snooze: Snooze.optional(),
  /** The workload in it that a fix was last applied to or undone on. */
  fixed: TargetRecord.optional(),
  /** In place of `fixed`, in a record from before that. */
  fix: z.object({ by: z.string(), title: z.string(), undone: z.boolean() }).optional(),
  /** Raised to have the first message rendered again. */
  revision: z.number(),
});
export type Thread = z.output<typeof Thread>;

export function isSnoozed({ snooze, resolved }: Thread, now: number): boolean {
  if (!snooze) return false;
  return snooze.until === null ? !resolved : now < snooze.until;
}
