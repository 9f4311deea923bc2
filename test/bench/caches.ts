import { startControlPlane } from '../support/control-plane.js';
import { populate } from './populate.js';
import { runAlone } from './probes.js';
import { mib, table, time, whole } from './report.js';
import { PODS_PER_NODE } from './shapes.js';

const CACHES = { informer: "client-node's informer, pods only", ours: 'Our cache, with every other kind too' };

/** The table of docs/architecture.md. */
export async function compareCaches(nodes) {
  const plane = await startControlPlane({ scheduler: false, controllers: false });
  try {
    await populate(plane, nodes);
    const rows = [];
    for (const [cache, label] of Object.entries(CACHES)) {
      const { cpu, addedMiB } = await runAlone('pod-cache.ts', cache, plane.kubeconfig);
      rows.push([label, time(cpu), mib(addedMiB)]);
    }
    return table([`Filling a cache of ${whole(nodes * PODS_PER_NODE)} pods`, 'CPU', 'Added peak memory'], rows);
  } finally {
    await plane.stop();
  }
}
