import { sourceFromObjects } from '../../../src/cluster/saved/source.js';
import { prepareFilters } from '../../../src/engine/filters/index.js';
import { describeBlocker } from '../../../src/engine/node-report/index.js';
import { render } from '../../../src/model/text.js';
import { kubeVersion } from '../../../src/model/version.js';
import { type ControlPlane, startControlPlane } from '../../support/control-plane.js';
import { buildCluster, readCluster } from './cluster.js';
import { ALL_PLUGINS, nodesPassedByScheduler, pluginsIn, profileOf } from './oracle.js';
import { Random } from './random.js';
import { TAINT_RULES_API } from './random-devices.js';
import type { Draw } from './vocabulary.js';

const CLUSTER_SEEDS_PER_RUN = 1000;

export interface AgreementOptions {
  /** Such as "1.32". Defaults to KUBE_VERSION, else the default of the test servers. */
  version?: string;
  /** At least this many pod-node pairs are compared, each under every plugin. */
  pairs: number;
  /** Runs with different seeds share no cluster. */
  seed: number;
  /** For 1.34: switches on the device features that are on by default from 1.36. */
  gated?: boolean;
  nodesPerCluster?: number;
  podsPerCluster?: number;
}

export interface FilterAgreement {
  version: string;
  clusters: number;
  pods: number;
  pairs: number;
  plugins: { plugin: string; blocked: number; differ: number }[];
  /** One line for each pod and plugin on which the two disagree. */
  differences: string[];
}

async function compare(plane: ControlPlane, draw: Draw, seed: number, result: FilterAgreement): Promise<void> {
  const objects = await readCluster(plane, draw);
  const passed = await nodesPassedByScheduler(plane, draw.minor);
  const { snapshot } = sourceFromObjects(objects, { version: result.version });
  for (const tally of result.plugins) {
    const { plugin } = tally;
    for (const pod of objects.filter(({ kind, spec }) => kind === 'Pod' && spec.schedulerName === profileOf(plugin))) {
      if (!pod.metadata.name.startsWith('probe')) continue;
      const filters = prepareFilters(pod, snapshot);
      const ours = (node) =>
        filters.blockersOn(node).filter((blocker) => plugin === ALL_PLUGINS || blocker.plugin === plugin);
      const weBlock = (node) => (plugin === ALL_PLUGINS ? !filters.fits(node) : ours(node).length > 0);
      const itBlocks = (node) => !passed.get(pod.metadata.name)?.has(node.name);
      const differing = snapshot.nodes.filter((node) => weBlock(node) !== itBlocks(node));
      tally.blocked += snapshot.nodes.filter(itBlocks).length;
      tally.differ += differing.length;
      const [node] = differing;
      if (!node) continue;
      const verdict =
        ours(node)
          .map((blocker) => render(describeBlocker(blocker)))
          .join(', ') || 'passes';
      result.differences.push(
        `cluster ${seed}, ${pod.metadata.name}, ${differing.length} nodes: only we say that ${node.name} ${verdict}`,
      );
    }
  }
}

/** Compares the filters with the real kube-scheduler, node by node and plugin by plugin, on random clusters. */
export async function runFilterAgreement(options: AgreementOptions): Promise<FilterAgreement> {
  const { pairs, seed, gated = false, nodesPerCluster = 250, podsPerCluster = 50 } = options;
  const plane = await startControlPlane({
    version: options.version,
    scheduler: false,
    controllers: false,
    featureGates: gated ? ['DRAExtendedResource', 'DRADeviceTaints'] : [],
    // Pods state their priority and overhead themselves, and no read may lag behind a write.
    apiserverFlags: [
      '--disable-admission-plugins=Priority,RuntimeClass',
      '--watch-cache=false',
      '--enable-priority-and-fairness=false',
      ...(gated ? [`--runtime-config=${TAINT_RULES_API}=true`] : []),
    ],
  });
  try {
    const version = (await plane.admin.request('GET', '/version')).gitVersion;
    const { minor } = kubeVersion(version);
    const plugins = [...pluginsIn(minor), ALL_PLUGINS];
    const tallies = plugins.map((plugin) => ({ plugin, blocked: 0, differ: 0 }));
    const result: FilterAgreement = { version, clusters: 0, pods: 0, pairs: 0, plugins: tallies, differences: [] };
    const nodeNames = Array.from({ length: nodesPerCluster }, (_, index) => `n${index}`);
    for (; result.pairs < pairs; result.clusters++) {
      const clusterSeed = (seed - 1) * CLUSTER_SEEDS_PER_RUN + result.clusters + 1;
      const draw = { random: new Random(clusterSeed), minor, gated, nodeNames };
      await buildCluster(plane, draw, podsPerCluster, plugins);
      await compare(plane, draw, clusterSeed, result);
      result.pods += podsPerCluster;
      result.pairs += podsPerCluster * nodesPerCluster;
    }
    return result;
  } finally {
    await plane.stop();
  }
}

export function formatFilterAgreement({
  version,
  clusters,
  pods,
  pairs,
  plugins,
  differences,
}: FilterAgreement): string {
  const row = (name: string, ...cells: unknown[]) =>
    name.padEnd(20) + cells.map((cell) => String(cell).padStart(9)).join('');
  return [
    `kube-scheduler ${version}: ${pairs} pod-node pairs (${pods} pods in ${clusters} clusters)`,
    row('Plugin', 'blocked', 'share', 'differ'),
    ...plugins.map(({ plugin, blocked, differ }) =>
      row(plugin, blocked, `${((100 * blocked) / pairs).toFixed(1)}%`, differ),
    ),
    ...differences,
  ].join('\n');
}
