import { interner, memoizeRecent, NONE } from './intern.js';
import { type Labels, NO_LABELS } from './labels.js';
import { type PodRules, podRulesOf } from './pod-rules.js';
import type { ContainerStatus } from './raw.js';
import { type Container, isSidecar, type PodAffinityTerm, type PodVolume, type RawPod, timeOf } from './raw.js';
import { controllerOf, namespaceOf, type Owner } from './reference.js';
import { heldBy, type Resources, requestsOf } from './requests.js';

export interface HostPort {
  readonly port: number;
  readonly protocol: string;
  readonly ip: string;
  /** Schedulers before 1.34 overlook a sidecar's ports. */
  readonly sidecar: boolean;
}

export interface PodClaim {
  readonly name: string;
  /** Created for this pod from a generic ephemeral volume. */
  readonly ephemeral: boolean;
}

/** The parts of a pod that affect where other pods can go. Replicas share one. */
export interface Footprint {
  readonly requests: Resources;
  readonly priority: number;
  readonly hostPorts: readonly HostPort[];
  readonly antiAffinity: readonly PodAffinityTerm[];
  /** Volumes that name a disk directly, without a claim. */
  readonly disks: readonly PodVolume[];
}

/** The record kept of every pod. The whole object is read only for the pods that a diagnosis is about. */
export interface Pod {
  readonly namespace: string;
  readonly name: string;
  readonly uid: string;
  readonly labels: Labels;
  readonly owner: Owner | undefined;
  readonly createdAt: number;
  readonly terminating: boolean;
  readonly nodeName: string | undefined;
  readonly nominatedNodeName: string | undefined;
  readonly phase: string;
  readonly ready: boolean;
  /** The reason on a false PodScheduled condition, or else of the first waiting container. */
  readonly waitingReason: string | undefined;
  readonly claims: readonly PodClaim[];
  readonly footprint: Footprint;
  /** Lets a forecast move thousands of workloads without reading a pod of each. */
  readonly rules: PodRules | undefined;
}

const stringInterner = () => interner<string>((text) => text);

const DISK_SOURCES = [
  'gcePersistentDisk',
  'awsElasticBlockStore',
  'azureDisk',
  'azureFile',
  'cinder',
  'vsphereVolume',
  'portworxVolume',
  'rbd',
  'iscsi',
] as const;

const [shareNamespace, sharePhase] = [stringInterner(), stringInterner()];
/** It holds the name of every node of the largest cluster. */
const shareNodeName = memoizeRecent((name) => name, 8192);
const shareLabels = interner<Labels>(JSON.stringify);
const shareOwner = interner<Owner>((owner) => `${owner.uid}/${owner.kind}/${owner.name}`);
const shareFootprint = interner<Footprint>((footprint) =>
  JSON.stringify(footprint, (_, value) => (typeof value === 'bigint' ? String(value) : value)),
);

const creationTimeOf = memoizeRecent((timestamp) => timeOf(timestamp) ?? 0);
const orNone = <T>(items: readonly T[] | undefined): readonly T[] => (items?.length ? items : NONE);

export function hostPortsOf(pod: RawPod): HostPort[] {
  const hostPorts: HostPort[] = [];
  const add = ({ ports }: Container, sidecar: boolean) => {
    for (const { hostPort: port, protocol, hostIP } of ports ?? NONE) {
      if (port) hostPorts.push({ port, protocol: protocol || 'TCP', ip: hostIP || '0.0.0.0', sidecar });
    }
  };
  for (const container of pod.spec.initContainers ?? NONE) if (isSidecar(container)) add(container, true);
  for (const container of pod.spec.containers) add(container, false);
  return hostPorts;
}

export function claimsOf(pod: RawPod): PodClaim[] {
  const claims: PodClaim[] = [];
  for (const { name, persistentVolumeClaim, ephemeral } of pod.spec.volumes ?? NONE) {
    if (persistentVolumeClaim) claims.push({ name: persistentVolumeClaim.claimName, ephemeral: false });
    else if (ephemeral) claims.push({ name: `${pod.metadata.name}-${name}`, ephemeral: true });
  }
  return claims;
}

export function footprintOf(pod: RawPod, requests = pod.spec.nodeName ? heldBy(pod) : requestsOf(pod)): Footprint {
  const { spec } = pod;
  return {
    requests,
    priority: spec.priority ?? 0,
    hostPorts: orNone(hostPortsOf(pod)),
    antiAffinity: orNone(spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution),
    disks: orNone(spec.volumes?.filter((volume) => DISK_SOURCES.some((source) => volume[source]))),
  };
}

export function conditionOf(pod: RawPod, type: string) {
  return pod.status?.conditions?.find((condition) => condition.type === type);
}

const reasonToWait = ({ state }: ContainerStatus) => state?.waiting?.reason;

function waitingReasonOf(pod: RawPod): string | undefined {
  if (!pod.spec.nodeName) return conditionOf(pod, 'PodScheduled')?.reason;
  const { initContainerStatuses, containerStatuses } = pod.status ?? {};
  return (initContainerStatuses?.find(reasonToWait) ?? containerStatuses?.find(reasonToWait))?.state?.waiting?.reason;
}

export function slimPod(pod: RawPod): Pod {
  return podRecord(pod, shareFootprint(footprintOf(pod)), podRulesOf(pod.spec));
}

export function podRecord(pod: RawPod, footprint: Footprint, rules: Pod['rules']): Pod {
  const { metadata, spec, status } = pod;
  const owner = controllerOf(pod);
  return {
    namespace: shareNamespace(namespaceOf(pod)),
    name: metadata.name,
    uid: metadata.uid ?? '',
    labels: metadata.labels ? shareLabels(metadata.labels) : NO_LABELS,
    owner: owner && shareOwner(owner),
    createdAt: creationTimeOf(metadata.creationTimestamp ?? ''),
    terminating: Boolean(metadata.deletionTimestamp),
    nodeName: spec.nodeName ? shareNodeName(spec.nodeName) : undefined,
    nominatedNodeName: status?.nominatedNodeName || undefined,
    phase: sharePhase(status?.phase ?? 'Pending'),
    ready: conditionOf(pod, 'Ready')?.status === 'True',
    waitingReason: waitingReasonOf(pod),
    claims: orNone(claimsOf(pod)),
    footprint,
    rules,
  };
}

/** The scheduler does not see finished pods; terminating ones still hold what they had. */
export function isFinished(pod: Pod): boolean {
  return pod.phase === 'Succeeded' || pod.phase === 'Failed';
}

export function isPending(pod: Pod): boolean {
  return pod.phase === 'Pending' && !pod.terminating;
}

/** Counts towards its controller's replicas. */
export function isActive(pod: Pod): boolean {
  return !isFinished(pod) && !pod.terminating;
}
