import type { RawObject } from '../../model/raw.js';
import type { Gap } from '../../model/snapshot.js';
import { Store } from '../../model/store.js';
import { inParallel } from '../../util/parallel.js';
import { listKind } from '../api/cached-list.js';
import type { Client } from '../api/client.js';
import { ApiError } from '../api/error.js';
import { listEach, streamsLists } from '../api/streams.js';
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

/** Some of a kind's objects; with no field, all of them. */
export interface Selection {
  readonly namespace?: string;
  readonly fieldSelector?: string;
  readonly labelSelector?: string;
}

const LIST_ATTEMPTS = 3;
/** Each needs a connection, and with a near server a handshake costs more than a wait. */
const NEAR_LISTS_AT_ONCE = 4;
const PODS = SNAPSHOT_KINDS.find(({ kind }) => kind === 'Pod') as SnapshotKind;

interface ListIntoOptions extends Selection, Omit<LoadOptions, 'namespace'> {
  readonly unpaged: boolean;
  /** A resource version of this kind. The server's watch cache may answer once it has reached it. */
  readonly notOlderThan?: string | undefined;
  readonly onListing?: () => void;
}

/** Lists objects of one kind into the store, and returns those that could not be understood. Rejects with an `ApiError`. */
export async function listInto(
  { transport, discovery }: Client,
  store: Store,
  type: SnapshotKind,
  { namespace, fieldSelector, labelSelector, notOlderThan, onListing, unpaged, wholePods, each }: ListIntoOptions,
): Promise<Gap[]> {
  const mirror = snapshotMirror(store, type);
  const resource = await discovery.resolve(type);
  const options = { namespace, slim: !wholePods, unpaged };
  const query = {
    fieldSelector,
    labelSelector,
    resourceVersion: notOlderThan,
    resourceVersionMatch: notOlderThan && 'NotOlderThan',
  };
  const put = (object: RawObject) => {
    mirror.put(object);
    each?.(object);
  };
  if (fieldSelector || labelSelector || notOlderThan) await listEach(transport, resource, { ...options, query }, put);
  else await listKind(transport, resource, { ...options, onListing }, put);
  return [...mirror.unparsable.values()];
}

/** Lists one kind into the store, and returns what stays unknown about it. */
async function loadKind(
  client: Client,
  store: Store,
  type: SnapshotKind,
  options: LoadOptions & Pick<ListIntoOptions, 'onListing'>,
  streams: boolean,
): Promise<Gap[]> {
  const gaps: Gap[] = [];
  let namespace: string | undefined;
  for (let attempt = 1; ; attempt++) {
    try {
      // Over a slow link one request may outlast the server's time limit, so a second attempt is paged.
      return [
        ...gaps,
        ...(await listInto(client, store, type, { ...options, namespace, unpaged: streams && attempt === 1 })),
      ];
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.status === 404) return gaps;
      const mirror = snapshotMirror(store, type);
      for (const key of mirror.keys()) mirror.set(key, undefined);
      const brokeOff = [410, 504].includes(error.status) || error.reason === 'ECONNRESET' || error.reason === 'Garbled';
      if (
        error.status === 403 &&
        !namespace &&
        (await client.discovery.resolve(type).catch(() => undefined))?.namespaced
      ) {
        namespace = options.namespace;
        gaps.push({ kind: type.kind, problem: 'forbidden', detail: 'only one namespace could be listed' });
      } else if (attempt >= LIST_ATTEMPTS || !brokeOff) {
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
  const version = await client.kubeVersion();
  const store = new Store();
  const streams = streamsLists(version.reported);
  // The pods take longest, and the server is slow to start on them. The rest is read in that time.
  let onListing = () => {};
  const turn = new Promise<void>((resolve) => {
    onListing = resolve;
  });
  const unknown = new Map<SnapshotKind, Gap[]>();
  const load = async (type: SnapshotKind, onListing?: () => void) =>
    unknown.set(type, await loadKind(client, store, type, { ...options, onListing }, streams));
  const others = SNAPSHOT_KINDS.filter((type) => type !== PODS);
  await Promise.all([
    load(PODS, onListing).finally(onListing),
    turn.then(() => inParallel(others, client.transport.isNear ? NEAR_LISTS_AT_ONCE : others.length, load)),
  ]);
  const gaps = SNAPSHOT_KINDS.flatMap((type) => unknown.get(type) ?? []);
  if (gaps.some(({ kind }) => kind === 'Namespace')) await loadOwnNamespace(client, store, options);
  return { snapshot: store.view(version, gaps), lookup: new LiveLookup(client) };
}
