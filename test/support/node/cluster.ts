import { afterAll, beforeAll } from 'vitest';
import { CONTROLLERS, type ControlPlane, startControlPlane } from '../control-plane.js';
import { type NodeOptions, type RealNode, startNode } from './node.js';
import { startRegistry } from './registry.js';
import { startServices } from './services.js';

export type RealCluster = Awaited<ReturnType<typeof startRealCluster>>;

/** A control plane with these real nodes, a registry and Services. */
export async function startRealCluster(wanted: Record<string, NodeOptions>) {
  const plane: ControlPlane = await startControlPlane({
    controllers: [...CONTROLLERS, 'root-ca-cert-publisher', 'attachdetach'],
    apiserverFlags: ['--kubelet-preferred-address-types=InternalIP'],
    controllerFlags: ['--node-monitor-grace-period=50s'],
  });
  const registry = await startRegistry(plane.tls);
  const services = startServices(plane);
  const started = await Promise.all(Object.entries(wanted).map(([name, options]) => startNode(plane, name, options)));
  return {
    plane,
    admin: plane.admin,
    registry,
    nodes: Object.fromEntries(started.map((node) => [node.name, node])) as Record<string, RealNode>,
    async stop() {
      await Promise.all(started.map((node) => node.stop()));
      services.stop();
      registry.stop();
      await plane.stop();
    },
  };
}

/** The same for a whole file of tests. */
export function useRealCluster(nodes: Record<string, NodeOptions>): RealCluster {
  const cluster = {} as RealCluster;
  beforeAll(async () => void Object.assign(cluster, await startRealCluster(nodes)));
  afterAll(() => cluster.stop?.());
  return cluster;
}
