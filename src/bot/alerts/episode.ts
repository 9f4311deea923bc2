import type { WorkerServices } from '../core/services.js';
import { type Incident, stuckOf } from './rules/incident.js';
import type { WorkloadState } from './rules/workload-state.js';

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
    const fix = await services.features.appliedFixOf(services, target, [target.namespace]);
    const isCure = fix && fix.at >= episode.since && (fix.state === 'starting' || fix.state === 'applied');
    await services.features.noteEpisode(services, {
      key,
      target,
      ...episode,
      seenAt: services.clock.now(),
      cause: cause && { code: cause.code, summary: cause.summary },
      most: shortfall?.peakStuck ?? stuckOf(counts),
      pods: pending.map(({ name }) => name),
      fix: isCure ? { by: fix.by, title: fix.title } : undefined,
    });
  } catch (err) {
    services.log.warn({ err, key }, 'The history could not be written.');
  }
}
