import { z } from 'zod';
import type { Collection } from '../collection.js';
import { PermanentFailure, RetryAfter } from '../errors.js';
import { type Delivery, FIRST_BACKOFF_MS } from '../jobs.js';

export const QueuedJob = z.object({
  id: z.string(),
  name: z.string(),
  json: z.string(),
  dueAt: z.number(),
  attempt: z.number(),
  attempts: z.number(),
  dedupeKey: z.string().optional(),
});
export type QueuedJob = z.output<typeof QueuedJob>;

/** One in-process queue. With a journal, its jobs outlive the process. */
export class Queue {
  readonly #ready: QueuedJob[] = [];
  readonly #delayed = new Set<NodeJS.Timeout>();
  readonly #running = new Set<Promise<void>>();
  readonly #keys = new Map<string, { running: boolean; next?: QueuedJob }>();
  #worker: { concurrency: number; handle(delivery: Delivery): Promise<void> } | undefined;
  #closed = false;

  constructor(
    private readonly journal: Collection<QueuedJob> | undefined,
    private readonly warn: (message: string) => void,
  ) {}

  get depth(): number {
    return this.#ready.length + this.#delayed.size;
  }

  async restore(): Promise<void> {
    const jobs = (await this.journal?.values()) ?? [];
    for (const job of jobs.sort((a, b) => a.dueAt - b.dueAt)) await this.#forget(this.#admit(job));
  }

  async add(job: QueuedJob): Promise<void> {
    await this.journal?.put(job.id, job);
    await this.#forget(this.#admit(job));
  }

  work(concurrency: number, handle: (delivery: Delivery) => Promise<void>): void {
    this.#worker = { concurrency, handle };
    this.#pump();
  }

  async drain(): Promise<void> {
    this.#worker = undefined;
    await Promise.all(this.#running);
  }

  close(): void {
    this.#closed = true;
    this.#worker = undefined;
    for (const timer of this.#delayed) clearTimeout(timer);
  }

  /** Returns the job that deduplication has made needless, if any. */
  #admit(job: QueuedJob): QueuedJob | undefined {
    const duplicate = job.dedupeKey === undefined ? undefined : this.#keys.get(job.dedupeKey);
    if (duplicate && !duplicate.running) return job;
    if (duplicate) {
      const replaced = duplicate.next;
      duplicate.next = job;
      return replaced;
    }
    if (job.dedupeKey !== undefined) this.#keys.set(job.dedupeKey, { running: false });
    this.#schedule(job);
    return undefined;
  }

  #schedule(job: QueuedJob): void {
    if (this.#closed) return;
    const delayMs = job.dueAt - Date.now();
    if (delayMs <= 0) {
      this.#ready.push(job);
      // A chain of jobs that never waits for I/O would otherwise hold up Slack's acks.
      setImmediate(() => this.#pump());
      return;
    }
    const timer = setTimeout(() => {
      this.#delayed.delete(timer);
      this.#schedule(job);
    }, delayMs);
    this.#delayed.add(timer);
  }

  #pump(): void {
    while (this.#worker && this.#running.size < this.#worker.concurrency) {
      const job = this.#ready.shift();
      if (!job) return;
      const running = this.#run(job, this.#worker.handle)
        .catch((error: Error) => this.warn(error.message))
        .finally(() => {
          this.#running.delete(running);
          setImmediate(() => this.#pump());
        });
      this.#running.add(running);
    }
  }

  async #run(job: QueuedJob, handle: (delivery: Delivery) => Promise<void>): Promise<void> {
    const { name, attempt, dedupeKey } = job;
    const duplicate = dedupeKey === undefined ? undefined : this.#keys.get(dedupeKey);
    if (duplicate) duplicate.running = true;
    let retry: QueuedJob | undefined;
    try {
      await handle({ name, payload: JSON.parse(job.json), attempt, isLastAttempt: attempt >= job.attempts });
    } catch (error) {
      retry = retryOf(job, error);
    }
    if (retry) {
      if (duplicate) duplicate.running = false;
      this.#schedule(retry);
      return this.journal?.put(job.id, retry);
    }
    if (dedupeKey !== undefined) this.#keys.delete(dedupeKey);
    if (duplicate?.next) this.#admit(duplicate.next);
    await this.#forget(job);
  }

  async #forget(job: QueuedJob | undefined): Promise<void> {
    if (job) await this.journal?.delete(job.id);
  }
}

function retryOf(job: QueuedJob, error: unknown): QueuedJob | undefined {
  if (error instanceof RetryAfter) return { ...job, dueAt: Date.now() + error.delayMs };
  if (error instanceof PermanentFailure || job.attempt >= job.attempts) return undefined;
  return { ...job, attempt: job.attempt + 1, dueAt: Date.now() + FIRST_BACKOFF_MS * 2 ** (job.attempt - 1) };
}
