import type { Lookup } from '../../model/lookup.js';
import type { RawObject } from '../../model/raw.js';
import type { Gap, Snapshot } from '../../model/snapshot.js';
import { Store } from '../../model/store.js';
import { kubeVersion } from '../../model/version.js';
import { type SavedLogs, SavedLookup } from './lookup.js';
import { unpack } from './packed.js';

/** What the engine reads a cluster through. */
export interface Source {
  readonly snapshot: Snapshot;
  readonly lookup: Lookup;
}

export interface SourceOptions {
  /** As the API server reports it, such as `v1.34.3`. */
  readonly version?: string;
  /** The lookup answers `unknown` for whatever a gap covers and the objects do not hold. */
  readonly gaps?: readonly Gap[];
  readonly logs?: SavedLogs;
}

/** A cluster that consists of exactly these objects: a kind that is absent, and has no gap, is empty. */
export function sourceFromObjects(objects: readonly RawObject[], options: SourceOptions = {}): Source {
  const { version, gaps = [], logs } = options;
  const store = new Store();
  for (const object of objects) store.put(unpack(object));
  return { snapshot: store.view(kubeVersion(version), gaps), lookup: new SavedLookup(objects, gaps, logs) };
}
