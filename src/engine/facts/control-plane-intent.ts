import { requiredTermsOf } from '../../model/node-affinity.js';
import type { PodSpec } from '../../model/raw.js';

const CONTROL_PLANE_ROLE = /^node-role\.kubernetes\.io\/(control-?plane|master|etcd)$/;

/** Whether the author asked for control-plane nodes: by selecting them, or by tolerating one of their taints. */
export function wantsControlPlane(spec: PodSpec): boolean {
  const required = (requiredTermsOf(spec) ?? [])
    .flatMap((term) => term.matchExpressions ?? [])
    .filter(({ operator }) => operator === 'In' || operator === 'Exists');
  const keys = [
    ...Object.keys(spec.nodeSelector ?? {}),
    ...[...required, ...(spec.tolerations ?? [])].map(({ key }) => key),
  ];
  return keys.some((key) => CONTROL_PLANE_ROLE.test(key ?? ''));
}
