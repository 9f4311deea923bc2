/** Label and taint keys that were retired, with their successors. */
const SUCCESSORS = new Map([
  ['node-role.kubernetes.io/master', 'node-role.kubernetes.io/control-plane'],
  ['beta.kubernetes.io/os', 'kubernetes.io/os'],
  ['beta.kubernetes.io/arch', 'kubernetes.io/arch'],
  ['beta.kubernetes.io/instance-type', 'node.kubernetes.io/instance-type'],
  ['failure-domain.beta.kubernetes.io/zone', 'topology.kubernetes.io/zone'],
  ['failure-domain.beta.kubernetes.io/region', 'topology.kubernetes.io/region'],
  ['karpenter.sh/provisioner-name', 'karpenter.sh/nodepool'],
]);

export function successorOf(key: string): string | undefined {
  return SUCCESSORS.get(key);
}
