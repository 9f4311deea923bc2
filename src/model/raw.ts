import type * as k8s from '@kubernetes/client-node';

/** An API object as it is on the wire: the client's types, with timestamps as strings and real field names. */
export type Raw<T> = T extends Date
  ? string
  : T extends (infer Item)[]
    ? Raw<Item>[]
    : T extends object
      ? { [Key in keyof T as Key extends '_default' ? 'default' : Key extends '_int' ? 'int' : Key]: Raw<T[Key]> }
      : T;

export type Metadata = Raw<k8s.V1ObjectMeta> & { name: string };

export interface RawObject {
  apiVersion: string;
  kind: string;
  metadata: Metadata;
}

/** A stored object, which always has a type and a name. */
export type Stored<T> = Omit<Raw<T>, keyof RawObject> & RawObject;

export type PodSpec = Raw<k8s.V1PodSpec>;
/** Here and below, the fields that are spelt out are newer than the client's types. */
export type RawPod = Stored<k8s.V1Pod> & {
  spec: PodSpec;
  status?: Pick<ContainerStatus, 'resources' | 'allocatedResources'>;
};
export type PodTemplate = Raw<k8s.V1PodTemplateSpec> & { spec: PodSpec };
export type Container = Raw<k8s.V1Container>;
export type ContainerStatus = Raw<k8s.V1ContainerStatus>;
export type PodVolume = Raw<k8s.V1Volume>;
export type PodAffinityTerm = Raw<k8s.V1PodAffinityTerm>;
export type SpreadConstraint = Raw<k8s.V1TopologySpreadConstraint>;
export type LabelSelector = Raw<k8s.V1LabelSelector>;
export type NodeSelector = Raw<k8s.V1NodeSelector>;
export type NodeSelectorTerm = Raw<k8s.V1NodeSelectorTerm>;
export type Taint = Raw<k8s.V1Taint>;
export type Toleration = Raw<k8s.V1Toleration>;

export type RawNode = Stored<k8s.V1Node> & { status?: { declaredFeatures?: string[] } };
export type RawDeployment = Stored<k8s.V1Deployment>;
export type RawReplicaSet = Stored<k8s.V1ReplicaSet>;
export type RawStatefulSet = Stored<k8s.V1StatefulSet>;
export type RawDaemonSet = Stored<k8s.V1DaemonSet>;
export type RawJob = Stored<k8s.V1Job>;
export type RawCronJob = Stored<k8s.V1CronJob>;

export type Claim = Stored<k8s.V1PersistentVolumeClaim>;
export type Volume = Stored<k8s.V1PersistentVolume>;
export type StorageClass = Stored<k8s.V1StorageClass>;
export type CsiNode = Stored<k8s.V1CSINode>;
export type CsiDriver = Stored<k8s.V1CSIDriver> & { spec: { preventPodSchedulingIfMissing?: boolean } };
export type StorageCapacity = Stored<k8s.V1CSIStorageCapacity>;
export type VolumeAttachment = Stored<k8s.V1VolumeAttachment>;
export type PriorityClass = Stored<k8s.V1PriorityClass>;
export type ResourceClaim = Stored<k8s.ResourceV1ResourceClaim>;
export type ResourceClaimTemplate = Stored<k8s.V1ResourceClaimTemplate>;
export type ResourceSlice = Stored<k8s.V1ResourceSlice>;
export type DeviceClass = Stored<k8s.V1DeviceClass>;
export type DeviceTaintRule = Stored<k8s.V1alpha3DeviceTaintRule>;

export type ConfigMap = Stored<k8s.V1ConfigMap>;
export type LimitRange = Stored<k8s.V1LimitRange>;
export type ResourceQuota = Stored<k8s.V1ResourceQuota>;
export type DisruptionBudget = Stored<k8s.V1PodDisruptionBudget>;

/** Milliseconds since the epoch; undefined where the API gave no time. */
export function timeOf(timestamp: string | null | undefined): number | undefined {
  const time = timestamp ? Date.parse(timestamp) : Number.NaN;
  return Number.isNaN(time) ? undefined : time;
}

export function containersOf(spec: PodSpec): Container[] {
  return [...(spec.initContainers ?? []), ...spec.containers];
}

export function isSidecar(initContainer: Container): boolean {
  return initContainer.restartPolicy === 'Always';
}

/** When the object was last written, as far as its managedFields show; else when it was created. */
export function lastWriteTo({ metadata }: Pick<RawObject, 'metadata'>): number {
  const times = [metadata.creationTimestamp, ...(metadata.managedFields ?? []).map(({ time }) => time)];
  return Math.max(...times.map((time) => timeOf(time) ?? 0));
}
