import type { z } from 'zod';
import { LockBusyError, PermanentFailure, RetryAfter } from '../../state/errors.js';
import type { Delivery, EnqueueOptions, Lane } from '../../state/jobs.js';
import type { Lock } from '../../state/records.js';
import type { Services, WorkerServices } from './services.js';

const LOCK_RETRY_MS = 500;

/** All that is needed to enqueue a job. Keep it apart from `run` where two jobs would otherwise import each other. */
export interface JobSpec<Schema extends z.ZodType = z.ZodType> {
  readonly name: string;
  readonly lane: Lane;
  readonly payload: Schema;
  readonly attempts?: number;
}

export interface Job<Schema extends z.ZodType = z.ZodType> extends JobSpec<Schema> {
  /** May run twice. Throw `RetryAfter` or `PermanentFailure` to steer retries; on the last attempt, tell whoever waits. */
  run(payload: z.output<Schema>, services: WorkerServices, delivery: Delivery): Promise<void>;
}

export function defineJob<Schema extends z.ZodType>(job: Job<Schema>): Job<Schema> {
  return job;
}

/** Hands a job to the workers of a cluster. Rejects with `StateUnavailableError` within seconds if Redis is down. */
export function enqueue<Schema extends z.ZodType>(
  { jobs }: Pick<Services, 'jobs'>,
  job: JobSpec<Schema>,
  cluster: string,
  payload: z.input<Schema>,
  options: EnqueueOptions = {},
): Promise<void> {
  const dedupeKey = options.dedupeKey === undefined ? undefined : `${job.name}/${options.dedupeKey}`;
  return jobs.enqueue({ cluster, lane: job.lane }, job.name, payload, {
    attempts: job.attempts,
    ...options,
    dedupeKey,
  });
}

/** Runs a delivery as one of these jobs, and counts and logs how it ended. */
export async function runJob(jobs: readonly Job[], services: WorkerServices, delivery: Delivery): Promise<void> {
  const { metrics, log, cluster } = services;
  const { name, attempt } = delivery;
  const job = jobs.find((candidate) => candidate.name === name);
  try {
    // During an upgrade, another replica may know it.
    if (!job) throw new Error(`There is no job named ${name}.`);
    const payload = job.payload.safeParse(delivery.payload);
    if (!payload.success) throw new PermanentFailure(`The payload of a ${name} job is malformed.`);
    await job.run(payload.data, services, delivery);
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

/** Holds these locks in order. A job that finds one taken is postponed, and so blocks no worker. */
export async function withLocks<T>({ records }: Services, names: readonly string[], work: (lock: Lock) => Promise<T>) {
  const nest = ([name, ...rest]: readonly string[], held: Lock): Promise<T> =>
    name === undefined
      ? work(held)
      : records.withLock(name, (lock) => nest(rest, { confirm: () => held.confirm().then(lock.confirm) }));
  try {
    return await nest(names, { confirm: async () => {} });
  } catch (error) {
    throw error instanceof LockBusyError ? new RetryAfter(LOCK_RETRY_MS) : error;
  }
}
