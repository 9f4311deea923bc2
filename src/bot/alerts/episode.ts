import type { WorkerServices } from '../core/services.js';
import { type Incident, stuckOf } from './rules/incident.js';
import type { WorkloadState } from './rules/workload-state.js';
import { readThread } from './threads.js';

/** Tells the history of an incident that has alerted. Alerts go on without it, and the next look tries again. */
export async function recordEpisode(
  services: WorkerServices,
  incident: Incident,
  { pending }: WorkloadState,
): Promise<void> {
  const { key, target, episode, shortfall, counts, lastingCause: cause } = incident;
  // A shortfall after the end is a new one, which has not alerted yet.
  if (!episode || (episode.ended && shortfall)) return;
  try {
    const thread = incident.thread && (await readThread(services, incident.thread.id));
    await services.features.noteEpisode(services, {
      key,
      target,
      ...episode,
      seenAt: services.clock.now(),
      cause: cause && { code: cause.code, summary: cause.summary },
      most: shortfall?.peakStuck ?? stuckOf(counts),
      pods: pending.map(({ name }) => name),
      fix:
        thread?.fix && !thread.fix.undone && !thread.digest
          ? { by: thread.fix.by, title: thread.fix.title }
          : undefined,
    });
  } catch (err) {
    services.log.warn({ err, key }, 'The history could not be written.');
  }
}
