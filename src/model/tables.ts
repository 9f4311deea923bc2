import { type Labels, NO_LABELS } from './labels.js';
import type { LiveTable } from './live-table.js';
import { slimNode } from './node.js';
import { isFinished, isPending, type Pod, slimPod } from './pod.js';
import type * as raw from './raw.js';
import { groupOf, identityOf, keyOf, type ObjectRef } from './reference.js';
import type { Indexers, Table } from './table.js';
import { keptAnnotations, slimWorkload } from './workload.js';

export interface Namespace {
  readonly name: string;
  readonly labels: Labels;
  /** Only ours, and those that give its pods a node selector or tolerations. */
  readonly annotations: Labels;
  readonly terminating: boolean;
}

interface TableDefinition<T, Index extends string> {
  /** `Kind` for the core group, else `Kind.group`. */
  readonly kinds: readonly string[];
  readonly slim: (object: never) => T;
  readonly indexers: Indexers<T, Index>;
}

function table<T, Index extends string = never>(
  kinds: string[],
  slim: (object: never) => T,
  indexers = {} as Indexers<NoInfer<T>, Index>,
): TableDefinition<T, Index> {
  return { kinds, slim, indexers };
}

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** Small kinds are kept whole, less the bookkeeping that makes up most of their size. */
function whole<T extends raw.RawObject>(object: T): T {
  const { managedFields: _, annotations, ...metadata } = object.metadata;
  const kept = Object.entries(annotations ?? {}).filter(([key]) => key !== LAST_APPLIED);
  return { ...object, metadata: kept.length > 0 ? { ...metadata, annotations: Object.fromEntries(kept) } : metadata };
}

function slimNamespace(object: raw.RawObject): Namespace {
  const { name, labels = NO_LABELS, deletionTimestamp } = object.metadata;
  const defaults = Object.entries(object.metadata.annotations ?? {}).filter(([key]) =>
    /\/(node-selector|defaultTolerations)$/.test(key),
  );
  return {
    name,
    labels,
    annotations: { ...keptAnnotations(object), ...Object.fromEntries(defaults) },
    terminating: Boolean(deletionTimestamp),
  };
}

const holdsNode = (pod: Pod) => pod.nodeName !== undefined && !isFinished(pod);

function traitsOf(pod: Pod): string[] | undefined {
  const { antiAffinity, priority } = pod.footprint;
  const isOrdinary = pod.phase === 'Running' && pod.nodeName && !pod.terminating;
  if (isOrdinary && antiAffinity.length === 0 && priority >= 0) return undefined;
  const traits = [];
  if (isPending(pod)) traits.push('pending');
  const terms = holdsNode(pod) ? antiAffinity : [];
  const reachesFar = terms.some(({ namespaces, namespaceSelector }) => namespaces?.length || namespaceSelector);
  if (terms.length > 0) traits.push(reachesFar ? 'anti-affinity' : `anti-affinity/${pod.namespace}`);
  if (holdsNode(pod) && pod.terminating) traits.push('terminating');
  if (holdsNode(pod) && priority < 0) traits.push('negative-priority');
  if (pod.nominatedNodeName && !pod.nodeName && !isFinished(pod)) traits.push('nominated');
  return traits;
}

const WORKLOAD_KINDS = [
  'Deployment.apps',
  'ReplicaSet.apps',
  'StatefulSet.apps',
  'DaemonSet.apps',
  'Job.batch',
  'CronJob.batch',
];

/** Every kind that a snapshot holds, with the record kept of it and its indexes. */
export const TABLES = {
  nodes: table(['Node'], slimNode),
  pods: table(['Pod'], slimPod, {
    node: (pod) => (holdsNode(pod) ? pod.nodeName : undefined),
    namespace: (pod) => pod.namespace,
    owner: (pod) => pod.owner?.uid,
    claim: ({ namespace, claims }) =>
      claims.length > 0 ? claims.map(({ name }) => keyOf(namespace, name)) : undefined,
    trait: traitsOf,
  }),
  namespaces: table(['Namespace'], slimNamespace),
  workloads: table(WORKLOAD_KINDS, slimWorkload, {
    kind: (workload) => workload.kind,
    namespace: (workload) => workload.namespace,
    owner: (workload) => workload.owner?.uid,
  }),
  claims: table(['PersistentVolumeClaim'], whole<raw.Claim>, { namespace: (claim) => claim.metadata.namespace }),
  volumes: table(['PersistentVolume'], whole<raw.Volume>, {
    class: ({ metadata, spec }) =>
      metadata.annotations?.['volume.beta.kubernetes.io/storage-class'] ?? spec?.storageClassName ?? '',
  }),
  storageClasses: table(['StorageClass.storage.k8s.io'], whole<raw.StorageClass>),
  csiNodes: table(['CSINode.storage.k8s.io'], whole<raw.CsiNode>),
  csiDrivers: table(['CSIDriver.storage.k8s.io'], whole<raw.CsiDriver>),
  storageCapacities: table(['CSIStorageCapacity.storage.k8s.io'], whole<raw.StorageCapacity>, {
    class: (capacity) => capacity.storageClassName,
  }),
  volumeAttachments: table(['VolumeAttachment.storage.k8s.io'], whole<raw.VolumeAttachment>, {
    node: (attachment) => attachment.spec.nodeName,
    volume: (attachment) => attachment.spec.source.persistentVolumeName,
  }),
  priorityClasses: table(['PriorityClass.scheduling.k8s.io'], whole<raw.PriorityClass>),
  resourceClaims: table(['ResourceClaim.resource.k8s.io'], whole<raw.ResourceClaim>),
  resourceClaimTemplates: table(['ResourceClaimTemplate.resource.k8s.io'], whole<raw.ResourceClaimTemplate>),
  resourceSlices: table(['ResourceSlice.resource.k8s.io'], whole<raw.ResourceSlice>),
  deviceClasses: table(['DeviceClass.resource.k8s.io'], whole<raw.DeviceClass>),
  deviceTaintRules: table(['DeviceTaintRule.resource.k8s.io'], whole<raw.DeviceTaintRule>),
};

type Definitions = typeof TABLES;
export type TableName = keyof Definitions;
export const TABLE_NAMES = Object.keys(TABLES) as TableName[];

export type Tables = {
  readonly [Name in TableName]: Definitions[Name] extends TableDefinition<infer T, infer Index>
    ? Table<T, Index>
    : never;
};

export type LiveTables = {
  readonly [Name in TableName]: Definitions[Name] extends TableDefinition<infer T, infer Index>
    ? LiveTable<T, Index>
    : never;
};

const TABLE_BY_KIND = new Map(TABLE_NAMES.flatMap((name) => TABLES[name].kinds.map((kind) => [kind, name] as const)));

/** Where a snapshot keeps the object; undefined for the kinds that are looked up instead. */
export function locate(ref: ObjectRef): { table: TableName; key: string } | undefined {
  const group = groupOf(ref.apiVersion);
  const table = TABLE_BY_KIND.get(group ? `${ref.kind}.${group}` : ref.kind);
  return table && { table, key: table === 'workloads' ? identityOf(ref) : keyOf(ref.namespace, ref.name) };
}

export function recordOf(table: TableName, object: raw.RawObject): unknown {
  return TABLES[table].slim(object as never);
}
