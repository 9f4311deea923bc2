import { isSameData } from '../model/intern.js';
import { LiveTable } from '../model/live-table.js';
import type { RawObject } from '../model/raw.js';
import { identityOf, keyOf } from '../model/reference.js';
import { listedPodSlimmer } from '../model/replicas.js';
import type { Gap } from '../model/snapshot.js';
import type { Store } from '../model/store.js';
import { recordOf } from '../model/tables.js';
import { inCurrentShape } from './device-versions.js';
import type { SnapshotKind } from './kinds.js';

/** The records of one kind, as lists and watches keep them up. */
export class Mirror<T = unknown> {
  /** The objects that could not be understood. One that was understood before keeps its last record. */
  readonly unparsable = new Map<string, Gap>();
  /** Called for every object that the server reports, even if its record stays the same. */
  onReport: ((key: string) => void) | undefined;
  onChange: ((before: T | undefined, after: T | undefined) => void) | undefined;

  constructor(
    readonly kind: string,
    readonly table: LiveTable<T, string>,
    private readonly slim: (object: RawObject) => T,
    /** Starts the keys of this kind, in a table that holds several. */
    private readonly prefix = '',
  ) {}

  /** Returns the key. An equal record is not replaced, so that results memoized on it stay valid. */
  put(object: RawObject): string {
    const key = this.keyOf(object);
    let record: T;
    try {
      record = this.slim(object);
    } catch {
      this.onReport?.(key);
      const { namespace, name } = object.metadata;
      this.unparsable.set(key, { kind: this.kind, ...(namespace && { namespace }), name, problem: 'unparsable' });
      return key;
    }
    this.set(key, record);
    return key;
  }

  /** A copy of the keys, by which a relist finds the objects that are gone. */
  keys(): Set<string> {
    const keys = new Set(this.unparsable.keys());
    for (const key of this.table.keys()) if (key.startsWith(this.prefix)) keys.add(key);
    return keys;
  }

  /** Replaces the record, or with undefined removes it. */
  set(key: string, record: T | undefined): void {
    this.onReport?.(key);
    if (this.unparsable.size > 0) this.unparsable.delete(key);
    const before = this.table.get(key);
    if (isSameData(before, record)) return;
    this.table.set(key, record);
    this.onChange?.(before, record);
  }

  keyOf({ metadata }: RawObject): string {
    return this.prefix + keyOf(metadata.namespace, metadata.name);
  }
}

export function snapshotMirror(store: Store, { table, kind }: SnapshotKind): Mirror {
  const records = store.tables[table] as LiveTable<unknown, string>;
  const prefix = table === 'workloads' ? identityOf({ kind, name: '' }) : '';
  const slim =
    table === 'pods'
      ? (listedPodSlimmer() as (object: RawObject) => unknown)
      : (object: RawObject) => recordOf(table, inCurrentShape(object));
  return new Mirror(kind, records, slim, prefix);
}

export function addOnMirror(kind: string): Mirror<RawObject> {
  return new Mirror(kind, new LiveTable<RawObject, string>({}), (object) => {
    const { managedFields: _, ...metadata } = object.metadata;
    return { ...object, metadata };
  });
}
