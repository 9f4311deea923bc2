import { requiredTermsOf } from '../../model/node-affinity.js';
import type { PodSpec } from '../../model/raw.js';
import { purposeOf } from '../../model/taints.js';

const CONTROL_PLANE_ROLE = /^node-role\.kubernetes\.io\/(control-?plane|master|etcd)$/;

/** Whether the author asked for control-plane nodes: by selecting them, or by tolerating one of their taints. */
function wantsControlPlane(spec: PodSpec): boolean {
  const required = (requiredTermsOf(spec) ?? [])
    .flatMap((term) => term.matchExpressions ?? [])
    .filter(({ operator }) => operator === 'In' || operator === 'Exists');
  const keys = [
    ...Object.keys(spec.nodeSelector ?? {}),
    ...[...required, ...(spec.tolerations ?? [])].map(({ key }) => key),
  ];
  return keys.some((key) => CONTROL_PLANE_ROLE.test(key ?? ''));
}

/** Whether a fix may add a toleration for the taint. Some nodes are kept only for pods that are evidently meant for them. */
export function mayTolerate(taint: { key?: string }, spec: PodSpec, namespace: string): boolean {
  const purpose = purposeOf(taint);
  if (purpose === 'control-plane') return wantsControlPlane(spec);
  const isAddOn = namespace.endsWith('-system') || Boolean(spec.priorityClassName?.startsWith('system-'));
  const triesTo = spec.tolerations?.some(({ key }) => key === taint.key) ?? false;
  return purpose === 'system-pool' ? isAddOn || triesTo || wantsControlPlane(spec) : purpose === 'dedicated';
}
