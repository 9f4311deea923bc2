import type { AlertsConfig } from '../../../config/schema/alerts.js';
import type { Incident } from './incident.js';
import { isSnoozed, type Thread } from './thread.js';

/**
 * The incident without an episode that can no longer be reopened; undefined if nothing else is left of it. A thread
 * that is snoozed, or has yet to be told that it is resolved, keeps its workloads.
 */
export function withoutOldEpisode(
  incident: Incident,
  thread: { record: Thread; hasOpen: boolean } | undefined,
  { reopenWithin, waitingFor }: AlertsConfig,
  now: number,
): Incident | undefined {
  const ended = incident.episode?.ended;
  if (!ended || now - ended.at < reopenWithin + (incident.shortfall ? waitingFor : 0)) return incident;
  const awaitsResolvedReply =
    thread && !thread.hasOpen && !thread.record.resolved && thread.record.retryAt === undefined;
  if (awaitsResolvedReply || (thread && isSnoozed(thread.record, now))) return incident;
  return incident.shortfall && { ...incident, episode: undefined, lastingCause: undefined, thread: undefined };
}
