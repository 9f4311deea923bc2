import { SlackFailure } from '../failure.js';
import type { Priority } from '../sender.js';

export interface Pace {
  /** The steady rate: one call per interval. */
  readonly intervalMs: number;
  readonly burst: number;
  /** How much of the burst alerts leave for people. */
  readonly reserved: number;
}

/** Past this, the caller is better off trying later, or by another way, than holding a worker. */
const LONGEST_WAIT_MS: Record<Priority, number> = { person: 5000, alert: 20_000 };

/** A token bucket for one channel or one method, with a queue for people and one for alerts. */
export class Pacer {
  readonly #waiting: Record<Priority, (() => void)[]> = { person: [], alert: [] };
  /** When the bucket will be full again. */
  #fullAt = 0;
  #heldUntil = 0;
  #timer: NodeJS.Timeout | undefined;

  constructor(private readonly pace: Pace) {}

  get idle(): boolean {
    return !this.#timer && Date.now() >= Math.max(this.#fullAt, this.#heldUntil);
  }

  /** Resolves when the call may be made; rejects as rate-limited when that is too far off. */
  turn(priority: Priority): Promise<void> {
    const ahead = this.#waiting.person.length + (priority === 'alert' ? this.#waiting.alert.length : 0);
    const wait = this.#waitFor(priority, ahead);
    if (wait > LONGEST_WAIT_MS[priority]) return Promise.reject(new SlackFailure('rate-limited', 'paced', wait));
    return new Promise((resolve) => {
      this.#waiting[priority].push(resolve);
      this.#release();
    });
  }

  /** Slack sent a Retry-After. */
  hold(milliseconds: number): void {
    this.#heldUntil = Math.max(this.#heldUntil, Date.now() + milliseconds);
  }

  #waitFor(priority: Priority, ahead: number): number {
    const { intervalMs, burst, reserved } = this.pace;
    const spare = burst - 1 - ahead - (priority === 'alert' ? reserved : 0);
    const now = Date.now();
    return Math.max(this.#heldUntil, Math.max(this.#fullAt, now) - spare * intervalMs) - now;
  }

  #release(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    for (const priority of ['person', 'alert'] as const) {
      const queue = this.#waiting[priority];
      while (queue.length > 0) {
        const wait = this.#waitFor(priority, 0);
        if (wait > 0) {
          this.#timer = setTimeout(() => this.#release(), wait);
          return;
        }
        this.#fullAt = Math.max(this.#fullAt, Date.now()) + this.pace.intervalMs;
        queue.shift()?.();
      }
    }
  }
}
