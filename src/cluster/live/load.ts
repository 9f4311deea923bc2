import type { RawObject } from '../../model/raw.js';
import type { Gap } from '../../model/snapshot.js';
import { Store } from '../../model/store.js';
import { kubeVersion } from '../../model/version.js';
import type { Client } from '../api/client.js';
import { ApiError, hasStatus } from '../api/error.js';
import { listEach } from '../api/streams.js';
import { SNAPSHOT_KINDS, type SnapshotKind } from '../kinds.js';
import { snapshotMirror } from '../mirror.js';
import type { Source } from '../saved/source.js';
import { gapFrom, LiveLookup } from './lookup.js';

export interface LoadOptions {
  /** Where to list a kind that may not be listed across the cluster. */
  readonly namespace: string;
  /** Pods come with all their fields, at several times the cost. */
  readonly wholePods?: boolean;
  readonly each?: (object: RawObject) => void;
}

const LIST_ATTEMPTS = 3;

/** Lists one kind into the store, and returns what stays unknown about it. */
async function loadKind(client: Client, store: Store, type: SnapshotKind, options: LoadOptions): Promise<Gap[]> {
  const mirror = snapshotMirror(store, type);
  const gaps: Gap[] = [];
  let namespace: string | undefined;
  for (let attempt = 1; ; attempt++) {
    let namespaced = false;
    try {
      const resource = await client.discovery.resolve(type);
      namespaced = resource.namespaced;
      await listEach(client.transport, resource, { namespace, slim: !options.wholePods }, (object) => {
        mirror.put(object);
        options.each?.(object);
      });
      return [...gaps, ...mirror.unparsable.values()];
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.status === 404) return gaps;
      for (const key of mirror.keys()) mirror.set(key, undefined);
      if (error.status === 403 && namespaced && !namespace) {
        namespace = options.namespace;
        gaps.push({ kind: type.kind, problem: 'forbidden', detail: 'only one namespace could be listed' });
      } else if (attempt >= LIST_ATTEMPTS || !(error.status === 410 || error.reason === 'ECONNRESET')) {
        if (error.status === 401 || (type.kind === 'Pod' && error.status !== 403)) throw error;
        return [gapFrom(error, type.kind)];
      }
    }
  }
}

/** The Namespace object is often readable by its tenants even where the list is not. */
async function loadOwnNamespace(client: Client, store: Store, { namespace: name, each }: LoadOptions): Promise<void> {
  const object = await client.get({ apiVersion: 'v1', kind: 'Namespace', name }).catch(() => undefined);
  if (!object) return;
  store.put(object);
  each?.(object);
}

/** Reads a cluster once. Rejects with an `ApiError` if the server cannot be asked; a kind that is refused is a gap. */
export async function loadCluster(client: Client, options: LoadOptions): Promise<Source> {
  const version = await client.version().catch((error) => {
    if (!hasStatus(error, 403, 404)) throw error;
    return undefined;
  });
  const store = new Store();
  const gaps = (await Promise.all(SNAPSHOT_KINDS.map((type) => loadKind(client, store, type, options)))).flat();
  if (gaps.some(({ kind }) => kind === 'Namespace')) await loadOwnNamespace(client, store, options);
  return { snapshot: store.view(kubeVersion(version), gaps), lookup: new LiveLookup(client) };
}
