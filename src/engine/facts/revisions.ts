import type { V1ControllerRevision } from '@kubernetes/client-node';
import { valueAt } from '../../model/difference.js';
import { labelOf } from '../../model/labels.js';
import { found, type Lookup } from '../../model/lookup.js';
import { isActive, type Pod } from '../../model/pod.js';
import type { PodTemplate, Stored } from '../../model/raw.js';
import { timeOf } from '../../model/raw.js';
import type { Snapshot } from '../../model/snapshot.js';
import { type RawWorkload, templateOf, type Workload } from '../../model/workload.js';
import { replicaSetsOf, revisionOf } from './rollout.js';

export interface Revision {
  readonly number: number;
  readonly createdAt: number;
  /** As its author wrote it, without the controller's hash label. */
  readonly template: PodTemplate;
}

export const revisionHashOf = (pod: Pod) => labelOf(pod.labels, 'controller-revision-hash');

export async function revisionInReplicaSet(replicaSet: Workload, lookup: Lookup): Promise<Revision | undefined> {
  const object = found(await lookup.get<RawWorkload>(replicaSet));
  const template = structuredClone(object && templateOf(object));
  delete template?.metadata?.labels?.['pod-template-hash'];
  return template && { number: revisionOf(replicaSet), createdAt: replicaSet.createdAt, template };
}

/** The revision that a pod was made from, where its controller keeps a history. */
export async function revisionOfPod(pod: Pod, snapshot: Snapshot, lookup: Lookup): Promise<Revision | undefined> {
  const { owner, namespace } = pod;
  if (owner?.kind === 'ReplicaSet') {
    const replicaSet = snapshot.workload({ ...owner, namespace });
    return replicaSet?.owner && revisionInReplicaSet(replicaSet, lookup);
  }
  const hash = revisionHashOf(pod);
  if (!owner || !hash) return undefined;
  const name = owner.kind === 'DaemonSet' ? `${owner.name}-${hash}` : hash;
  return controllerRevision(namespace, name, lookup);
}

export async function controllerRevision(
  namespace: string,
  name: string,
  lookup: Lookup,
): Promise<Revision | undefined> {
  const ref = { apiVersion: 'apps/v1', kind: 'ControllerRevision', namespace, name };
  const revision = found(await lookup.get<Stored<V1ControllerRevision>>(ref));
  const { metadata, spec } = (valueAt(revision?.data, ['spec', 'template']) ?? {}) as Partial<PodTemplate>;
  const createdAt = timeOf(revision?.metadata.creationTimestamp) ?? 0;
  return revision && spec && { number: revision.revision, createdAt, template: { metadata, spec } };
}

/**
 * The latest revision before this pod's that still has a ready pod. Failing that, a Deployment's previous revision,
 * of whose health the API keeps no record.
 */
export async function earlierRevision({
  workload,
  record,
  snapshot,
  lookup,
}: {
  workload: Workload | undefined;
  record: Pod;
  snapshot: Snapshot;
  lookup: Lookup;
}): Promise<(Revision & { healthy: boolean }) | undefined> {
  const isHealthy = (pod: Pod) => isActive(pod) && pod.ready;
  if (workload?.kind === 'Deployment') {
    const [current, ...earlier] = replicaSetsOf(workload, snapshot);
    if (current?.name !== record.owner?.name) return undefined;
    const healthy = earlier.find((replicaSet) => snapshot.podsOf(replicaSet).some(isHealthy));
    const chosen = healthy ?? earlier[0];
    const revision = chosen && (await revisionInReplicaSet(chosen, lookup));
    return revision && { ...revision, healthy: healthy !== undefined };
  }
  const witness =
    workload &&
    snapshot.podsOf(workload).find((pod) => isHealthy(pod) && revisionHashOf(pod) !== revisionHashOf(record));
  if (!witness) return undefined;
  const [theirs, ours] = await Promise.all([witness, record].map((pod) => revisionOfPod(pod, snapshot, lookup)));
  return theirs && theirs.number < (ours?.number ?? Number.POSITIVE_INFINITY)
    ? { ...theirs, healthy: true }
    : undefined;
}
