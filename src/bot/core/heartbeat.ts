import { z } from 'zod';
import { clustersServed } from '../../config/role.js';
import { defineCollection } from '../../state/collection.js';
import { withSnapshot } from './diagnose.js';
import type { Services, WorkerServices } from './services.js';

export const HEARTBEAT_EVERY_MS = 3000;
const SILENT_AFTER_MS = 4 * HEARTBEAT_EVERY_MS;

const Heartbeat = z.object({
  at: z.number(),
  ready: z.boolean(),
  stale: z.boolean(),
  since: z.number(),
  reason: z.string().optional(),
  nodes: z.number(),
  pendingPods: z.number(),
});
type Heartbeat = z.output<typeof Heartbeat>;

const HEARTBEATS = defineCollection({ name: 'heartbeats', version: 1, schema: Heartbeat, ttlMs: 7 * 86_400_000 });

export interface ClusterStatus {
  readonly name: string;
  /** `blind`: a worker runs, but cannot read the cluster. `silent`: no worker has been heard from lately. */
  readonly state: 'watching' | 'starting' | 'blind' | 'silent';
  /** Since when; undefined for a cluster that no worker has ever reported on. */
  readonly since: number | undefined;
  /** Why it is blind, as a sentence. */
  readonly reason?: string;
  /** Of all namespaces, as last reported. */
  readonly nodes: number;
  readonly pendingPods: number;
}

/** Records the cluster's health. While one replica can read the cluster, another's failure is not recorded. */
export async function beat(services: WorkerServices): Promise<void> {
  const { cluster, records, clock } = services;
  const { ready, stale, since, reason } = cluster.health();
  const counts = await withSnapshot(services, ({ nodes, pendingPods }) => ({
    nodes: nodes.length,
    pendingPods: pendingPods.length,
  }));
  const at = clock.now();
  await records.of(HEARTBEATS).update(cluster.name, (last): Heartbeat => {
    if (stale && last && !last.stale && at - last.at < 1.5 * HEARTBEAT_EVERY_MS) return last;
    // `since` is kept across a restart of the worker.
    return { at, ready, stale, since: last?.stale === stale ? last.since : since, reason, ...counts };
  });
}

export async function clusterStatus(services: Services, name: string): Promise<ClusterStatus> {
  const { records, clock } = services;
  // Where this very process is the worker, its next beat is on the way.
  const unheard = clustersServed(services).some((served) => served.name === name) ? 'starting' : 'silent';
  const last = await records.of(HEARTBEATS).get(name);
  if (!last) return { name, state: unheard, since: undefined, nodes: 0, pendingPods: 0 };
  const { at, ready, stale, since, reason, nodes, pendingPods } = last;
  if (clock.now() - at > SILENT_AFTER_MS) return { name, state: unheard, since: at, nodes, pendingPods };
  const trouble = ready || reason ? 'blind' : 'starting';
  return { name, state: stale ? trouble : 'watching', since, reason, nodes, pendingPods };
}
