import { TABLE_NAMES, TABLES, type TableName } from '../model/tables.js';
import type { ObjectType } from './objects.js';

export interface SnapshotKind extends ObjectType {
  readonly table: TableName;
}

export const DRA_GROUP = 'resource.k8s.io';

/** Every kind that a snapshot holds. All but the device kinds have been v1 in every supported release. */
export const SNAPSHOT_KINDS: readonly SnapshotKind[] = TABLE_NAMES.flatMap((table) =>
  TABLES[table].kinds.map((name) => {
    const [kind = '', group] = name.split(/\.(.*)/);
    return { table, kind, apiVersion: group ? `${group}/${group === DRA_GROUP ? '*' : 'v1'}` : 'v1' };
  }),
);

/** Cluster-wide kinds outside the snapshot that diagnoses list, and that the bot therefore watches. */
export const ADD_ON_KINDS: readonly ObjectType[] = [
  { apiVersion: 'karpenter.sh/*', kind: 'NodePool' },
  { apiVersion: 'karpenter.sh/*', kind: 'NodeClaim' },
  { apiVersion: 'karpenter.sh/*', kind: 'Provisioner' },
  { apiVersion: 'node.k8s.io/v1', kind: 'RuntimeClass' },
  { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'MutatingWebhookConfiguration' },
  { apiVersion: 'admissionregistration.k8s.io/v1', kind: 'ValidatingWebhookConfiguration' },
];
