import { type Digest, selection } from './digest.js';
import { NONE } from './intern.js';
import type { Indexers, Table } from './table.js';

const EVERYTHING = selection<never>('', (records) => records);

/** How the records under one index value differ from the base's, and the digests that have been asked for. */
class Changes<T> {
  readonly #gone: T[] = [];
  readonly #come: T[] = [];
  #digests: Map<string, { value: unknown; gone: number; come: number }> | undefined;
  #comeDigested = 0;

  add(record: T): void {
    this.#come.push(record);
  }

  remove(record: T): void {
    if (this.#come.length > this.#comeDigested && this.#come.at(-1) === record) this.#come.pop();
    else this.#gone.push(record);
  }

  /** The latest changes only make up for the base's own, so the digests stand. */
  skip(): void {
    this.#comeDigested = this.#come.length;
    for (const known of this.#digests?.values() ?? NONE)
      [known.gone, known.come] = [this.#gone.length, this.#come.length];
  }

  digest<Value>(digest: Digest<T, Value>, ofBase: () => Value): Value {
    this.#digests ??= new Map();
    let known = this.#digests.get(digest.id);
    if (!known) {
      known = { value: ofBase(), gone: 0, come: 0 };
      this.#digests.set(digest.id, known);
    }
    if (known.gone < this.#gone.length || known.come < this.#come.length) {
      known.value = digest.update(known.value as Value, this.#gone.slice(known.gone), this.#come.slice(known.come));
      known.gone = this.#gone.length;
      known.come = this.#comeDigested = this.#come.length;
    }
    return known.value as Value;
  }
}

/** One index of an overlay. */
class ChangedIndex<T> {
  readonly byValue = new Map<string, Changes<T>>();

  constructor(private readonly indexer: Indexers<T, string>[string]) {}

  replace(previous: T | undefined, next: T | undefined): void {
    if (previous !== undefined) this.#note(this.indexer(previous), 'remove', previous);
    if (next !== undefined) this.#note(this.indexer(next), 'add', next);
  }

  skip(record: T | undefined): void {
    if (record !== undefined) this.#note(this.indexer(record), 'skip', record);
  }

  #note(values: string | readonly string[] | undefined, verb: 'add' | 'remove' | 'skip', record: T): void {
    if (typeof values !== 'string') {
      if (values?.length) for (const value of values) this.#note(value, verb, record);
      return;
    }
    let changes = this.byValue.get(values);
    if (!changes) {
      changes = new Changes();
      this.byValue.set(values, changes);
    }
    changes[verb](record);
  }
}

/** Another table with some records different. It costs as much as the differences, not as the table. */
export class OverlayTable<T, Index extends string = never> implements Table<T, Index> {
  readonly indexers: Indexers<T, Index>;
  readonly #base: Table<T, Index>;
  readonly #own = new Map<string, T | undefined>();
  /** Only those that have been asked of. */
  readonly #indexes = new Map<Index, ChangedIndex<T>>();
  #listed: readonly T[] | undefined;

  constructor(base: Table<T, Index>, changes: Iterable<readonly [string, T | undefined]> = NONE) {
    this.#base = base;
    this.indexers = base.indexers;
    for (const [key, record] of changes) this.#own.set(key, record);
  }

  /** For a simulation that moves step by step; nobody else may hold this table. */
  set(key: string, record: T | undefined): void {
    this.#replace(key, this.get(key), record);
  }

  /** `set` for a key that is known to be new. */
  add(key: string, record: T): void {
    this.#replace(key, undefined, record);
  }

  #replace(key: string, previous: T | undefined, record: T | undefined): void {
    for (const index of this.#indexes.values()) index.replace(previous, record);
    this.#own.set(key, record);
    this.#listed = undefined;
  }

  /** Called before the base replaces `previous` with `next`, so that this view does not change. */
  keep(key: string, previous: T | undefined, next: T | undefined): void {
    if (!this.#own.has(key)) this.#own.set(key, previous);
    for (const index of this.#indexes.values()) {
      index.replace(next, previous);
      index.skip(next);
      index.skip(previous);
    }
  }

  get(key: string): T | undefined {
    if (this.#own.size === 0) return this.#base.get(key);
    return this.#own.get(key) ?? (this.#own.has(key) ? undefined : this.#base.get(key));
  }

  all(): readonly T[] {
    if (this.#own.size === 0) return this.#base.all();
    if (!this.#listed) {
      const hidden = new Set<T | undefined>();
      for (const key of this.#own.keys()) hidden.add(this.#base.get(key));
      const own = [...this.#own.values()].filter((record) => record !== undefined);
      this.#listed = this.#base
        .all()
        .filter((record) => !hidden.has(record))
        .concat(own);
    }
    return this.#listed;
  }

  by(index: Index, value: string): readonly T[] {
    const changes = this.#changesUnder(index, value);
    if (!changes) return this.#base.by(index, value);
    return changes.digest(EVERYTHING as Digest<T, readonly T[]>, () => this.#base.by(index, value));
  }

  digest<Value>(index: Index, value: string, digest: Digest<T, Value>): Value {
    const changes = this.#changesUnder(index, value);
    if (!changes) return this.#base.digest(index, value, digest);
    return changes.digest(digest, () => this.#base.digest(index, value, digest));
  }

  #changesUnder(name: Index, value: string): Changes<T> | undefined {
    if (this.#own.size === 0) return undefined;
    let index = this.#indexes.get(name);
    if (!index) {
      index = new ChangedIndex(this.indexers[name]);
      for (const [key, record] of this.#own) index.replace(this.#base.get(key), record);
      this.#indexes.set(name, index);
    }
    return index.byValue.get(value);
  }
}
