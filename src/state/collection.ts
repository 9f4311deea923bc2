import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { yieldIfBusy } from '../util/yield.js';
import { StateUnavailableError } from './errors.js';
import type { Storage } from './storage.js';

export interface CollectionSpec<T> {
  readonly name: string;
  /** Raise it when old records no longer fit. Each version is kept apart, so two releases can run side by side. */
  readonly version: number;
  /** Of a value that survives JSON. */
  readonly schema: z.ZodType<T>;
  /** A record expires this long after its last write. */
  readonly ttlMs: number;
}

export function defineCollection<T>(spec: CollectionSpec<T>): CollectionSpec<T> {
  return spec;
}

export interface Expiry {
  readonly ttlMs?: number;
}

const MAX_CONFLICTS = 50;
const PAGE = 100;
/** Longer than a call to the store may take, so that no write falls between two reads of a mirror. */
const OVERLAP_MS = 3000;

/** Typed records by id. One that fails its schema is reported and reads as absent. */
export class Collection<T> {
  readonly #name: string;
  readonly #mirror = new Map<string, T | undefined>();
  /** When the mirror's last read began, once that read has ended. */
  #mirroredAt = Promise.resolve(Number.NEGATIVE_INFINITY);

  constructor(
    private readonly storage: Storage,
    private readonly spec: CollectionSpec<T>,
    scope: string | undefined,
    private readonly warn: (message: string) => void,
  ) {
    this.#name = [spec.name, `v${spec.version}`, ...(scope ? [encodeURIComponent(scope)] : [])].join('.');
  }

  async get(id: string): Promise<T | undefined> {
    return this.#decode(id, await this.storage.get(this.#name, id));
  }

  async put(id: string, value: T, options?: Expiry): Promise<void> {
    await this.update(id, () => value, options);
  }

  /** Writes only if there is no readable record, and says whether it did. */
  async create(id: string, value: T, { ttlMs = this.spec.ttlMs }: Expiry = {}): Promise<boolean> {
    const text = await this.storage.get(this.#name, id);
    return this.#decode(id, text) === undefined && this.storage.swap(this.#name, id, text, this.#encode(value), ttlMs);
  }

  async delete(id: string): Promise<void> {
    const text = await this.storage.get(this.#name, id);
    if (text !== undefined && !(await this.storage.swap(this.#name, id, text, undefined, 0))) await this.delete(id);
  }

  /**
   * Compare-and-set: `change` runs again whenever another writer came between, so it must have no effects. It returns
   * the new record, undefined to delete, or the very object it was given to write nothing. Resolves to the outcome.
   */
  async update<Next extends T | undefined>(
    id: string,
    change: (current: T | undefined) => Next,
    { ttlMs = this.spec.ttlMs }: Expiry = {},
  ): Promise<Next> {
    for (let conflicts = 0; conflicts < MAX_CONFLICTS; conflicts++) {
      const text = await this.storage.get(this.#name, id);
      const current = this.#decode(id, text);
      const next = change(current);
      if (next === current) return next;
      const nextText = next === undefined ? undefined : this.#encode(next);
      if (await this.storage.swap(this.#name, id, text, nextText, ttlMs)) return next;
      await sleep(Math.random() * 5 * conflicts);
    }
    throw new StateUnavailableError(`Too many writers are changing one of the ${this.spec.name} at once.`);
  }

  /** Every record, in no particular order. */
  async list(): Promise<{ id: string; value: T }[]> {
    const records = [];
    for await (const { id, value } of this.#read((await this.storage.ids(this.#name, 0)).ids)) {
      if (value !== undefined) records.push({ id, value });
    }
    return records;
  }

  async values(): Promise<T[]> {
    return (await this.list()).map(({ value }) => value);
  }

  /** The last written first, read a page at a time. For a collection whose records all have its `ttlMs`. */
  async *newest(most: number): AsyncGenerator<T> {
    for await (const { value } of this.#read((await this.storage.ids(this.#name, 0, most)).ids)) {
      if (value !== undefined) yield value;
    }
  }

  /** Like `newest`, but only those written within a time whose id passes. No other record is read. */
  async recent({
    withinMs,
    most,
    where,
  }: {
    withinMs: number;
    most: number;
    where(id: string): boolean;
  }): Promise<T[]> {
    const { ids } = await this.storage.ids(this.#name, Math.max(0, this.spec.ttlMs - withinMs));
    const values: T[] = [];
    for await (const { value } of this.#read(ids.filter(where).slice(0, most)))
      if (value !== undefined) values.push(value);
    return values;
  }

  /** Once there are more than `most` records, deletes those written longest ago, and a few more so as not to run each time. */
  async keepNewest(most: number): Promise<void> {
    if ((await this.storage.ids(this.#name, 0, 1)).total <= most) return;
    for (const id of (await this.storage.ids(this.#name, 0)).ids.slice(Math.ceil(most * 0.98))) await this.delete(id);
  }

  /**
   * Like `values`, but from a copy in memory, into which only the records written since the last call are read. For a
   * collection whose records all have its `ttlMs`. The values are shared: never edit one.
   */
  async mirrored(): Promise<T[]> {
    const reading = this.#mirroredAt.then((at) => this.#updateMirror(at));
    // After a failure the store may be another one, so everything is read again.
    this.#mirroredAt = reading.catch(() => Number.NEGATIVE_INFINITY);
    await reading;
    return [...this.#mirror.values()].filter((value) => value !== undefined);
  }

  async #updateMirror(readAt: number): Promise<number> {
    const startedAt = performance.now();
    const load = async (ids: string[]) => {
      for await (const { id, value } of this.#read(ids)) this.#mirror.set(id, value);
    };
    // The life that a record has left shows when it was written, without comparing our clock with the store's.
    const written = await this.storage.ids(
      this.#name,
      Math.max(0, this.spec.ttlMs - (startedAt - readAt) - OVERLAP_MS),
    );
    await load(written.ids);
    if (this.#mirror.size === written.total) return startedAt;
    const present = new Set((await this.storage.ids(this.#name, 0)).ids);
    for (const id of this.#mirror.keys()) if (!present.delete(id)) this.#mirror.delete(id);
    await load([...present]);
    return startedAt;
  }

  async *#read(ids: readonly string[]) {
    for (let start = 0; start < ids.length; start += PAGE) {
      await yieldIfBusy();
      const page = ids.slice(start, start + PAGE);
      const texts = await this.storage.getMany(this.#name, page);
      yield* page.map((id, index) => ({ id, value: this.#decode(id, texts[index]) }));
    }
  }

  #encode(value: T): string {
    return JSON.stringify(this.spec.schema.parse(value));
  }

  #decode(id: string, text: string | undefined): T | undefined {
    if (text === undefined) return undefined;
    try {
      return this.spec.schema.parse(JSON.parse(text));
    } catch (error) {
      const reason = error instanceof z.ZodError ? z.prettifyError(error) : 'it is not JSON';
      this.warn(`Ignoring the stored record ${this.#name}/${id}: ${reason}`);
      return undefined;
    }
  }
}
