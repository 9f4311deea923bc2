import type { WorkerServices } from '../core/services.js';
import { incidentsOf, threadsOf } from './collections.js';
import { momentOf } from './publish-context.js';
import { isHomeless } from './rules/grouping.js';
import { channelOf, type Incident, isOpen } from './rules/incident.js';
import { withoutOldEpisode } from './rules/retention.js';
import { dueForALook } from './rules/schedule.js';
import type { Thread } from './rules/thread.js';
import { isBehind, membersByThread } from './rules/upkeep.js';
import { requestPublish, requestReconcile } from './specs.js';
import type { Watched } from './watcher.js';

/** A thread is made a moment before its first workload joins it. */
const EMPTY_THREAD_GRACE_MS = 10_000;

type Watchlist = ReadonlyMap<string, Watched>;

async function requestLooks(services: WorkerServices, incidents: readonly Incident[], watched: Watchlist, now: number) {
  const { name } = services.cluster;
  const tracked = new Set(incidents.flatMap(({ key, shortfall }) => (shortfall && !shortfall.lull ? key : [])));
  for (const [key, { ripeAt, firstSeenAt }] of watched) {
    if (ripeAt <= now && !tracked.has(key)) await requestReconcile(services, name, key, firstSeenAt);
  }
  const cleared = [...tracked].filter((key) => !watched.has(key));
  for (const key of [...cleared, ...dueForALook(incidents, now).map(({ key }) => key)])
    await requestReconcile(services, name, key);
}

async function forgetOld(
  services: WorkerServices,
  incidents: readonly Incident[],
  threads: readonly Thread[],
  now: number,
) {
  const { cluster, config } = services;
  const members = membersByThread(incidents);
  const homes = new Map(
    threads.map((record) => [record.id, { record, hasOpen: members.get(record.id)?.some(isOpen) ?? false }]),
  );
  const trimmed = (incident: Incident) =>
    withoutOldEpisode(incident, homes.get(incident.thread?.id ?? ''), config.alerts, now);
  for (const incident of incidents.filter((incident) => trimmed(incident) !== incident)) {
    await incidentsOf(services, cluster.name).update(incident.key, (current) => current && trimmed(current));
  }
  for (const { id } of threads.filter(({ id }) => !members.has(id))) {
    await threadsOf(services, cluster.name).update(id, (current) =>
      current && now - current.joinedAt < EMPTY_THREAD_GRACE_MS ? current : undefined,
    );
  }
}

/** Stuck pods by cause, as the gauge shows them. */
function tally(incidents: readonly Incident[], watched: Watchlist, now: number): Map<string, number> {
  const causes = new Map(incidents.map(({ key, cause }) => [key, cause?.code]));
  const pods = new Map<string, number>();
  for (const [key, { stuck, ripeAt }] of watched) {
    const cause = causes.get(key) ?? 'undiagnosed';
    if (ripeAt <= now) pods.set(cause, (pods.get(cause) ?? 0) + stuck);
  }
  return pods;
}

/** Compares the records with the cluster and with Slack, which mends whatever an event, a job or a flush has lost. */
export async function sweep(services: WorkerServices, watched: Watchlist): Promise<void> {
  const { cluster, metrics } = services;
  const moment = await momentOf(services);
  const threads = await threadsOf(services, cluster.name).values();
  const incidents = await incidentsOf(services, cluster.name).values();

  const members = membersByThread(incidents);
  const channels = new Set([
    ...incidents.filter((incident) => isHomeless(incident, threads)).map(channelOf),
    ...threads.filter((thread) => isBehind(thread, members.get(thread.id) ?? [], moment)).map(({ channel }) => channel),
  ]);
  for (const channel of channels) if (channel) await requestPublish(services, cluster.name, channel);
  if (!cluster.health().stale) await requestLooks(services, incidents, watched, moment.now);
  await forgetOld(services, incidents, threads, moment.now);

  const { values } = await metrics.stuckPods.get();
  for (const { labels } of values) if (labels.cluster === cluster.name) metrics.stuckPods.remove(labels);
  for (const [cause, pods] of tally(incidents, watched, moment.now))
    metrics.stuckPods.set({ cluster: cluster.name, cause }, pods);
}
