import { getOrCompute } from '../util/memo.js';
import type { Digest } from './digest.js';
import type { Indexers, Table } from './table.js';

/** The records of an unchanging table that pass a test. Unlike an overlay, it costs nothing for each one left out. */
export class FilteredTable<T, Index extends string = never> implements Table<T, Index> {
  readonly indexers: Indexers<T, Index>;
  readonly #lists = new Map<readonly T[], { records: readonly T[]; digests: Map<string, unknown> } | undefined>();

  constructor(
    private readonly base: Table<T, Index>,
    private readonly keeps: (record: T) => boolean,
  ) {
    this.indexers = base.indexers;
  }

  get(key: string): T | undefined {
    const record = this.base.get(key);
    return record !== undefined && this.keeps(record) ? record : undefined;
  }

  all(): readonly T[] {
    const all = this.base.all();
    return this.#shortened(all)?.records ?? all;
  }

  by(index: Index, value: string): readonly T[] {
    const all = this.base.by(index, value);
    return this.#shortened(all)?.records ?? all;
  }

  digest<Value>(index: Index, value: string, digest: Digest<T, Value>): Value {
    const own = this.#shortened(this.base.by(index, value));
    if (!own) return this.base.digest(index, value, digest);
    return getOrCompute(own.digests, digest.id, () => digest.of(own.records)) as Value;
  }

  /** Undefined if the list loses nothing. */
  #shortened(all: readonly T[]) {
    return getOrCompute(this.#lists, all, () => {
      const records = all.filter(this.keeps);
      return records.length < all.length ? { records, digests: new Map() } : undefined;
    });
  }
}
