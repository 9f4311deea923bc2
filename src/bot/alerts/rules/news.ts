import { groupBy } from '../../../util/group.js';
import { byImpact, type Incident, isOpen, signatureOf } from './incident.js';
import { type AlertRow, digestOfDisplay, rowOf } from './overview.js';
import { isSnoozed, type Thread, type Told } from './thread.js';

/** By now the first message has scrolled out of readWorkloadState, so a reopening is shown in the channel too. */
const OUT_OF_SIGHT_MS = 15 * 60_000;

export type News =
  | { readonly kind: 'opened' | 'resolved' | 'reminder' | 'snooze-over' }
  | { readonly kind: 'reopened'; readonly broadcast: boolean }
  | { readonly kind: 'new-cause'; readonly rows: readonly AlertRow[] }
  /** An edit notifies nobody, so a digest's growth and a new owner get a reply. */
  | { readonly kind: 'joined'; readonly owners: readonly string[] };

/** A step in a thread's life: what to write to its record, and the reply that goes with it, if any. */
export interface ThreadStep {
  readonly changes: Partial<Thread>;
  readonly news?: News;
}

function toldOf(open: readonly Incident[], now: number): Told {
  return {
    at: now,
    open: open.length,
    causes: [...new Set(open.flatMap(({ lastingCause }) => (lastingCause ? signatureOf(lastingCause) : [])))],
    owners: [...new Set(open.flatMap(({ route }) => route.owner ?? []))],
  };
}

function isReminderDue(thread: Thread, open: readonly Incident[], sinceLastReply: number): boolean {
  const wantsOne = ({ route, shortfall }: Incident) =>
    route.remindEvery !== null && sinceLastReply >= route.remindEvery && !shortfall?.lull;
  return !thread.claimedBy && open.some(wantsOne);
}

/** What a posted thread has to say now; undefined while nothing has changed. `gapMs` spaces out a digest's replies. */
export function nextStep(
  thread: Thread,
  members: readonly Incident[],
  gapMs: number,
  now: number,
): ThreadStep | undefined {
  const open = members.filter(isOpen).sort(byImpact);
  const { told, snooze } = thread;
  const present = toldOf(open, now);
  const snoozed = isSnoozed(thread, now);
  const say = (news: News | undefined, changes: Partial<Thread> = {}): ThreadStep => ({
    news,
    changes: { told: present, resolved: open.length === 0, ...changes },
  });

  if (!told) return say(open.length > 0 ? { kind: 'opened' } : undefined);
  if (open.length === 0) {
    // In waves of short incidents a digest empties again and again, and is over only once no wave has come for a while.
    if (told.open === 0 || (thread.digest && now - thread.joinedAt < gapMs)) return undefined;
    const staysQuiet = snoozed && snooze?.until !== null;
    return staysQuiet ? say(undefined) : say({ kind: 'resolved' }, { snooze: undefined });
  }
  if (told.open === 0) {
    if (snoozed) return say(undefined, { claimedBy: undefined, fix: undefined });
    const broadcast = now - told.at >= OUT_OF_SIGHT_MS;
    return say({ kind: 'reopened', broadcast }, { claimedBy: undefined, fix: undefined, snooze: undefined });
  }
  if (snoozed) return undefined;
  if (snooze) return say({ kind: 'snooze-over' }, { snooze: undefined });

  const owners = present.owners.filter((owner) => !told.owners.includes(owner));
  const changed = open.filter(({ lastingCause }) => lastingCause && !told.causes.includes(signatureOf(lastingCause)));
  const hasGrown = thread.digest && thread.joinedAt > told.at;
  const mayRepeat = open.length === 1 || now - told.at >= gapMs;
  if ((owners.length > 0 || hasGrown) && mayRepeat) {
    return say({ kind: 'joined', owners }, { told: { ...present, owners: [...told.owners, ...owners] } });
  }
  if (changed.length > 0 && mayRepeat) {
    return say({ kind: 'new-cause', rows: changed.map(rowOf) }, { told: { ...present, owners: told.owners } });
  }
  return isReminderDue(thread, open, now - told.at) ? say({ kind: 'reminder' }) : undefined;
}

export interface PublishContext {
  readonly now: number;
  /** The cluster has been unreadable for long enough to say so. */
  readonly stale: boolean;
  /** The least time between two replies about a thread's many workloads. */
  readonly gapMs: number;
}

/** Each thread's workloads, by the thread's id. */
export const membersByThread = (incidents: readonly Incident[]) => groupBy(incidents, ({ thread }) => thread?.id);

/** Pods that fail and are replaced many times a second must not use up Slack's edits. A click or the end never waits. */
const LEAST_EDIT_GAP_MS = 3000;
/** How soon a first message that was shown without its diagnosis is tried again. */
const UNREAD_RETRY_MS = 15_000;

export function isOutdated(thread: Thread, members: readonly Incident[], { now, stale }: PublishContext): boolean {
  const { edit, revision, resolved, shown } = thread;
  const isChurn = edit?.revision === revision && now - edit.at < LEAST_EDIT_GAP_MS && !resolved && members.some(isOpen);
  if (shown && isChurn) return false;
  const isRetryDue = !stale && edit?.unread && now - edit.at >= UNREAD_RETRY_MS;
  return isRetryDue || shown !== digestOfDisplay(thread, members, stale, now);
}

/** Whether Slack lacks anything that the records hold for this thread. */
export function isBehind(thread: Thread, members: readonly Incident[], context: PublishContext): boolean {
  const { now, gapMs } = context;
  if (members.length === 0 || now < (thread.retryAt ?? 0)) return false;
  if (!thread.message) return !isSnoozed(thread, now) && (!thread.resolved || members.some(isOpen));
  return (
    isOutdated(thread, members, context) ||
    thread.outbox.length > 0 ||
    nextStep(thread, members, gapMs, now) !== undefined
  );
}
