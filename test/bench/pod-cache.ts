import { limitHeapGrowth } from '../../commands/cli/heap.js';

/* Runs as a process of its own. Fills a cache of pods, ours or client-node's informer, and prints what that cost. */

async function ours(kubeconfig) {
  const { watchCluster } = await import('../../src/cluster/open.js');
  return () => watchCluster({ name: 'bench', kubeconfig }).start();
}

async function informer(kubeconfig) {
  const { CoreV1Api, KubeConfig, makeInformer } = await import('@kubernetes/client-node');
  const config = new KubeConfig();
  config.loadFromFile(kubeconfig);
  const list = () => config.makeApiClient(CoreV1Api).listPodForAllNamespaces();
  return () => makeInformer(config, '/api/v1/pods', list).start();
}

limitHeapGrowth();
const fill = await { ours, informer }[process.argv[2]](process.argv[3]);
const [cpuBefore, residentBefore] = [process.cpuUsage(), process.memoryUsage.rss()];
await fill();
const { user, system } = process.cpuUsage(cpuBefore);
const addedMiB = (process.resourceUsage().maxRSS * 1024 - residentBefore) / 2 ** 20;
console.log(JSON.stringify({ cpu: (user + system) / 1000, addedMiB }));
process.exit();
