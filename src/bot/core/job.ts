import type { z } from 'zod';
import { PermanentFailure } from '../../state/errors.js';
import type { Delivery, EnqueueOptions, Lane } from '../../state/jobs.js';
import type { Services, WorkerServices } from './services.js';

/** All that is needed to enqueue a job. Keep it apart from `run` where two jobs would otherwise import each other. */
export interface JobSpec<Schema extends z.ZodType = z.ZodType> {
  readonly name: string;
  readonly lane: Lane;
  readonly payload: Schema;
  readonly attempts?: number;
}

export type Attempt = Pick<Delivery, 'attempt' | 'isLastAttempt'>;

export interface Job<Schema extends z.ZodType = z.ZodType> extends JobSpec<Schema> {
  /** May run twice. Throw `RetryAfter` or `PermanentFailure` to steer retries; on the last attempt, tell whoever waits. */
  run(payload: z.output<Schema>, services: WorkerServices, attempt: Attempt): Promise<void>;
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

/** Validates a delivery's payload and runs the job. */
export function deliver(job: Job, delivery: Delivery, services: WorkerServices): Promise<void> {
  const payload = job.payload.safeParse(delivery.payload);
  if (!payload.success) throw new PermanentFailure(`The payload of a ${job.name} job is malformed.`);
  return job.run(payload.data, services, delivery);
}
