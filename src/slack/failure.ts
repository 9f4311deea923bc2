export type FailureKind =
  /** The bot is not a member, the channel does not exist, or posting there is forbidden. */
  | 'not-in-channel'
  | 'archived'
  /** The message to edit or reply to has been deleted. */
  | 'parent-gone'
  /** The workspace does not allow the message to be edited any more. */
  | 'uneditable'
  /** Not delivered. Try again after `retryAfterMs`. */
  | 'rate-limited'
  /** Not delivered: Slack could not be reached. */
  | 'unreachable'
  /** A time-out, reset or server error: it may have landed. */
  | 'in-doubt'
  | 'bad-token'
  | 'missing-scope'
  /** Refused for another reason, which trying again will not change. */
  | 'rejected';

export class SlackFailure extends Error {
  constructor(
    readonly kind: FailureKind,
    /** Slack's own error code, or the network's. */
    readonly code: string,
    readonly retryAfterMs = 0,
  ) {
    super(`The call to Slack failed: ${code}.`);
  }

  /** Whether the same call may succeed later. */
  get passing(): boolean {
    return this.kind === 'rate-limited' || this.kind === 'unreachable' || this.kind === 'in-doubt';
  }
}

export function failedWith(error: unknown, ...kinds: FailureKind[]): error is SlackFailure {
  return error instanceof SlackFailure && kinds.includes(error.kind);
}
