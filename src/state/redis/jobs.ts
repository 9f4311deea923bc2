import { DelayedError, type Job, Queue, UnrecoverableError, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import { PermanentFailure, RetryAfter } from '../errors.js';
import {
  DEFAULT_ATTEMPTS,
  type Delivery,
  type EnqueueOptions,
  FIRST_BACKOFF_MS,
  type Jobs,
  type QueueName,
  queueId,
} from '../jobs.js';
import type { RedisConnection } from './connection.js';

const PAUSE_AFTER_REFUSAL_MS = 1000;

/** A killed worker's job goes to another worker once its lock has expired and a check has seen that: about ten seconds. */
const RECOVERY = { lockDuration: 7000, stalledInterval: 1500, maxStalledCount: 5, runRetryDelay: 1000 };

/** An idle worker's blocking read returns within ten seconds, so a longer silence is a dead connection. */
const WORKER_CONNECTION = { maxRetriesPerRequest: null, socketTimeout: 15_000 };

async function perform(job: Job, token: string | undefined, handle: (delivery: Delivery) => Promise<void>) {
  const attempt = job.attemptsMade + 1;
  try {
    await handle({ name: job.name, payload: job.data, attempt, isLastAttempt: attempt >= (job.opts.attempts ?? 1) });
  } catch (error) {
    if (error instanceof PermanentFailure) throw new UnrecoverableError(error.message);
    if (!(error instanceof RetryAfter)) throw error;
    await job.moveToDelayed(Date.now() + error.delayMs, token);
    throw new DelayedError();
  }
}

export class RedisJobs implements Jobs {
  readonly #queues = new Map<string, Queue>();
  readonly #workers: Worker[] = [];
  readonly #running = new Set<Promise<void>>();
  #workerConnection: Redis | undefined;

  constructor(
    private readonly connection: RedisConnection,
    private readonly options: { readonly prefix: string; readonly skipVersionCheck: boolean },
    private readonly warn: (message: string) => void,
  ) {}

  async enqueue(queue: QueueName, name: string, payload: unknown, options: EnqueueOptions = {}): Promise<void> {
    const { delayMs = 0, dedupeKey, attempts = DEFAULT_ATTEMPTS } = options;
    await this.connection.call(() =>
      this.#queue(queue).add(name, payload, {
        delay: Math.max(0, Math.ceil(delayMs)),
        attempts,
        backoff: { type: 'exponential', delay: FIRST_BACKOFF_MS },
        removeOnComplete: true,
        removeOnFail: true,
        ...(dedupeKey === undefined ? {} : { deduplication: { id: dedupeKey, keepLastIfActive: true } }),
      }),
    );
  }

  work(queue: QueueName, concurrency: number, handle: (delivery: Delivery) => Promise<void>): void {
    // Workers wait out an outage, so they cannot share the connection that fails fast.
    this.#workerConnection ??= this.connection.another(WORKER_CONNECTION).on('error', () => {});
    const run = (job: Job, token?: string) => {
      const running = perform(job, token, handle).finally(() => this.#running.delete(running));
      this.#running.add(running);
      return running;
    };
    const options = { connection: this.#workerConnection, concurrency, ...this.options, ...RECOVERY };
    const worker: Worker = new Worker(queueId(queue), run, options).on('error', (error) =>
      this.#onError(worker, error),
    );
    this.#workers.push(worker);
  }

  depth(queue: QueueName): Promise<number> {
    return this.connection.call(() => this.#queue(queue).count());
  }

  async drain(): Promise<void> {
    const isUp = this.connection.redis.status === 'ready';
    const closing = Promise.allSettled(this.#workers.splice(0).map((worker) => worker.close(!isUp)));
    await (isUp ? closing : Promise.allSettled(this.#running));
  }

  close(): void {
    for (const worker of this.#workers.splice(0)) worker.close(true).catch(() => {});
    this.#workerConnection?.disconnect();
  }

  /** After a refusal BullMQ asks again at once, thousands of times a second, so the worker is paused for a moment. */
  #onError(worker: Worker, error: Error): void {
    if (error.name !== 'ReplyError') {
      if (this.connection.redis.status === 'ready') this.warn(`The ${worker.name} queue: ${error.message}`);
      return;
    }
    this.connection.refusal = { error, at: performance.now() };
    if (worker.isPaused()) return;
    void worker.pause(true);
    setTimeout(() => this.#workers.includes(worker) && worker.resume(), PAUSE_AFTER_REFUSAL_MS).unref();
  }

  #queue(name: QueueName): Queue {
    let queue = this.#queues.get(queueId(name));
    if (!queue) {
      const options = { ...this.options, skipVersionCheck: true, streams: { events: { maxLen: 10 } } };
      // The connection reports its own failures, once.
      queue = new Queue(queueId(name), { connection: this.connection.redis, ...options }).on('error', () => {});
      this.#queues.set(queueId(name), queue);
    }
    return queue;
  }
}
