import { type Incident, isOpen } from './incident.js';
import { nextStep } from './news.js';
import { digestOfDisplay } from './overview.js';
import { isSnoozed, type Thread } from './thread.js';

export interface PublishContext {
  readonly now: number;
  /** The cluster has been unreadable for long enough to say so. */
  readonly stale: boolean;
  /** The least time between two replies about a thread's many workloads. */
  readonly gapMs: number;
}

/** Each thread's workloads, by the thread's id. */
export function membersByThread(incidents: readonly Incident[]): Map<string, Incident[]> {
  const members = new Map<string, Incident[]>();
  for (const incident of incidents) {
    if (!incident.thread) continue;
    const others = members.get(incident.thread.id);
    if (others) others.push(incident);
    else members.set(incident.thread.id, [incident]);
  }
  return members;
}

/** Whether Slack lacks anything that the records hold for this thread. */
export function isBehind(thread: Thread, members: readonly Incident[], { now, stale, gapMs }: PublishContext): boolean {
  if (members.length === 0 || now < (thread.retryAt ?? 0)) return false;
  if (!thread.message) return !isSnoozed(thread, now) && (!thread.resolved || members.some(isOpen));
  const isOutdated = thread.shown !== digestOfDisplay(thread, members, stale, now);
  return isOutdated || thread.outbox.length > 0 || nextStep(thread, members, gapMs, now) !== undefined;
}
