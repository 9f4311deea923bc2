import { once } from 'node:events';
import { PermanentFailure, RetryAfter } from '../../state/errors.js';
import { type Delivery, LANES, type Lane } from '../../state/jobs.js';
import { SWEEP_EVERY_MS } from '../alerts/rules/while-stuck.js';
import { sweep } from '../alerts/sweep.js';
import { Watcher } from '../alerts/watcher.js';
import { JOBS } from '../features.js';
import { beat, HEARTBEAT_EVERY_MS } from './heartbeat.js';
import { deliver } from './job.js';
import { repeat } from './loop.js';
import type { WorkerServices } from './services.js';

const CONCURRENCY: Record<Lane, number> = { commands: 8, fixes: 4, incidents: 3, posts: 4 };
const WATCH_EVERY_MS = 250;

export async function runJob(services: WorkerServices, delivery: Delivery): Promise<void> {
  const { metrics, log, cluster } = services;
  const { name, attempt } = delivery;
  const job = JOBS.find((candidate) => candidate.name === name);
  try {
    // During an upgrade, another replica may know it.
    if (!job) throw new Error(`There is no job named ${name}.`);
    await deliver(job, delivery, services);
    metrics.jobs.inc({ job: name, outcome: 'done' });
  } catch (error) {
    const isFinal = delivery.isLastAttempt || error instanceof PermanentFailure;
    const outcome = error instanceof RetryAfter ? 'postponed' : isFinal ? 'failed' : 'retried';
    metrics.jobs.inc({ job: job?.name ?? 'unknown', outcome });
    if (outcome !== 'postponed')
      log[isFinal ? 'error' : 'warn']({ err: error, cluster: cluster.name, job: name, attempt }, 'A job failed.');
    throw error;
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
export async function runWorker(services: WorkerServices, signal: AbortSignal): Promise<void> {
  const { cluster, jobs, log, clock } = services;
  const startedAt = clock.now();
  const work = (lane: Lane) =>
    jobs.work({ cluster: cluster.name, lane }, CONCURRENCY[lane], (job) => runJob(services, job));
  const every = (name: string, pauseMs: number, task: () => Promise<void>) => repeat(name, pauseMs, task, log, signal);

  async function watch(): Promise<void> {
    await Promise.race([cluster.start(), once(signal, 'abort')]);
    // The regular beat reports a failure.
    await beat(services).catch(() => {});
    if (signal.aborted) return;
    log.info({ cluster: cluster.name }, 'watching');
    work('incidents');
    work('posts');
    const watcher = new Watcher(services);
    const unsubscribe = cluster.onChange(() => watcher.noteChange());
    // The first sweep would otherwise take every incident for cleared.
    await watcher.tick().catch(() => {});
    await Promise.all([
      every('watcher', WATCH_EVERY_MS, () => watcher.tick()),
      every('sweep', SWEEP_EVERY_MS, () => {
        // A namespace's labels and annotations change without a word.
        watcher.noteChange();
        return sweep(services, watcher.watched);
      }),
    ]);
    unsubscribe();
  }

  work('commands');
  work('fixes');
  await Promise.all([
    watch(),
    every('heartbeat', HEARTBEAT_EVERY_MS, () => beat(services)),
    every('measuring', HEARTBEAT_EVERY_MS, () => measure(services, startedAt)),
  ]);
}
