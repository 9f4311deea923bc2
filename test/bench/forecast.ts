import { sourceFromObjects } from '../../src/cluster/saved/source.js';
import { forecast } from '../../src/engine/index.js';
import { yieldIfBusy } from '../../src/util/yield.js';
import { object, revision, ZONE } from '../support/objects.js';
import {
  APPS_PER_NAMESPACE,
  appName,
  benchDeployment,
  benchNode,
  boundVolume,
  claiming,
  namespaceName,
  nodeName,
  PODS_PER_NODE,
  REPLICAS,
  SHAPES,
  shapeOf,
  ZONES,
} from './shapes.js';

const RELEASED_WORKLOADS = 50;

const manifestOf = (app) =>
  benchDeployment(
    namespaceName(Math.floor(app / APPS_PER_NAMESPACE)),
    appName(app),
    REPLICAS,
    SHAPES[shapeOf(app)](appName(app)),
  );

/** The benchmark's cluster, in memory. A workload's replicas are on consecutive nodes, and so in all zones. */
function clusterOf(size) {
  const nodes = Array.from({ length: size }, (_, index) => benchNode(index));
  const usable = nodes.flatMap(({ spec }, index) => (spec.taints.length > 0 ? [] : [index]));
  const objects = [...nodes];
  for (let app = 0; app < (size * PODS_PER_NODE) / REPLICAS; app++) {
    const parent = manifestOf(app);
    const { namespace } = parent.metadata;
    const [replicaSet, model] = revision(parent, 1, [nodeName(0)], {
      replicas: REPLICAS,
      status: { replicas: REPLICAS },
    });
    objects.push(object('v1', 'Namespace', namespace), parent, replicaSet);
    for (let replica = 0; replica < REPLICAS; replica++) {
      const [node, name] = [
        usable[(app * REPLICAS + replica) % usable.length],
        `${replicaSet.metadata.name}-${replica}`,
      ];
      const hasVolume = shapeOf(app) === 'volume';
      const spec = { ...model.spec, nodeName: nodeName(node), ...(hasVolume && claiming(name)) };
      objects.push({ ...model, metadata: { ...model.metadata, name, uid: name }, spec });
      if (hasVolume) objects.push(...boundVolume(namespace, name, ZONES[node % ZONES.length]));
    }
  }
  return sourceFromObjects(objects, { version: 'v1.34.3' });
}

/** CPU time, so that other work on the machine does not count; and the most of it between two chances to ack. */
async function measure(change, source) {
  const cpu = () => Object.values(process.cpuUsage()).reduce((sum, part) => sum + part) / 1000;
  const start = cpu();
  let [last, longest, calls] = [start, 0, 0];
  const giveWay = () => {
    const pause = yieldIfBusy();
    if (pause || calls++ % 256 === 0) {
      const now = cpu();
      [longest, last] = [Math.max(longest, now - last), now];
    }
    return pause;
  };
  const { workloads } = await forecast(change, { ...source, now: Date.now(), giveWay });
  const stuck = workloads.filter(({ verdict }) => verdict !== 'fits').length;
  return { ms: cpu() - start, longest, workloads: workloads.length, stuck };
}

/** Times a release and the loss of a zone. The API server's part, a read of one pod for each workload, is left out. */
export async function forecastReport(size) {
  const source = clusterOf(size);
  const release = Array.from({ length: RELEASED_WORKLOADS + 3 }, (_, app) => app)
    .filter((app) => shapeOf(app) !== 'volume')
    .map(manifestOf);
  for (const { spec } of release) spec.template.spec.containers[0].image += '-next';
  const cases = { 'A release': { release }, "A zone's loss": { lose: [`${ZONE}=${ZONES[0]}`] } };
  const rows = [];
  for (const [name, change] of Object.entries(cases)) {
    const { ms, longest, workloads, stuck } = await measure(change, source);
    rows.push(`| ${name} | ${workloads} | ${stuck} | ${(ms / 1000).toFixed(1)} s | ${Math.round(longest)} ms |`);
  }
  return [
    `| Forecast on ${size} nodes | Workloads | Not fitting | CPU | Longest step |`,
    '| --- | --- | --- | --- | --- |',
    ...rows,
  ].join('\n');
}
