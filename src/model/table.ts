import type { Digest } from './digest.js';

/** For each index, the values under which a record is filed; none leaves it out. */
export type Indexers<T, Index extends string> = Record<Index, (record: T) => string | readonly string[] | undefined>;

/** Records by key. An array that it returns keeps its identity until its contents change, so it can key a WeakMap. */
export interface Table<T, Index extends string = never> {
  readonly indexers: Indexers<T, Index>;
  get(key: string): T | undefined;
  all(): readonly T[];
  by(index: Index, value: string): readonly T[];
  /** Of the records that `by` lists. */
  digest<Value>(index: Index, value: string, digest: Digest<T, Value>): Value;
}
