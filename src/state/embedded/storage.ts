import type { Storage, WindowCount } from '../storage.js';
import type { Folder, StoredEntry } from './folder.js';

interface Expiring {
  readonly expiresAt: number;
}

const live = <T extends Expiring>(entry: T | undefined) => (entry && entry.expiresAt > Date.now() ? entry : undefined);

/** Reads come from memory, and writes go to the folder too. No method awaits, which makes each one atomic. */
export class EmbeddedStorage implements Storage {
  readonly #collections = new Map<string, Map<string, StoredEntry>>();
  readonly #leases = new Map<string, Expiring & { holder: string }>();
  readonly #counters = new Map<string, Expiring & { count: number }>();

  constructor(
    private readonly folder: Folder | undefined,
    warn: (message: string) => void,
  ) {
    for (const entry of folder?.read(warn) ?? []) this.#keep(entry);
  }

  async get(collection: string, id: string): Promise<string | undefined> {
    return live(this.#collections.get(collection)?.get(id))?.text;
  }

  async swap(collection: string, id: string, expected: string | undefined, next: string | undefined, ttlMs: number) {
    const present = this.#collections.get(collection)?.get(id);
    if (live(present)?.text !== expected) return false;
    if (next !== undefined) {
      const entry = { shelf: collection, id, text: next, expiresAt: Date.now() + ttlMs };
      this.folder?.write(entry);
      this.#keep(entry);
    } else if (present) {
      this.#drop(present);
    }
    return true;
  }

  async ids(collection: string, lifeMs: number, most?: number) {
    const entries = [...(this.#collections.get(collection)?.values() ?? [])].filter(live).reverse();
    const lasting = entries
      .filter(({ expiresAt }) => expiresAt >= Date.now() + lifeMs)
      .sort((a, b) => b.expiresAt - a.expiresAt);
    return { ids: lasting.slice(0, most).map(({ id }) => id), total: entries.length };
  }

  getMany(collection: string, ids: readonly string[]): Promise<(string | undefined)[]> {
    return Promise.all(ids.map((id) => this.get(collection, id)));
  }

  async acquire(lease: string, holder: string, ttlMs: number): Promise<boolean> {
    if (live(this.#leases.get(lease))) return false;
    this.#leases.set(lease, { holder, expiresAt: Date.now() + ttlMs });
    return true;
  }

  async renew(lease: string, holder: string, ttlMs: number): Promise<boolean> {
    if (this.#leases.get(lease)?.holder !== holder) return false;
    if (ttlMs === 0) this.#leases.delete(lease);
    else this.#leases.set(lease, { holder, expiresAt: Date.now() + ttlMs });
    return true;
  }

  async increment(counter: string, windowMs: number): Promise<WindowCount> {
    const { count, expiresAt } = live(this.#counters.get(counter)) ?? { count: 0, expiresAt: Date.now() + windowMs };
    this.#counters.set(counter, { count: count + 1, expiresAt });
    return { count: count + 1, resetsInMs: expiresAt - Date.now() };
  }

  async checkWritable(): Promise<void> {
    const probe = { shelf: 'probe', id: '', text: '', expiresAt: 0 };
    this.folder?.write(probe);
    this.folder?.remove(probe);
  }

  removeExpired(): void {
    for (const [name, counter] of this.#counters) if (!live(counter)) this.#counters.delete(name);
    for (const collection of this.#collections.values())
      for (const entry of collection.values()) if (!live(entry)) this.#drop(entry);
  }

  #keep(entry: StoredEntry): void {
    this.#collections.set(entry.shelf, (this.#collections.get(entry.shelf) ?? new Map()).set(entry.id, entry));
  }

  #drop(entry: StoredEntry): void {
    this.folder?.remove(entry);
    const collection = this.#collections.get(entry.shelf);
    collection?.delete(entry.id);
    if (collection?.size === 0) this.#collections.delete(entry.shelf);
  }
}
