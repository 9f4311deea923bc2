import { getOrCompute } from '../util/memo.js';
import type { Digest } from './digest.js';
import { NONE } from './intern.js';
import { OverlayTable } from './overlay-table.js';
import type { Indexers, Table } from './table.js';

function filedUnder(values: string | readonly string[] | undefined): readonly string[] {
  return typeof values === 'string' ? [values] : (values ?? NONE);
}

class Bucket<T> {
  /** A list fills it by appending. Only a removal needs a set. */
  #members: T[] | Set<T> = [];
  #listed: readonly T[] | undefined;
  #digests: Map<string, unknown> | undefined;

  get listed(): readonly T[] {
    this.#listed ??= [...this.#members];
    return this.#listed;
  }

  digest<Value>(digest: Digest<T, Value>): Value {
    this.#digests ??= new Map();
    return (this.#digests.get(digest.id) ??
      getOrCompute(this.#digests, digest.id, () => digest.of(this.listed))) as Value;
  }

  add(record: T): void {
    if (!Array.isArray(this.#members)) this.#members.add(record);
    else if (this.#members.at(-1) !== record) this.#members.push(record);
    this.#listed = this.#digests = undefined;
  }

  /** Returns how many are left. */
  delete(record: T): number {
    if (Array.isArray(this.#members)) this.#members = new Set(this.#members);
    this.#members.delete(record);
    this.#listed = this.#digests = undefined;
    return this.#members.size;
  }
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
    return this.#buckets.get(index)?.get(value)?.listed ?? NONE;
  }

  digest<Value>(index: Index, value: string, digest: Digest<T, Value>): Value {
    const bucket = this.#buckets.get(index)?.get(value);
    return bucket ? bucket.digest(digest) : digest.of(NONE);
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
      (buckets.get(values) ?? getOrCompute(buckets, values, () => new Bucket<T>())).add(record);
    } else if (values?.length) for (const value of values) this.#file(buckets, value, record);
  }

  #unfile(buckets: Map<string, Bucket<T>>, values: string | readonly string[] | undefined, record: T): void {
    for (const value of filedUnder(values)) if (buckets.get(value)?.delete(record) === 0) buckets.delete(value);
  }
}
