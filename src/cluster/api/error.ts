/** A request that failed. The message is one sentence that is fit to show, and never holds a credential. */
export class ApiError extends Error {
  constructor(
    message: string,
    /** The HTTP status; 0 when no answer came, in which case a write may or may not have landed. */
    readonly status: number,
    /** The server's word for it, such as `NotFound`, `AlreadyExists`, `Conflict` or `Invalid`; else empty. */
    readonly reason = '',
    readonly retryAfterMs?: number,
  ) {
    super(message);
  }

  /** The same request may succeed later, with nobody doing anything. */
  get transient(): boolean {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is ApiError {
  return error instanceof ApiError && statuses.includes(error.status);
}

/** A kubeconfig or a saved file that cannot be used. The message names the cause and is fit to show. */
export class InputError extends Error {}
