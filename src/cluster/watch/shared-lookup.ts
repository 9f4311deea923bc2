import type { ClusterEvent } from '../../model/event.js';
import { isSameData } from '../../model/intern.js';
import type { AccessQuery, EventQuery, ListQuery, Lookup, Read } from '../../model/lookup.js';
import type { RawObject } from '../../model/raw.js';
import { type ObjectRef, refOf } from '../../model/reference.js';
import { locate } from '../../model/tables.js';
import type { EventWatches } from './event-watches.js';

const SHORTEST_REUSE_MS = 2000;
const LONGEST_REUSE_MS = 2 * 60_000;
/** Longer than any read is reused, so that what is still needed stays. */
const FORGET_AFTER_MS = 5 * 60_000;
const MAX_READS = 2000;

interface KeptRead {
  readonly read: Promise<Read<unknown>>;
  /** Since when each read has given this same answer. */
  sameSince: number;
  expiresAt: number;
  usedAt: number;
}

/**
 * The lookup of routine diagnoses, which mostly ask what they asked before. An object of a watched kind is read again
 * only once its watch reports a change, and events come from a watch. Any other answer is reused for as long as it has
 * already stayed the same, from two seconds to two minutes.
 */
export class SharedLookup implements Lookup {
  readonly #reads = new Map<string, KeptRead>();

  constructor(
    private readonly live: Lookup,
    private readonly eventWatches: EventWatches,
    /** Whether the watch of a snapshot's kind is current, and so calls `noteChange`. */
    private readonly isWatched: (kind: string) => boolean,
  ) {}

  get<T extends RawObject>(object: ObjectRef): Promise<Read<T>> {
    const ref = refOf(object);
    const place = this.isWatched(ref.kind) ? locate(ref) : undefined;
    const id = place ? `${place.table} ${place.key}` : JSON.stringify(ref);
    return this.#reuse(id, () => this.live.get<T>(ref), place !== undefined);
  }

  list<T extends RawObject>(query: ListQuery): Promise<Read<T[]>> {
    return this.#reuse(`list ${JSON.stringify(query)}`, () => this.live.list<T>(query));
  }

  async events(query: EventQuery): Promise<Read<ClusterEvent[]>> {
    const value = await this.eventWatches.find(query);
    return value
      ? { status: 'found', value }
      : this.#reuse(`events ${JSON.stringify(query)}`, () => this.live.events(query));
  }

  allows(query: AccessQuery): Promise<Read<boolean>> {
    return this.#reuse(`allows ${JSON.stringify(query)}`, () => this.live.allows(query));
  }

  logTail(pod: ObjectRef, container: string): Promise<Read<string[]>> {
    return this.live.logTail(pod, container);
  }

  /** The object with this key in a snapshot's table has been listed, changed or deleted. */
  noteChange(table: string, key: string): void {
    if (this.#reads.size > 0) this.#reads.delete(`${table} ${key}`);
  }

  forgetUnused(before = Date.now() - FORGET_AFTER_MS): void {
    for (const [id, { usedAt }] of this.#reads) if (usedAt < before) this.#reads.delete(id);
    this.eventWatches.dropUnusedSince(before);
  }

  #reuse<T>(id: string, ask: () => Promise<Read<T>>, untilChanged = false): Promise<Read<T>> {
    const now = Date.now();
    const last = this.#reads.get(id);
    if (last && now < last.expiresAt) {
      last.usedAt = now;
      return last.read as Promise<Read<T>>;
    }
    if (!last && this.#reads.size >= MAX_READS) return ask();
    const read = ask().then(async (answer) => {
      if (last && isSameData(answer, await last.read)) kept.sameSince = last.sameSince;
      const reuseMs = Math.min(LONGEST_REUSE_MS, Math.max(SHORTEST_REUSE_MS, now - kept.sameSince));
      if (answer.status === 'unknown' && answer.gap.problem !== 'forbidden') kept.expiresAt = now;
      else if (!untilChanged || answer.status === 'unknown') kept.expiresAt = now + reuseMs;
      return answer;
    });
    const kept: KeptRead = { read, sameSince: now, expiresAt: Number.POSITIVE_INFINITY, usedAt: now };
    this.#reads.set(id, kept);
    return read;
  }
}
