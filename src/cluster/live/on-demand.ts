import { valueAt } from '../../model/difference.js';
import { found, type Lookup } from '../../model/lookup.js';
import type { RawObject, RawPod } from '../../model/raw.js';
import { keyOf, type ObjectRef } from '../../model/reference.js';
import { type Gap, Snapshot } from '../../model/snapshot.js';
import { Store } from '../../model/store.js';
import type { Table } from '../../model/table.js';
import { TABLE_NAMES, type TableName, type Tables } from '../../model/tables.js';
import type { KubeVersion } from '../../model/version.js';
import { getOrCompute } from '../../util/memo.js';
import type { Client } from '../api/client.js';
import { ApiError } from '../api/error.js';
import { streamsLists } from '../api/streams.js';
import { SNAPSHOT_KINDS, type SnapshotKind } from '../kinds.js';
import type { Source } from '../saved/source.js';
import { listInto, type Selection } from './load.js';
import { fieldValue } from './lookup.js';

type Slice = Selection & { readonly type: SnapshotKind };

/** Past these, reading the whole cluster at once is likely to be quicker. */
const MAX_ROUNDS = 12;
const MAX_SLICES_OF_A_KIND = 16;

/** The workloads that a built-in one controls. */
const CHILD_KINDS = new Map<string | undefined, string>([
  ['Deployment', 'ReplicaSet'],
  ['CronJob', 'Job'],
  ...['ReplicaSet', 'StatefulSet', 'DaemonSet', 'Job'].map((kind) => [kind, 'none'] as const),
]);

const idOf = ({ type, namespace = '', fieldSelector = '', labelSelector = '' }: Slice) =>
  `${type.kind} ${namespace} ${fieldSelector} ${labelSelector}`;
const WHOLE_KIND = 2;
function breadthOf({ namespace, fieldSelector, labelSelector }: Slice): number {
  if (fieldSelector || labelSelector) return 0;
  return namespace ? 1 : WHOLE_KIND;
}
const TYPES = new Map(TABLE_NAMES.map((name) => [name, SNAPSHOT_KINDS.filter(({ table }) => table === name)]));

/** A controller lets go of what its selector does not match. */
function selectorOf(workload: RawObject): string {
  const labels = valueAt(workload, ['spec', 'selector', 'matchLabels']) ?? {};
  return Object.entries(labels)
    .map((label) => label.join('='))
    .join();
}

/** A snapshot that is read in slices: each look at a table notes the list that would make its answer complete. */
class PartialCluster {
  readonly #store = new Store();
  readonly #gaps: Gap[] = [];
  readonly #loaded = new Set<string>();
  readonly #wanted = new Map<string, Slice>();
  /** The kind of each controller that a loaded object names, or is, and where to look for what it controls. */
  readonly #controllers = new Map<string | undefined, { kind: string; selection: Selection }>();

  constructor(
    private readonly client: Client,
    private readonly version: KubeVersion,
    /** The resource version of the pod that is asked about. */
    private readonly podVersion: string | undefined,
  ) {}

  get isComplete(): boolean {
    return this.#wanted.size === 0;
  }

  snapshot(): Snapshot {
    const tables = Object.fromEntries(TABLE_NAMES.map((name) => [name, this.#noting(name)]));
    return new Snapshot(tables as unknown as Tables, this.version, this.#gaps);
  }

  /** Lists what was looked at and is not here. False if that takes in all pods, or a list is refused. */
  async loadWanted(): Promise<boolean> {
    const wanted = [...this.#wanted.values()];
    this.#wanted.clear();
    // A broad look may follow only from an object that is not here yet, so narrow lists go first.
    const narrowest = Math.min(...wanted.map(breadthOf));
    const slices = wanted.filter((slice) => breadthOf(slice) === narrowest);
    const merged = SNAPSHOT_KINDS.flatMap((type): Slice[] => {
      const own = slices.filter((slice) => slice.type === type);
      return own.length > MAX_SLICES_OF_A_KIND ? [{ type }] : own;
    });
    if (merged.some((slice) => slice.type.kind === 'Pod' && breadthOf(slice) === WHOLE_KIND)) return false;
    return (await Promise.all(merged.map((slice) => this.#load(slice)))).every(Boolean);
  }

  async #load({ type, ...selection }: Slice): Promise<boolean> {
    const unpaged = streamsLists(this.version.reported);
    try {
      const gaps = await listInto(this.client, this.#store, type, {
        ...selection,
        unpaged,
        // The watch cache has an index of pods by node. To find them in etcd, the server reads every pod.
        notOlderThan: unpaged && type.kind === 'Pod' ? this.podVersion : undefined,
        each: (object) => {
          const { namespace, uid, ownerReferences = [] } = object.metadata;
          for (const { uid, kind } of ownerReferences)
            getOrCompute(this.#controllers, uid, () => ({ kind, selection: { namespace } }));
          if (type.table !== 'workloads') return;
          this.#controllers.set(uid, { kind: type.kind, selection: { namespace, labelSelector: selectorOf(object) } });
        },
      });
      this.#gaps.push(...gaps);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (error.status !== 404) return false;
    }
    this.#loaded.add(idOf({ type, ...selection }));
    return true;
  }

  #want(table: TableName, selection: Selection, kind?: string): void {
    for (const type of TYPES.get(table) ?? []) {
      const slice = { type, ...selection };
      const wider = [slice, { type, namespace: selection.namespace }, { type }];
      if ((kind && kind !== type.kind) || wider.some((each) => this.#loaded.has(idOf(each)))) continue;
      this.#wanted.set(idOf(slice), slice);
    }
  }

  wantKey(table: TableName, key: string): void {
    const parts = key.split('/');
    const kind = table === 'workloads' ? parts.shift() : undefined;
    const [name = '', namespace] = parts.reverse();
    this.#want(table, { namespace, fieldSelector: `metadata.name=${fieldValue(name)}` }, kind);
  }

  #wantIndexed(table: TableName, index: string, value: string): void {
    const controller = index === 'owner' ? this.#controllers.get(value) : undefined;
    const selections: Record<string, Selection | undefined> = {
      namespace: { namespace: value },
      owner: controller?.selection,
      ...(table === 'pods' && {
        claim: { namespace: value.split('/')[0] },
        node: { fieldSelector: `spec.nodeName=${fieldValue(value)}` },
      }),
    };
    const kind = index === 'kind' ? value : CHILD_KINDS.get(controller?.kind);
    this.#want(table, selections[index] ?? {}, table === 'workloads' ? kind : undefined);
  }

  #noting(name: TableName): Table<unknown, string> {
    const table = this.#store.tables[name] as Table<unknown, string>;
    return {
      indexers: table.indexers,
      get: (key) => {
        const record = table.get(key);
        if (record === undefined) this.wantKey(name, key);
        return record;
      },
      all: () => {
        this.#want(name, {});
        return table.all();
      },
      by: (index, value) => {
        this.#wantIndexed(name, index, value);
        return table.by(index, value);
      },
      digest: (index, value, digest) => {
        this.#wantIndexed(name, index, value);
        return table.digest(index, value, digest);
      },
    };
  }
}

/**
 * Answers a question about a pod that has a node, without listing the whole cluster. `ask` runs on what has been read so
 * far, and again once whatever it looked for has been listed, until a run misses nothing. So it must have no side
 * effects, and `lookup` should remember its reads. Undefined means that the whole cluster is needed after all.
 */
export async function answerOnDemand<T>(
  client: Client,
  lookup: Lookup,
  ref: ObjectRef,
  ask: (source: Source) => Promise<T>,
): Promise<T | undefined> {
  const [version, read] = await Promise.all([client.kubeVersion(), lookup.get<RawPod>(ref)]);
  const nodeName = found(read)?.spec.nodeName;
  if (read.status === 'unknown' || (read.status === 'found' && !nodeName)) return undefined;
  const cluster = new PartialCluster(client, version, found(read)?.metadata.resourceVersion);
  cluster.wantKey('pods', keyOf(ref.namespace, ref.name));
  if (nodeName) cluster.wantKey('nodes', nodeName);
  for (let round = 0; round < MAX_ROUNDS && (await cluster.loadWanted()); round++) {
    const answer = ask({ snapshot: cluster.snapshot(), lookup });
    await answer.catch(() => undefined);
    if (cluster.isComplete) return answer;
  }
  return undefined;
}
