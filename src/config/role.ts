import type { Settings } from './load.js';
import type { ClusterConfig } from './schema/clusters.js';

/** The clusters that this process is a worker for. */
export function clustersServed({ env, config }: Settings): ClusterConfig[] {
  if (env.WHY_PENDING_ROLE === 'gateway') return [];
  return config.clusters.filter(({ name }) => env.WHY_PENDING_CLUSTERS?.includes(name) ?? true);
}
