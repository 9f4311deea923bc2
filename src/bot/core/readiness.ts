import type { Cluster } from '../../cluster/cluster.js';
import type { Records } from '../../state/records.js';

/**
 * What keeps a process from being ready. It waits for every first list that is going well, so that a rollout does not
 * stop the old replica too soon; but one cluster that cannot be read holds up no other.
 */
export async function obstaclesToWork(records: Records, clusters: readonly Cluster[]): Promise<string[]> {
  const unready = clusters
    .map((cluster) => ({ name: cluster.name, ...cluster.health() }))
    .filter(({ ready }) => !ready);
  const blocking = unready.length === clusters.length ? unready : unready.filter(({ reason }) => !reason);
  const store = await records.checkWritable().then(
    () => [],
    (error: Error) => [error.message],
  );
  return [
    ...store,
    ...blocking.map(({ name, reason }) => `Cluster ${name}: ${reason ?? 'the first list is under way.'}`),
  ];
}
