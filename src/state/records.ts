import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { getOrCompute, memoize } from '../util/memo.js';
import { Collection, type CollectionSpec } from './collection.js';
import { LockBusyError } from './errors.js';
import type { Storage, WindowCount } from './storage.js';

/** How long a killed process keeps a lock. */
const LEASE_MS = 6000;
const POLL_MS = 100;

export interface Lock {
  /** Renews the lease, and rejects with `LockBusyError` if it was lost. Call it just before a write that must not race. */
  confirm(): Promise<void>;
}

/** What all processes share. Every method rejects with `StateUnavailableError` within seconds when the store is down. */
export class Records {
  readonly #collections = memoize((_spec: object) => new Map<string | undefined, unknown>());

  constructor(
    private readonly storage: Storage,
    private readonly warn: (message: string) => void,
  ) {}

  /** A scope, such as a cluster's name, gives a collection of its own. */
  of<T>(spec: CollectionSpec<T>, scope?: string): Collection<T> {
    const open = () => new Collection(this.storage, spec, scope, this.warn);
    return getOrCompute(this.#collections(spec), scope, open) as Collection<T>;
  }

  /** Runs `work` under a lease that is renewed while it runs. Rejects with `LockBusyError` after `waitMs`. */
  async withLock<T>(name: string, work: (lock: Lock) => Promise<T>, { waitMs = 0 } = {}): Promise<T> {
    const holder = randomUUID();
    const deadline = performance.now() + waitMs;
    while (!(await this.storage.acquire(name, holder, LEASE_MS))) {
      if (performance.now() >= deadline) throw new LockBusyError(`The lock ${name} is held.`);
      await sleep(POLL_MS);
    }
    const confirm = async () => {
      if (!(await this.storage.renew(name, holder, LEASE_MS))) throw new LockBusyError(`The lock ${name} was lost.`);
    };
    // A failed renewal shows at the next `confirm`, and a lease that cannot be given up expires.
    const renewal = setInterval(() => confirm().catch(() => {}), LEASE_MS / 4);
    try {
      return await work({ confirm });
    } finally {
      clearInterval(renewal);
      await this.storage.renew(name, holder, 0).catch(() => {});
    }
  }

  /** Counts one use, in a window that starts with the first. */
  count(name: string, windowMs: number): Promise<WindowCount> {
    return this.storage.increment(name, windowMs);
  }

  checkWritable(): Promise<void> {
    return this.storage.checkWritable();
  }
}
