import type { Taint, Toleration } from './raw.js';

export const CORDON_TAINT: Taint = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };

export function tolerates(toleration: Toleration, taint: Taint): boolean {
  if (toleration.effect && toleration.effect !== taint.effect) return false;
  if (toleration.key && toleration.key !== taint.key) return false;
  if (toleration.operator === 'Exists') return true;
  return (toleration.operator || 'Equal') === 'Equal' && (toleration.value ?? '') === (taint.value ?? '');
}

/** The taints that keep a pod with these tolerations off a node. PreferNoSchedule only lowers a node's score. */
export function untolerated<T extends Taint>(taints: readonly T[], tolerations: readonly Toleration[] = []): T[] {
  return taints.filter(
    (taint) => taint.effect !== 'PreferNoSchedule' && !tolerations.some((toleration) => tolerates(toleration, taint)),
  );
}

/** As `kubectl taint` writes it. */
export function formatTaint({ key, value, effect }: Toleration): string {
  return `${key ?? ''}${value ? `=${value}` : ''}${effect ? `:${effect}` : ''}`;
}

/** The toleration for this one taint and no other. */
export function exactToleration({ key, value, effect }: Taint): Toleration {
  return { key, operator: 'Equal', ...(value ? { value } : {}), effect };
}

/** Why a node has a taint. It either reserves the node, or marks a state that will pass. */
export type TaintPurpose = 'cordon' | 'unready' | 'pressure' | 'starting' | 'leaving' | (typeof RESERVING)[number];

/** A `serverless` node is no machine: it stands for one pod's sandbox, or for a container service. */
const RESERVING = ['control-plane', 'system-pool', 'serverless', 'dedicated'] as const;

const PURPOSES: [TaintPurpose, RegExp][] = [
  ['cordon', /^node\.kubernetes\.io\/unschedulable$/],
  ['pressure', /^node\.kubernetes\.io\/\w+-pressure$/],
  ['starting', /^node\.cloudprovider\.kubernetes\.io\/uninitialized$|\/unregistered$|^readiness\.k8s\.io\//],
  ['leaving', /^node\.kubernetes\.io\/out-of-service$|^node\.cloudprovider\.kubernetes\.io\/shutdown$/],
  ['unready', /^node\.kubernetes\.io\//],
  ['starting', /not-?ready|uninitiali[sz]ed|startup|^(ignore|status)-taint\./i],
  ['leaving', /ToBeDeleted|DeletionCandidate|disrupt|terminat|drain|shutdown|reboot|upgrad|maintenance|decommission/i],
  ['leaving', /^node\.cluster\.x-k8s\.io\/outdated-revision$|interrupt|spot-itn|rebalance|evict|^kured/i],
  ['control-plane', /^node-role\.kubernetes\.io\/(control-?plane|master|etcd)$/],
  ['system-pool', /^CriticalAddonsOnly$/],
  ['serverless', /^virtual-kubelet\.io\/provider$|^eks\.amazonaws\.com\/compute-type$/],
];

export function purposeOf(taint: { key?: string }): TaintPurpose {
  return PURPOSES.find(([, pattern]) => pattern.test(taint.key ?? ''))?.[0] ?? 'dedicated';
}

/** Whether the taint reserves the node for other pods, as opposed to marking a state that will pass. */
export function reservesNode(taint: Taint): boolean {
  return (RESERVING as readonly TaintPurpose[]).includes(purposeOf(taint));
}

/** What the DaemonSet controller adds to each of its pods. */
export function daemonTolerations(hostNetwork: boolean | undefined): Toleration[] {
  const noSchedule = ['disk-pressure', 'memory-pressure', 'pid-pressure', 'unschedulable'];
  if (hostNetwork) noSchedule.push('network-unavailable');
  const tolerate = (effect: string) => (name: string) => ({
    key: `node.kubernetes.io/${name}`,
    operator: 'Exists',
    effect,
  });
  return [...['not-ready', 'unreachable'].map(tolerate('NoExecute')), ...noSchedule.map(tolerate('NoSchedule'))];
}
