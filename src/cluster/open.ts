import { connect } from './api/client.js';
import type { Cluster, ClusterLog } from './cluster.js';
import type { ConnectOptions } from './kubeconfig/kubeconfig.js';
import type { Source } from './saved/source.js';
import { DEFAULT_TIMING, type WatchTiming } from './watch/reflector.js';
import { WatchedCluster } from './watch/watched-cluster.js';

export interface WatchOptions extends ConnectOptions {
  readonly name: string;
  readonly log?: ClusterLog;
  readonly timing?: Partial<WatchTiming>;
}

/** Throws an `InputError` if there is no usable kubeconfig. Nothing is dialled until `start`. */
export function watchCluster({ name, log, timing, ...connection }: WatchOptions): Cluster {
  return new WatchedCluster(name, connect(connection), { ...DEFAULT_TIMING, ...timing }, log);
}

/** A read-only cluster that never changes. */
export function clusterFromSource(name: string, { snapshot, lookup }: Source): Cluster {
  const since = Date.now();
  return {
    name,
    lookup,
    api: undefined,
    start: async () => undefined,
    stop: async () => undefined,
    health: () => ({ ready: true, stale: false, since, heardAt: Date.now(), reason: undefined }),
    pin: () => ({ snapshot, release: () => undefined }),
    onChange: () => () => undefined,
  };
}

/** Rejects with an `InputError` if the files cannot be read as a cluster. */
export async function savedCluster(name: string, paths: readonly string[]): Promise<Cluster> {
  const { readSavedCluster } = await import('./saved/files.js');
  return clusterFromSource(name, await readSavedCluster(paths));
}
