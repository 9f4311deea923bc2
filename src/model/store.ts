import { LiveTable } from './live-table.js';
import type { RawObject } from './raw.js';
import { type ObjectRef, refOf } from './reference.js';
import { type Gap, Snapshot } from './snapshot.js';
import type { Indexers } from './table.js';
import { type LiveTables, locate, recordOf, TABLE_NAMES, TABLES, type TableName, type Tables } from './tables.js';
import type { KubeVersion } from './version.js';

export interface PinnedSnapshot {
  readonly snapshot: Snapshot;
  /** Must be called; afterwards the snapshot is no longer kept still. */
  release(): void;
}

/** The records of one cluster, written by a list, a watch or a file reader. */
export class Store {
  readonly tables = Object.fromEntries(
    TABLE_NAMES.map((name) => [name, new LiveTable(TABLES[name].indexers as Indexers<unknown, string>)]),
  ) as unknown as LiveTables;

  /** Passes over kinds that a snapshot does not hold. Throws on a malformed object, which the caller must report. */
  put(object: RawObject): void {
    const place = locate(refOf(object));
    if (place) this.#table(place.table).set(place.key, recordOf(place.table, object));
  }

  remove(ref: ObjectRef): void {
    const place = locate(ref);
    if (place) this.#table(place.table).set(place.key, undefined);
  }

  /** A view without a pin: right for a store that is no longer written to, or for use within one tick. */
  view(version: KubeVersion, gaps: readonly Gap[] = []): Snapshot {
    return new Snapshot(this.tables, version, gaps);
  }

  /** A snapshot that stays as it is while the store goes on changing. */
  pin(version: KubeVersion, gaps: readonly Gap[] = []): PinnedSnapshot {
    const pins = TABLE_NAMES.map((name) => ({ name, ...this.#table(name).pin() }));
    const tables = Object.fromEntries(pins.map(({ name, table }) => [name, table])) as unknown as Tables;
    return {
      snapshot: new Snapshot(tables, version, gaps),
      release: () => {
        for (const pin of pins) pin.release();
      },
    };
  }

  #table(name: TableName): LiveTable<unknown, string> {
    return this.tables[name] as LiveTable<unknown, string>;
  }
}
