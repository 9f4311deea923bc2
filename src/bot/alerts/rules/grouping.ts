import type { AlertsConfig } from '../../../config/schema/alerts.js';
import { groupBy } from '../../../util/group.js';
import { byImpact, type Incident, isOpen } from './incident.js';
import { isSnoozed, type Thread } from './thread.js';

/** Incidents that go into one thread: an existing one, or a new one of either kind. */
export interface ThreadAssignment {
  readonly into: Thread | 'thread' | 'digest';
  readonly incidents: [Incident, ...Incident[]];
}

/** Open, and in no thread that still exists. */
export function lacksThread(incident: Incident, threads: readonly Thread[]): boolean {
  return isOpen(incident) && !threads.some(({ id }) => id === incident.thread?.id);
}

const byRoot = (incidents: readonly Incident[]) => groupBy(incidents, ({ cause, key }) => cause?.root ?? key);

/** Finds a thread for each open incident of one channel that has none. The worst hit get threads of their own first. */
export function assignThreads(
  incidents: readonly Incident[],
  threads: readonly Thread[],
  { after, within }: AlertsConfig['digest'],
  now: number,
): ThreadAssignment[] {
  const ordinary = threads.filter((thread) => !thread.digest);
  const threaded = byRoot(incidents.filter((incident) => isOpen(incident) && !lacksThread(incident, ordinary)));
  // A digest takes every new incident until none has come for a while.
  const digest = threads.find((thread) => thread.digest && !isSnoozed(thread, now) && now - thread.joinedAt < within);
  let room = digest ? 0 : after - ordinary.filter(({ createdAt }) => now - createdAt < within).length;

  const assignments: ThreadAssignment[] = [];
  const overflow: Incident[] = [];
  for (const [root, group] of byRoot(incidents.filter((incident) => lacksThread(incident, threads)).sort(byImpact))) {
    const shared = ordinary.find(({ id }) => id === threaded.get(root)?.[0].thread?.id);
    if (shared) assignments.push({ into: shared, incidents: group });
    else if (room-- > 0) assignments.push({ into: 'thread', incidents: group });
    else overflow.push(...group);
  }
  const [first, ...rest] = overflow;
  return first ? [...assignments, { into: digest ?? 'digest', incidents: [first, ...rest] }] : assignments;
}
