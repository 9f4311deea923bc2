import { labelOf } from '../../model/labels.js';
import { isActive, type Pod } from '../../model/pod.js';
import type { RawDeployment } from '../../model/raw.js';
import type { Snapshot } from '../../model/snapshot.js';
import type { Workload } from '../../model/workload.js';

export interface RolloutLimits {
  readonly replicas: number;
  readonly recreate: boolean;
  readonly maxSurge: number;
  readonly maxUnavailable: number;
}

export function countOrPercent(value: number | string, total: number, round: (exact: number) => number): number {
  return typeof value === 'string' && value.endsWith('%')
    ? round((Number.parseInt(value, 10) * total) / 100)
    : Number(value);
}

/** maxSurge rounds up and maxUnavailable down, so the default 25% lets no old pod go below four replicas. */
export function rolloutLimitsOf({ spec }: RawDeployment): RolloutLimits {
  const replicas = spec?.replicas ?? 1;
  if (spec?.strategy?.type === 'Recreate') return { replicas, recreate: true, maxSurge: 0, maxUnavailable: replicas };
  const maxSurge = countOrPercent(spec?.strategy?.rollingUpdate?.maxSurge ?? '25%', replicas, Math.ceil);
  const maxUnavailable = countOrPercent(spec?.strategy?.rollingUpdate?.maxUnavailable ?? '25%', replicas, Math.floor);
  return {
    replicas,
    recreate: false,
    maxSurge,
    maxUnavailable: maxSurge === 0 ? Math.max(1, maxUnavailable) : maxUnavailable,
  };
}

export function revisionOf(workload: Workload): number {
  return Number(labelOf(workload.annotations, 'deployment.kubernetes.io/revision') ?? 0);
}

/** A Deployment's ReplicaSets, the current one first. */
export function replicaSetsOf(deployment: { uid: string }, snapshot: Snapshot): Workload[] {
  return snapshot.childrenOf(deployment).toSorted((a, b) => revisionOf(b) - revisionOf(a) || b.createdAt - a.createdAt);
}

/** The pods of a Deployment's earlier revisions that it has not yet taken down. */
export function oldPodsOf(deployment: { uid: string }, snapshot: Snapshot): Pod[] {
  return replicaSetsOf(deployment, snapshot)
    .slice(1)
    .flatMap((replicaSet) => snapshot.podsOf(replicaSet))
    .filter(isActive);
}
