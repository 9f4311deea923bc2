import type { Snapshot } from '../../../model/snapshot.js';

/** Served from a provider's control plane, where no workload shows them. */
export const isHostedScheduler = (name: string) => /^gke\.io\/|^fargate-scheduler$|^aks-system$/.test(name);

/** AKS runs its users' own scheduler profiles, under any name. */
export function mayHostSchedulers({ nodes }: Snapshot): boolean {
  return nodes.some(({ labels }) => Object.keys(labels).some((key) => key.startsWith('kubernetes.azure.com/')));
}
