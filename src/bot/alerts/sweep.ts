import type { WorkerServices } from '../core/services.js';
import { repeat } from '../core/worker.js';
import { publishContextOf } from './publish-context.js';
import { alertRecordsOf, incidentsOf, requestPublish, requestReconcile, threadsOf } from './records.js';
import { lacksThread } from './rules/grouping.js';
import { channelOf, type Incident, isOpen } from './rules/incident.js';
import { isBehind, membersByThread } from './rules/news.js';
import { dueForReconcile, withoutOldEpisode } from './rules/schedule.js';
import { subjectNamed } from './rules/subject.js';
import type { Thread } from './rules/thread.js';
import { SWEEP_EVERY_MS } from './rules/while-stuck.js';
import type { Watched } from './watcher.js';
import { Watcher } from './watcher.js';

/** A thread is made a moment before its first workload joins it. */
const EMPTY_THREAD_GRACE_MS = 10_000;

const WATCH_EVERY_MS = 250;

type Watchlist = ReadonlyMap<string, Watched>;

async function requestReconciles(
  services: WorkerServices,
  incidents: readonly Incident[],
  watched: Watchlist,
  now: number,
) {
  const { name } = services.cluster;
  const tracked = new Set(incidents.flatMap(({ key, shortfall }) => (shortfall && !shortfall.lull ? key : [])));
  for (const [key, { recordAt, firstSeenAt }] of watched) {
    if (recordAt <= now && !tracked.has(key)) await requestReconcile(services, name, key, firstSeenAt);
  }
  const cleared = [...tracked].filter((key) => !watched.has(key));
  for (const key of [...cleared, ...dueForReconcile(incidents, now).map(({ key }) => key)])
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
  const byId = new Map(
    threads.map((record) => [record.id, { record, hasOpen: members.get(record.id)?.some(isOpen) ?? false }]),
  );
  const trimmed = (incident: Incident) =>
    withoutOldEpisode(incident, byId.get(incident.thread?.id ?? ''), config.alerts, now);
  for (const incident of incidents.filter((incident) => trimmed(incident) !== incident)) {
    await incidentsOf(services, cluster.name).update(incident.key, (current) => current && trimmed(current));
  }
  for (const { id } of threads.filter(({ id }) => !members.has(id))) {
    await threadsOf(services, cluster.name).update(id, (current) =>
      current && now - current.joinedAt < EMPTY_THREAD_GRACE_MS ? current : undefined,
    );
  }
}

async function countStuckPods(
  { cluster, metrics, clock }: WorkerServices,
  incidents: readonly Incident[],
  watched: Watchlist,
) {
  const gauges = [metrics.stuckPods, metrics.stuckPodsByNamespace];
  for (const [index, { values }] of (await Promise.all(gauges.map((gauge) => gauge.get()))).entries()) {
    for (const { labels } of values) if (labels.cluster === cluster.name) gauges[index]?.remove(labels);
  }
  const causes = new Map(incidents.map(({ key, cause }) => [key, cause?.code]));
  for (const [key, { stuck, recordAt }] of watched) {
    if (recordAt > clock.now()) continue;
    const labels = { cluster: cluster.name, cause: causes.get(key) ?? 'undiagnosed' };
    metrics.stuckPods.inc(labels, stuck);
    metrics.stuckPodsByNamespace.inc({ ...labels, namespace: subjectNamed(key).namespace }, stuck);
  }
}

/** Compares the records with the cluster and with Slack, which mends whatever an event, a job or a flush has lost. */
export async function sweep(services: WorkerServices, watched: Watchlist): Promise<void> {
  const { cluster } = services;
  const reading = alertRecordsOf(services, cluster.name);
  // The gauges need no store, so that an alert on them still fires while it is down.
  await countStuckPods(
    services,
    await reading.then(
      ({ incidents }) => incidents,
      () => [],
    ),
    watched,
  );
  const { incidents, threads } = await reading;
  const context = await publishContextOf(services);

  const members = membersByThread(incidents);
  const channels = new Set([
    ...incidents.filter((incident) => lacksThread(incident, threads)).map(channelOf),
    ...threads
      .filter((thread) => isBehind(thread, members.get(thread.id) ?? [], context))
      .map(({ channel }) => channel),
  ]);
  for (const channel of channels) if (channel) await requestPublish(services, cluster.name, channel);
  if (!cluster.health().stale) await requestReconciles(services, incidents, watched, context.now);
  await forgetOld(services, incidents, threads, context.now);
}

export async function watchAndSweep(services: WorkerServices, signal: AbortSignal): Promise<void> {
  const { cluster, log } = services;
  const watcher = new Watcher(services);
  const unsubscribe = cluster.onChange(() => watcher.noteChange());
  // The first sweep would otherwise take every incident for cleared.
  await watcher.tick().catch(() => {});
  const sweepNow = () => {
    // `onChange` does not report a namespace's labels and annotations, on which routing depends.
    watcher.noteChange();
    return sweep(services, watcher.watched);
  };
  await Promise.all([
    repeat('watcher', WATCH_EVERY_MS, () => watcher.tick(), log, signal),
    repeat('sweep', SWEEP_EVERY_MS, sweepNow, log, signal),
  ]);
  unsubscribe();
}
