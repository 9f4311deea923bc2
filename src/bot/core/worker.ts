import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { LANES, type Lane } from '../../state/jobs.js';
import type { Log } from '../../telemetry/log.js';
import { beat, HEARTBEAT_EVERY_MS } from './heartbeat.js';
import { type Job, runJob } from './job.js';
import type { WorkerServices } from './services.js';

const CONCURRENCY: Record<Lane, number> = { commands: 8, fixes: 4, incidents: 3, posts: 4 };

/** What a worker does for one cluster. */
export interface Duties {
  readonly jobs: readonly Job[];
  /** Runs from the cluster's first list until the signal. */
  watch(services: WorkerServices, signal: AbortSignal): Promise<void>;
}

/** Runs `task` now and then after each pause, until the signal. A failure is logged once for as long as it lasts. */
export async function repeat(name: string, pauseMs: number, task: () => Promise<void>, log: Log, signal: AbortSignal) {
  let lastFailure: string | undefined;
  while (!signal.aborted) {
    try {
      await task();
      lastFailure = undefined;
    } catch (error) {
      if (String(error) !== lastFailure) log.warn({ err: error }, `The ${name} failed, and will be tried again.`);
      lastFailure = String(error);
    }
    await sleep(pauseMs, undefined, { signal }).catch(() => {});
  }
}

async function measure({ cluster, metrics, jobs, clock }: WorkerServices, startedAt: number): Promise<void> {
  const { stale, heardAt = startedAt } = cluster.health();
  metrics.cacheStale.set({ cluster: cluster.name }, Number(stale));
  metrics.cacheAgeSeconds.set({ cluster: cluster.name }, Math.max(0, clock.now() - heardAt) / 1000);
  for (const lane of LANES) {
    const queue = { cluster: cluster.name, lane };
    metrics.queueDepth.set(queue, await jobs.depth(queue));
  }
}

/** Watches one cluster and runs its jobs. Resolves once the signal has ended its loops; drain the jobs separately. */
export async function runWorker(duties: Duties, services: WorkerServices, signal: AbortSignal): Promise<void> {
  const { cluster, jobs, log, clock } = services;
  const startedAt = clock.now();
  const work = (lane: Lane) =>
    jobs.work({ cluster: cluster.name, lane }, CONCURRENCY[lane], (job) => runJob(duties.jobs, services, job));
  const every = (name: string, pauseMs: number, task: () => Promise<void>) => repeat(name, pauseMs, task, log, signal);

  async function watch(): Promise<void> {
    await Promise.race([cluster.start(), once(signal, 'abort')]);
    // The regular beat reports a failure.
    await beat(services).catch(() => {});
    if (signal.aborted) return;
    log.info({ cluster: cluster.name }, 'watching');
    work('incidents');
    work('posts');
    await duties.watch(services, signal);
  }

  work('commands');
  work('fixes');
  await Promise.all([
    watch(),
    every('heartbeat', HEARTBEAT_EVERY_MS, () => beat(services)),
    every('measuring', HEARTBEAT_EVERY_MS, () => measure(services, startedAt)),
  ]);
}
