import { same } from '../../model/difference.js';
import { HOSTNAME_LABEL } from '../../model/node.js';
import type { Claim, PriorityClass, RawNode, RawObject, RawPod, Volume } from '../../model/raw.js';
import { containersOf } from '../../model/raw.js';
import { identityOf } from '../../model/reference.js';
import { memoize } from '../../util/memo.js';
import { typeKey } from '../objects.js';

const CLUSTER_SCOPED =
  /^(Node|Namespace|PersistentVolume|CSINode|CSIDriver|VolumeAttachment|ResourceSlice|ResourceFlavor|NodePool|NodeClaim|Provisioner|Queue|Cluster(Role|RoleBinding|Queue)|\w+Class|\w+WebhookConfiguration|\w+AdmissionPolicy(Binding)?|CustomResourceDefinition|ClusterPolicy|Assign|Scheduler)$/;
const KUBELET_MAX_PODS = '110';

export const madeUpUid = (kind: string, namespace: string | undefined, name: string) =>
  `unsaved:${identityOf({ kind, namespace, name })}`;

/** It has never been through an API server, or has been stripped of what that adds. */
export const isHandWritten = ({ metadata }: RawObject) => metadata.uid?.startsWith('unsaved:') === true;

/** Gives a hand-written object, in place, the namespace and the uids by which the rest is tied together. */
export function identify(object: RawObject, defaultNamespace: string): void {
  const { kind, metadata } = object;
  if (CLUSTER_SCOPED.test(kind) && !metadata.uid) delete metadata.namespace;
  else if (!CLUSTER_SCOPED.test(kind) && (!metadata.uid || !object.apiVersion.includes('.'))) {
    metadata.namespace ||= defaultNamespace;
  }
  metadata.uid ||= madeUpUid(kind, metadata.namespace, metadata.name);
}

function completePod(pod: RawPod, all: ReadonlyMap<string, RawObject>): void {
  const { spec } = pod;
  for (const { resources, ports = [] } of containersOf(spec)) {
    if (resources?.limits) resources.requests = { ...resources.limits, ...resources.requests };
    if (spec.hostNetwork) for (const port of ports) port.hostPort ??= port.containerPort;
  }
  spec.schedulerName ||= 'default-scheduler';
  const priorityClass = all.get(identityOf({ kind: 'PriorityClass', name: spec.priorityClassName ?? '' }));
  spec.priority ??= (priorityClass as PriorityClass | undefined)?.value ?? 0;
  pod.status ??= spec.nodeName ? { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] } : {};
  pod.status.phase ??= 'Pending';
}

function completeNode(node: RawNode): void {
  node.metadata.labels = { [HOSTNAME_LABEL]: node.metadata.name, ...node.metadata.labels };
  node.status ??= {};
  node.status.allocatable = { pods: KUBELET_MAX_PODS, ...(node.status.allocatable ?? node.status.capacity) };
  node.status.conditions ??= [{ type: 'Ready', status: 'True' }];
}

const defaultClassIn = memoize((all: ReadonlyMap<string, RawObject>) => {
  const isDefault = ({ metadata }: RawObject) =>
    metadata.annotations?.['storageclass.kubernetes.io/is-default-class'] === 'true';
  return [...all.values()].find(isDefault)?.metadata.name;
});

function completeClaim(claim: Claim, all: ReadonlyMap<string, RawObject>): void {
  const { metadata, spec = {} } = claim;
  spec.volumeMode ??= 'Filesystem';
  if (spec.storageClassName === undefined && !spec.volumeName) spec.storageClassName = defaultClassIn(all);
  const volume = all.get(identityOf({ kind: 'PersistentVolume', name: spec.volumeName ?? '' }));
  claim.status ??= { phase: volume ? 'Bound' : 'Pending' };
  if (claim.status.phase === 'Bound') {
    metadata.annotations = { 'pv.kubernetes.io/bind-completed': 'yes', ...metadata.annotations };
  }
}

function completeVolume(volume: Volume): void {
  if (volume.spec) volume.spec.volumeMode ??= 'Filesystem';
  volume.status ??= { phase: volume.spec?.claimRef ? 'Bound' : 'Available' };
}

/** Fills in, in place, what the API server, the kubelet and the binder would have. `all` is keyed by identity. */
export function complete(object: RawObject, all: ReadonlyMap<string, RawObject>): void {
  const { metadata } = object;
  for (const [index, written] of (metadata.ownerReferences ?? []).entries()) {
    const owner = { ...written };
    const saved = all.get(identityOf({ ...owner, namespace: metadata.namespace }));
    if (saved && (isHandWritten(saved) || !owner.uid)) owner.uid = saved.metadata.uid ?? '';
    owner.uid ||= madeUpUid(owner.kind, metadata.namespace, owner.name);
    if (isHandWritten(object) && metadata.ownerReferences?.length === 1) owner.controller ??= true;
    // Packed objects share their lists of owners.
    if (!same(owner, written)) metadata.ownerReferences = metadata.ownerReferences?.with(index, owner);
  }
  if (!isHandWritten(object)) return;
  switch (typeKey(object)) {
    case 'Pod':
      completePod(object as RawPod, all);
      break;
    case 'Node':
      completeNode(object);
      break;
    case 'PersistentVolumeClaim':
      completeClaim(object, all);
      break;
    case 'PersistentVolume':
      completeVolume(object);
      break;
    case 'Namespace':
      metadata.labels = { ...metadata.labels, 'kubernetes.io/metadata.name': metadata.name };
  }
}
