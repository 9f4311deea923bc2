import type { AlertsConfig } from '../../../config/schema/alerts.js';
import { type Incident, isOpen } from './incident.js';
import { isSnoozed, type Thread } from './thread.js';

/** Bounds the routine diagnoses of one sweep, however much is stuck. */
const MOST_ROUTINE = 25;

/** An alert may be waiting for this reconcile: there has been no diagnosis yet, or the time limit has passed. */
function isUrgent(incident: Incident, now: number): boolean {
  const { shortfall, cause } = incident;
  if (!shortfall || shortfall.lull || isOpen(incident)) return false;
  return !cause || (shortfall.dueAt !== undefined && shortfall.dueAt <= now);
}

const isQuiet = (incident: Incident) => !incident.episode && incident.shortfall?.dueAt === undefined;

/** What a sweep reconciles: every urgent incident, then the longest overdue. Those that will never alert come last. */
export function dueForReconcile(incidents: readonly Incident[], now: number): Incident[] {
  const overdue = incidents.filter(({ checkAt }) => checkAt !== undefined && checkAt <= now);
  const routine = overdue
    .filter((incident) => !isUrgent(incident, now))
    .sort((a, b) => Number(isQuiet(a)) - Number(isQuiet(b)) || (a.checkAt ?? 0) - (b.checkAt ?? 0));
  return [...overdue.filter((incident) => isUrgent(incident, now)), ...routine.slice(0, MOST_ROUTINE)];
}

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
