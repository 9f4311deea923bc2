import { setTimeout as sleep } from 'node:timers/promises';
import { yieldIfBusy } from '../../util/yield.js';
import { listKind } from '../api/cached-list.js';
import type { Client } from '../api/client.js';
import type { Resource } from '../api/discovery.js';
import { ApiError, hasStatus } from '../api/error.js';
import { watch } from '../api/streams.js';
import type { Mirror } from '../mirror.js';
import type { ObjectType } from '../objects.js';

export interface WatchTiming {
  /** A watch is renewed about this often, which proves that a quiet connection is alive. */
  readonly watchSeconds: number;
  /** How much longer than that a watch may stay silent. */
  readonly graceMs: number;
  /** A watch can open and then fail at once, so after a failure it must last this long to count. */
  readonly settleMs: number;
  readonly firstRetryMs: number;
  readonly longestRetryMs: number;
  /** How often to try a kind that is forbidden or not installed. */
  readonly recheckMs: number;
  /** An API server that is starting refuses everyone, so a right counts as withdrawn only after this long. */
  readonly refusalGraceMs: number;
}

export const DEFAULT_TIMING: WatchTiming = {
  watchSeconds: 20,
  graceMs: 10_000,
  settleMs: 300,
  firstRetryMs: 200,
  longestRetryMs: 15_000,
  recheckMs: 30_000,
  refusalGraceMs: 30_000,
};

export type KindState =
  | { readonly phase: 'listing' | 'current' | 'absent' }
  | { readonly phase: 'forbidden' | 'failing'; readonly error: ApiError };

interface ReflectorOptions {
  readonly client: Client;
  readonly timing: WatchTiming;
  readonly namespace?: string;
  /** Whether to list in one request. After a list that broke off, the next is paged all the same. */
  readonly unpaged?: () => Promise<boolean>;
  /** Called after each list, and when the phase changes. */
  readonly changed: () => void;
}

const FAILURES_BEFORE_RELIST = 8;

/** Keeps the records of one kind equal to the server's, through whatever goes wrong. */
export class Reflector<T = unknown> {
  state: KindState = { phase: 'listing' };
  /** Whether a list has ever been completed. */
  listed = false;
  /** The latest time at which the records were known to be current. */
  heardAt = 0;
  #resourceVersion: string | undefined;
  #failures = 0;
  #refusals = { count: 0, since: 0 };
  #listBrokeOff = false;

  constructor(
    readonly type: ObjectType,
    readonly mirror: Mirror<T>,
    private readonly options: ReflectorOptions,
  ) {}

  async run(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      try {
        const resource = await this.options.client.discovery.resolve(this.type);
        if (this.#resourceVersion === undefined) await this.#list(resource);
        await this.#watch(resource);
      } catch (thrown) {
        if (signal.aborted) return;
        const error = thrown instanceof ApiError ? thrown : new ApiError(`The cache failed (${thrown}).`, 0);
        await sleep(await this.#recover(error), undefined, { signal }).catch(() => undefined);
      }
    }
  }

  async #list(resource: Resource): Promise<void> {
    const { client, namespace } = this.options;
    const unpaged = !this.#listBrokeOff && (await this.options.unpaged?.());
    const startedAt = Date.now();
    const unseen = this.mirror.keys();
    try {
      this.#resourceVersion = await listKind(
        client.transport,
        resource,
        { namespace, slim: true, unpaged },
        (object) => {
          this.#listBrokeOff = true;
          const key = this.mirror.put(object);
          if (unseen.size > 0) unseen.delete(key);
        },
      );
    } catch (error) {
      if (hasStatus(error, 410)) this.#listBrokeOff = true;
      // Records that may no longer be read would go out of date unnoticed. Pods are kept, and make the cache stale.
      if (hasStatus(error, 403) && this.state.phase === 'forbidden' && this.type.kind !== 'Pod') {
        await this.#drop(this.mirror.keys());
        this.listed = false;
      }
      throw error;
    }
    this.#listBrokeOff = false;
    await this.#drop(unseen);
    [this.listed, this.heardAt] = [true, startedAt];
    if (this.state.phase === 'listing' || this.state.phase === 'absent') this.state = { phase: 'current' };
    this.options.changed();
  }

  async #watch(resource: Resource): Promise<void> {
    const { watchSeconds, graceMs, settleMs } = this.options.timing;
    const seconds = Math.ceil(watchSeconds * (0.75 + Math.random() / 4));
    let settling: NodeJS.Timeout | undefined;
    let settled = false;
    await watch(this.options.client.transport, resource, {
      namespace: this.options.namespace,
      resourceVersion: this.#resourceVersion ?? '',
      seconds,
      silenceMs: seconds * 1000 + graceMs,
      opened: () => {
        settling = setTimeout(() => {
          [settled, this.heardAt, this.#failures, this.#refusals.count] = [true, Date.now(), 0, 0];
          this.#enter({ phase: 'current' });
        }, settleMs);
      },
      each: ({ type, object }) => {
        if (type === 'DELETED') this.mirror.set(this.mirror.keyOf(object), undefined);
        else if (type !== 'BOOKMARK') this.mirror.put(object);
        this.#resourceVersion = object.metadata.resourceVersion;
        if (settled) this.heardAt = Date.now();
      },
    }).finally(() => clearTimeout(settling));
    if (!settled) throw new ApiError(`${this.options.client.transport.label} ends each watch at once.`, 0);
  }

  /** Notes the failure, and returns how long to wait. */
  async #recover(error: ApiError): Promise<number> {
    const { firstRetryMs, longestRetryMs, recheckMs } = this.options.timing;
    if (error.status === 403) return this.#refused(error);
    const backOff = Math.min(longestRetryMs, firstRetryMs * 2 ** this.#failures++) * (0.5 + Math.random() / 2);
    this.#refusals.count = 0;
    if (error.reason === 'NoSuchKind') {
      this.#resourceVersion = undefined;
      await this.#drop(this.mirror.keys());
      this.#enter({ phase: 'absent' });
      this.options.client.discovery.forget(this.type);
      return recheckMs;
    }
    // A server restored from a backup has gone back in time, and refuses our version as too large.
    const mustRelist = [404, 410].includes(error.status) || /resource version/i.test(error.message);
    if (mustRelist || this.#failures % FAILURES_BEFORE_RELIST === 0) this.#resourceVersion = undefined;
    if (error.status === 404) this.options.client.discovery.forget(this.type);
    this.#enter({ phase: 'failing', error });
    return Math.max(backOff, Math.min(error.retryAfterMs ?? 0, longestRetryMs));
  }

  /** Until a refusal has lasted, a kind that could be read before is only stale, and is soon tried again. */
  #refused(error: ApiError): number {
    const { firstRetryMs, recheckMs, refusalGraceMs } = this.options.timing;
    if (this.#refusals.count++ === 0) this.#refusals.since = Date.now();
    const graceLeftMs = this.#refusals.since + refusalGraceMs - Date.now();
    const forbidden = graceLeftMs <= 0 || !this.listed || this.state.phase === 'forbidden';
    if (forbidden) this.#resourceVersion = undefined;
    const wasForbidden = this.state.phase === 'forbidden';
    this.#enter({ phase: forbidden ? 'forbidden' : 'failing', error });
    if (graceLeftMs > 0) return Math.min(graceLeftMs, firstRetryMs * 1.5 ** this.#refusals.count);
    return wasForbidden ? recheckMs : 0;
  }

  async #drop(keys: Set<string>): Promise<void> {
    for (const key of keys) {
      this.mirror.set(key, undefined);
      await yieldIfBusy();
    }
  }

  #enter(state: KindState): void {
    const differs = state.phase !== this.state.phase;
    this.state = state;
    if (differs) this.options.changed();
  }
}
