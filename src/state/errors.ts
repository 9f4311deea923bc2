/** The store did not answer in time. The message is one sentence, fit to show. A write may or may not have landed. */
export class StateUnavailableError extends Error {}

/** Another process held the lock for the whole wait. */
export class LockBusyError extends Error {}

/** Thrown by a job to run again after a while, without spending an attempt. */
export class RetryAfter extends Error {
  constructor(readonly delayMs: number) {
    super(`Retry after ${delayMs} ms`);
  }
}

/** Thrown by a job that no retry can help. */
export class PermanentFailure extends Error {}
