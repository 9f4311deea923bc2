/** Each lane has its own workers, so a person's command never waits behind alerts, nor an alert behind a diagnosis. */
export const LANES = ['commands', 'fixes', 'incidents', 'posts'] as const;
export type Lane = (typeof LANES)[number];

export interface QueueName {
  readonly cluster: string;
  readonly lane: Lane;
}

export interface EnqueueOptions {
  readonly delayMs?: number;
  /**
   * While a job with this key waits, delayed or not, further ones are dropped. While one runs, they collapse into one
   * more run after it.
   */
  readonly dedupeKey?: string;
  /** How often it may be tried, with a back-off that doubles from a second. */
  readonly attempts?: number;
}

export const DEFAULT_ATTEMPTS = 3;
export const FIRST_BACKOFF_MS = 1000;

export interface Delivery {
  readonly name: string;
  /** As it came back from JSON: validate it. */
  readonly payload: unknown;
  /** From 1. */
  readonly attempt: number;
  readonly isLastAttempt: boolean;
}

/** Delivery is at least once. A handler may throw `RetryAfter` or `PermanentFailure`; any other error spends an attempt. */
export interface Jobs {
  /** Rejects with `StateUnavailableError` within a few seconds if the queue cannot be reached. */
  enqueue(queue: QueueName, name: string, payload: unknown, options?: EnqueueOptions): Promise<void>;
  work(queue: QueueName, concurrency: number, handle: (delivery: Delivery) => Promise<void>): void;
  /** Jobs that wait, delayed ones included. */
  depth(queue: QueueName): Promise<number>;
  /** Takes no more jobs and waits for the running ones. Enqueueing still works. */
  drain(): Promise<void>;
}

export function queueId({ cluster, lane }: QueueName): string {
  return `${cluster}.${lane}`;
}
