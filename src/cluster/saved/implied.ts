import { matcherOf } from '../../model/labels.js';
import type { PodTemplate, RawDeployment, RawObject, RawPod, RawReplicaSet } from '../../model/raw.js';
import type { ObjectRef } from '../../model/reference.js';
import { controllerOf, identityOf, refOf } from '../../model/reference.js';
import { locate } from '../../model/tables.js';
import { type RawWorkload, slimWorkload, templateOf } from '../../model/workload.js';
import { groupBy } from '../../util/group.js';
import { isHandWritten, madeUpUid } from './defaults.js';
import { inMiB, LIMITS, overLimit } from './limits.js';
import { unpack } from './packed.js';

function childOf(owner: RawObject, apiVersion: string, kind: string, name: string, labels?: Record<string, string>) {
  const { namespace, uid = '', creationTimestamp } = owner.metadata;
  const ownerReferences = [
    { apiVersion: owner.apiVersion, kind: owner.kind, name: owner.metadata.name, uid, controller: true },
  ];
  const metadata = {
    namespace,
    name,
    uid: madeUpUid(kind, namespace, name),
    labels,
    ownerReferences,
    creationTimestamp,
  };
  return { apiVersion, kind, metadata };
}

function replicaSetOf(deployment: RawDeployment, name: string, replicas: number): RawReplicaSet {
  const { selector = {}, template } = deployment.spec ?? {};
  return {
    ...childOf(deployment, 'apps/v1', 'ReplicaSet', name, template?.metadata?.labels),
    spec: { replicas, selector, template },
    status: { replicas },
  };
}

function podOf(owner: RawObject, template: PodTemplate, ordinal: number): RawPod {
  const { metadata, spec } = structuredClone(template);
  const pod = childOf(owner, 'v1', 'Pod', `${owner.metadata.name}-${ordinal}`, metadata?.labels);
  return { ...pod, metadata: { ...pod.metadata, annotations: metadata?.annotations }, spec };
}

/** What a controller would create for a manifest that has not been applied. */
function podsFor(workload: RawWorkload, template: PodTemplate, replicas: number): RawObject[] {
  const owner = workload.kind === 'Deployment' ? replicaSetOf(workload, workload.metadata.name, replicas) : workload;
  const objects: RawObject[] = owner === workload ? [] : [owner];
  const claimTemplates = workload.kind === 'StatefulSet' ? (workload.spec?.volumeClaimTemplates ?? []) : [];
  for (let ordinal = 0; ordinal < replicas; ordinal++) {
    const pod = podOf(owner, template, ordinal);
    objects.push(pod);
    for (const { metadata: { name = '' } = {}, spec } of claimTemplates) {
      const claimName = `${name}-${pod.metadata.name}`;
      const claim = childOf(workload, 'v1', 'PersistentVolumeClaim', claimName);
      pod.spec.volumes = [...(pod.spec.volumes ?? []), { name, persistentVolumeClaim: { claimName } }];
      objects.push(Object.assign(claim, { spec: structuredClone(spec) }));
    }
  }
  return objects;
}

/** `kubectl get deploy,pods` leaves out the ReplicaSets that tie the two together, but the pods name them. */
function missingReplicaSets(pods: readonly RawObject[], all: ReadonlyMap<string, RawObject>): RawObject[] {
  const sets = new Map<string, RawReplicaSet>();
  for (const pod of pods) {
    const { namespace } = pod.metadata;
    const owner = controllerOf(pod);
    if (owner?.kind !== 'ReplicaSet' || all.has(identityOf({ ...owner, namespace }))) continue;
    const name = owner.name.replace(/-[^-]*$/, '');
    const deployment = all.get(identityOf({ kind: 'Deployment', namespace, name }));
    if (!deployment) continue;
    const key = identityOf({ ...owner, namespace });
    const set = replicaSetOf(unpack(deployment), owner.name, (sets.get(key)?.spec?.replicas ?? 0) + 1);
    sets.set(key, { ...set, metadata: { ...set.metadata, uid: owner.uid || set.metadata.uid } });
  }
  return [...sets.values()];
}

const lacksStatus = (object: RawObject) =>
  isHandWritten(object) && !('status' in object && Object.keys(object.status ?? {}).length > 0);
const isWorkloadKind = (object: RawObject) => locate({ ...object, name: '' })?.table === 'workloads';

function belongsTo(workload: RawWorkload): (pod: RawObject) => boolean {
  const matches = matcherOf(workload.kind === 'CronJob' ? undefined : workload.spec?.selector);
  return ({ metadata }) =>
    metadata.ownerReferences?.some((owner) => owner.name === workload.metadata.name) || matches(metadata.labels);
}

/** The workloads and bare pods that are mere manifests. One that comes with hand-written pods describes a cluster. */
export function unappliedAmong(objects: readonly RawObject[]): ObjectRef[] {
  const pods = objects.filter((object) => object.kind === 'Pod' && isHandWritten(object));
  const podsByNamespace = groupBy(pods, ({ metadata }) => metadata.namespace);
  const isManifest = (object: RawObject) =>
    object.kind === 'Pod'
      ? !(object as RawPod).spec.nodeName
      : isWorkloadKind(object) &&
        !podsByNamespace.get(object.metadata.namespace)?.some(belongsTo(object as RawWorkload));
  return objects
    .filter((object) => lacksStatus(object) && !object.metadata.ownerReferences && isManifest(object))
    .map(refOf);
}

/** The objects that saved ones stand for: the pods of a workload that was never applied, and unsaved ReplicaSets. */
export function impliedObjects(all: ReadonlyMap<string, RawObject>): RawObject[] {
  const objects = [...all.values()];
  const pods = objects.filter(({ kind }) => kind === 'Pod');
  const unapplied = objects.filter((object) => lacksStatus(object) && isWorkloadKind(object)) as RawWorkload[];
  const podsByNamespace = groupBy(pods, ({ metadata }) => metadata.namespace);
  const implied = { pods: 0, bytes: 0 };
  const created = unapplied.flatMap((workload) => {
    const template = templateOf(workload);
    if (
      !template ||
      controllerOf(workload) ||
      podsByNamespace.get(workload.metadata.namespace)?.some(belongsTo(workload))
    )
      return [];
    const replicas = Math.min(slimWorkload(workload).desired, LIMITS.podsOfWorkload);
    implied.pods += Math.max(0, replicas);
    implied.bytes += Math.max(0, replicas) * JSON.stringify(workload.spec).length;
    if (implied.pods > LIMITS.impliedPods || implied.bytes > LIMITS.impliedBytes) {
      throw overLimit(
        `${LIMITS.impliedPods.toLocaleString('en')} pods, or ${inMiB(LIMITS.impliedBytes)} of them, for manifests that were never applied`,
      );
    }
    return podsFor(workload, template, replicas);
  });
  return [...missingReplicaSets(pods, all), ...created];
}
