import { getOrCompute } from '../util/memo.js';
import { NONE } from './intern.js';

/** For each index, the values under which a record is filed; none leaves it out. */
export type Indexers<T, Index extends string> = Record<Index, (record: T) => string | readonly string[] | undefined>;

/** Records by key. An array that it returns keeps its identity until its contents change, so it can key a WeakMap. */
export interface Table<T, Index extends string = never> {
  readonly indexers: Indexers<T, Index>;
  get(key: string): T | undefined;
  all(): readonly T[];
  by(index: Index, value: string): readonly T[];
}

function filedUnder(values: string | readonly string[] | undefined): readonly string[] {
  return typeof values === 'string' ? [values] : (values ?? NONE);
}

class Bucket<T> {
  readonly members = new Set<T>();
  listed: readonly T[] | undefined;
}

/** The table that lists and watches write to. Records are replaced, never edited. */
export class LiveTable<T, Index extends string = never> implements Table<T, Index> {
  readonly #records = new Map<string, T>();
  readonly #buckets = new Map<Index, Map<string, Bucket<T>>>();
  readonly #pins = new Set<OverlayTable<T, Index>>();
  #listed: readonly T[] | undefined;

  constructor(readonly indexers: Indexers<T, Index>) {
    for (const index in indexers) this.#buckets.set(index, new Map());
  }

  get size(): number {
    return this.#records.size;
  }

  keys(): Iterable<string> {
    return this.#records.keys();
  }

  get(key: string): T | undefined {
    return this.#records.get(key);
  }

  all(): readonly T[] {
    this.#listed ??= [...this.#records.values()];
    return this.#listed;
  }

  by(index: Index, value: string): readonly T[] {
    const bucket = this.#buckets.get(index)?.get(value);
    if (!bucket) return NONE;
    bucket.listed ??= [...bucket.members];
    return bucket.listed;
  }

  /** Replaces the record, or with undefined removes it. */
  set(key: string, record: T | undefined): void {
    const previous = this.#records.get(key);
    if (previous === record) return;
    for (const pin of this.#pins) pin.keep(key, previous, record);
    for (const [index, buckets] of this.#buckets) {
      if (previous !== undefined) this.#unfile(buckets, this.indexers[index](previous), previous);
      if (record !== undefined) this.#file(buckets, this.indexers[index](record), record);
    }
    if (record === undefined) this.#records.delete(key);
    else this.#records.set(key, record);
    this.#listed = undefined;
  }

  /** A view of the table as it is now, which later writes do not change. Until released it retains what they replace. */
  pin(): { table: Table<T, Index>; release(): void } {
    const table = new OverlayTable(this);
    this.#pins.add(table);
    return { table, release: () => this.#pins.delete(table) };
  }

  #file(buckets: Map<string, Bucket<T>>, values: string | readonly string[] | undefined, record: T): void {
    if (typeof values === 'string') {
      const bucket = buckets.get(values) ?? getOrCompute(buckets, values, () => new Bucket<T>());
      bucket.members.add(record);
      bucket.listed = undefined;
    } else if (values?.length) for (const value of values) this.#file(buckets, value, record);
  }

  #unfile(buckets: Map<string, Bucket<T>>, values: string | readonly string[] | undefined, record: T): void {
    for (const value of filedUnder(values)) {
      const bucket = buckets.get(value);
      if (!bucket) continue;
      bucket.members.delete(record);
      bucket.listed = undefined;
      if (bucket.members.size === 0) buckets.delete(value);
    }
  }
}

/** The records under one index value, where an overlay differs from its base. */
class ChangedBucket<T> {
  /** The overlay's keys whose records are or were filed here. */
  readonly keys = new Set<string>();
  /** Once asked for, with what has gone and come since. */
  listed: readonly T[] | undefined;
  readonly gone = new Set<T>();
  readonly come = new Set<T>();
}

/** Another table with some records different. It costs as much as the differences, not as the table. */
export class OverlayTable<T, Index extends string = never> implements Table<T, Index> {
  readonly indexers: Indexers<T, Index>;
  readonly #base: Table<T, Index>;
  readonly #own = new Map<string, T | undefined>();
  readonly #differences = new Map<Index, Map<string, ChangedBucket<T>>>();
  #listed: readonly T[] | undefined;

  constructor(base: Table<T, Index>, changes: Iterable<readonly [string, T | undefined]> = NONE) {
    this.#base = base;
    this.indexers = base.indexers;
    for (const [key, record] of changes) this.set(key, record);
  }

  /** For a simulation that moves step by step; nobody else may hold this table. */
  set(key: string, record: T | undefined): void {
    this.#mark(key, this.get(key), ({ gone, come }, previous) => come.delete(previous) || gone.add(previous));
    this.#mark(key, record, ({ come }, next) => come.add(next));
    this.#own.set(key, record);
    this.#listed = undefined;
  }

  /** Called before the base replaces `previous` with `next`, so that this view does not change. */
  keep(key: string, previous: T | undefined, next: T | undefined): void {
    if (!this.#own.has(key)) this.#own.set(key, previous);
    for (const record of [previous, next]) this.#mark(key, record);
  }

  get(key: string): T | undefined {
    return this.#own.has(key) ? this.#own.get(key) : this.#base.get(key);
  }

  all(): readonly T[] {
    if (this.#own.size === 0) return this.#base.all();
    this.#listed ??= this.#merge(this.#base.all(), this.#own.keys(), () => true);
    return this.#listed;
  }

  by(index: Index, value: string): readonly T[] {
    const difference = this.#differences.get(index)?.get(value);
    if (!difference) return this.#base.by(index, value);
    const { keys, listed, gone, come } = difference;
    if (listed && gone.size + come.size === 0) return listed;
    const belongs = (record: T) => filedUnder(this.indexers[index](record)).includes(value);
    difference.listed = listed
      ? (gone.size > 0 ? listed.filter((record) => !gone.has(record)) : listed).concat([...come])
      : this.#merge(this.#base.by(index, value), keys, belongs);
    gone.clear();
    come.clear();
    return difference.listed;
  }

  #merge(fromBase: readonly T[], keys: Iterable<string>, belongs: (record: T) => boolean): T[] {
    const hidden = new Set<T | undefined>();
    const shown: T[] = [];
    for (const key of keys) {
      const record = this.#own.get(key);
      hidden.add(this.#base.get(key));
      if (record !== undefined && belongs(record)) shown.push(record);
    }
    return fromBase.filter((record) => !hidden.has(record)).concat(shown);
  }

  /** `update` keeps up a list that has been asked for. */
  #mark(key: string, record: T | undefined, update?: (difference: ChangedBucket<T>, record: T) => unknown): void {
    if (record === undefined) return;
    for (const index in this.indexers) {
      const differences = getOrCompute(this.#differences, index, () => new Map<string, ChangedBucket<T>>());
      for (const value of filedUnder(this.indexers[index](record))) {
        const difference = getOrCompute(differences, value, () => new ChangedBucket<T>());
        difference.keys.add(key);
        if (difference.listed) update?.(difference, record);
      }
    }
  }
}
