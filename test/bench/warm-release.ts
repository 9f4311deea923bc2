import { monitorEventLoopDelay } from 'node:perf_hooks';
import { watchCluster } from '../../src/cluster/open.js';
import { forecast } from '../../src/engine/index.js';
import { yieldIfBusy } from '../../src/util/yield.js';
import { range } from './probes.js';
import { appName, benchDeployment, namespaceOfApp, REPLICAS, SHAPES, shapeOf } from './shapes.js';

/* Runs as a process of its own. Prints, as JSON, how long the forecast of a new image for 50 workloads takes. */

const WORKLOADS = 50;

const [kubeconfig, nodes] = [process.argv[2], Number(process.argv[3])];
const apps = range(2 * WORKLOADS, (app) => app).filter((app) => shapeOf(app) !== 'volume');
const release = apps.slice(0, WORKLOADS).map((app) => {
  const manifest = benchDeployment(
    namespaceOfApp(app, nodes),
    appName(app),
    REPLICAS,
    SHAPES[shapeOf(app)](appName(app)),
  );
  manifest.spec.template.spec.containers[0].image += '-next';
  return JSON.parse(JSON.stringify(manifest));
});
const cluster = watchCluster({ name: 'bench', kubeconfig });
await cluster.start();

const delay = monitorEventLoopDelay({ resolution: 1 });
delay.enable();
const start = performance.now();
const sources = { snapshot: cluster.pin().snapshot, lookup: cluster.lookup, now: Date.now(), giveWay: yieldIfBusy };
const { workloads } = await forecast({ release }, sources);
const took = performance.now() - start;
if (!workloads.some(({ verdict }) => verdict === 'fits')) throw new Error('Nothing of the release fits.');
await cluster.stop();
console.log(JSON.stringify({ took, longestStep: delay.max / 1e6 }));
