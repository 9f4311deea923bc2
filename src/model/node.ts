import { interner, NONE } from './intern.js';
import { type Labels, labelOf, NO_LABELS } from './labels.js';
import { type RawNode, type Taint, timeOf } from './raw.js';
import { type Resources, resourcesOf } from './requests.js';
import { purposeOf } from './taints.js';

export const HOSTNAME_LABEL = 'kubernetes.io/hostname';
export const ZONE_LABEL = 'topology.kubernetes.io/zone';

export interface NodeCondition {
  readonly type: string;
  readonly status: string;
  readonly reason: string | undefined;
  readonly message: string | undefined;
  readonly since: number | undefined;
}

export interface Node {
  readonly name: string;
  readonly uid: string;
  readonly labels: Labels;
  /** Only the short ones, which mark a state; the long ones hold configuration. */
  readonly annotations: Labels;
  readonly taints: readonly Taint[];
  readonly cordoned: boolean;
  readonly allocatable: Resources;
  /** The newer kubelet features that it supports. */
  readonly declaredFeatures: readonly string[];
  readonly ready: boolean;
  /** When it last became Ready; undefined while it is not. */
  readonly readySince?: number;
  /** The conditions that are not in their healthy state. */
  readonly troubles: readonly NodeCondition[];
  readonly createdAt: number;
  readonly terminating: boolean;
}

const MAX_ANNOTATION_LENGTH = 200;
const POOL_LABELS = [
  'karpenter.sh/nodepool',
  'karpenter.sh/provisioner-name',
  'cloud.google.com/gke-nodepool',
  'eks.amazonaws.com/nodegroup',
  'alpha.eksctl.io/nodegroup-name',
  'kubernetes.azure.com/agentpool',
  'agentpool',
  'kops.k8s.io/instancegroup',
  'doks.digitalocean.com/node-pool',
  'pool',
];

const shareTaints = interner<readonly Taint[]>(JSON.stringify);
const shareFeatures = interner<readonly string[]>(String);
const shareAllocatable = interner<Resources>((resources) => Object.entries(resources).join());

export function slimNode({ metadata, spec, status }: RawNode): Node {
  const conditions = status?.conditions ?? [];
  const troubles = conditions
    .filter(({ type, status }) => (type === 'Ready' ? status !== 'True' : status === 'True'))
    .map(({ type, status, reason, message, lastTransitionTime }) => ({
      type,
      status,
      reason,
      message,
      since: timeOf(lastTransitionTime),
    }));
  const ready = conditions.find(({ type, status }) => type === 'Ready' && status === 'True');
  const annotations = Object.entries(metadata.annotations ?? {});
  return {
    name: metadata.name,
    uid: metadata.uid ?? '',
    labels: metadata.labels ?? NO_LABELS,
    annotations: Object.fromEntries(annotations.filter(([, value]) => value.length <= MAX_ANNOTATION_LENGTH)),
    taints: spec?.taints?.length ? shareTaints(spec.taints) : NONE,
    cordoned: spec?.unschedulable === true,
    allocatable: shareAllocatable(resourcesOf(status?.allocatable ?? status?.capacity)),
    declaredFeatures: status?.declaredFeatures ? shareFeatures(status.declaredFeatures) : NONE,
    ready: ready !== undefined,
    readySince: timeOf(ready?.lastTransitionTime),
    troubles: troubles.length > 0 ? troubles : NONE,
    createdAt: timeOf(metadata.creationTimestamp) ?? 0,
    terminating: Boolean(metadata.deletionTimestamp),
  };
}

/** The node pool or group, by the labels that the common providers set. */
export function poolOf(node: Node): string | undefined {
  for (const key of POOL_LABELS) {
    const pool = labelOf(node.labels, key);
    if (pool) return pool;
  }
  return undefined;
}

const PROVIDER_LABEL =
  /(^|\.)(kubernetes\.io|k8s\.io|k8s\.aws|amazonaws\.com|google\.com|gke\.io|azure\.com|nvidia\.com|karpenter\.(sh|k8s\.\w+))\/|^agentpool$/;

/** Whether the kubelet, the cloud or an add-on sets the label, from what the machine is. */
export function isProviderLabel(key: string): boolean {
  return PROVIDER_LABEL.test(key) && !key.startsWith('node-role.');
}

/** Its size is a constant, or that of the one pod that it was made for. */
export function isServerless({ labels, taints }: Node): boolean {
  return labelOf(labels, 'type') === 'virtual-kubelet' || taints.some((taint) => purposeOf(taint) === 'serverless');
}

const SPOT_LABEL = /capacity-?type$|lifecycle$|scalesetpriority$|gke-(spot|preemptible|provisioning)$/i;

export function isSpot({ labels }: Node): boolean {
  return Object.entries(labels).some(
    ([key, value]) => SPOT_LABEL.test(key) && /^(spot|preemptible|true)$/i.test(value),
  );
}
