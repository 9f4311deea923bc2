import { labelOf } from '../../../model/labels.js';
import { nearestMiss } from '../../../model/near-miss.js';
import type { Node } from '../../../model/node.js';
import { refOf } from '../../../model/reference.js';
import { untolerated } from '../../../model/taints.js';
import { kinded, quote, say, type Text } from '../../../model/text.js';
import { findCsiWorkloads } from '../../facts/addons/csi-workloads.js';
import { NODE_WARM_UP } from '../../facts/joining.js';
import { isDriverRegistered, missedDriverOf, REGISTRATION_TIME } from '../../facts/kubelet/driver.js';
import { DRIVER_UNREGISTERED, reachedContainers } from '../../facts/kubelet/setup.js';
import type { Verdict } from '../../filters/blocker.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { becauseOf, daemonFor, daemonGap, fromGap } from './daemon-gap.js';

const ROLE = {
  assumption: say`Once the plugin runs on the node it registers its driver, and the kubelet mounts the volume.`,
  risk: say`which can break live FUSE mounts until the pods that use them restart`,
};

/** A driver that the pod needs on a node, and the first link of the chain. */
interface Need {
  readonly driver: string;
  readonly node: Node;
  readonly symptom: Text;
  /** The kubelet or the scheduler itself finds that the driver is not there. */
  readonly reported: boolean;
}

function driversOf({ pod, record, snapshot }: CauseContext): string[] {
  const claimed = record.claims.map(({ name }) => {
    const volumeName = snapshot.claim(record.namespace, name)?.spec?.volumeName;
    return snapshot.tables.volumes.get(volumeName ?? '')?.spec?.csi?.driver;
  });
  return [...claimed, ...(pod.spec.volumes ?? []).map(({ csi }) => csi?.driver)].filter(
    (driver) => driver !== undefined,
  );
}

async function needsToMount(context: CauseContext): Promise<Need[]> {
  const { pod, snapshot } = context;
  const node = snapshot.node(pod.spec.nodeName ?? '');
  if (!node || reachedContainers(pod)) return [];
  const missed = await missedDriverOf(context);
  if (missed) {
    const { driver, event, hasArrived } = missed;
    const words = quote(event.message.slice(event.message.search(DRIVER_UNREGISTERED)));
    return hasArrived
      ? []
      : [{ driver, node, symptom: say`Mounting fails on ${node.name}: ${words}.`, reported: true }];
  }
  return driversOf(context)
    .filter((driver) => node.ready && isDriverRegistered(context, driver, node.name) === false)
    .map((driver) => ({
      driver,
      node,
      symptom: say`The CSINode of ${node.name} does not list the driver ${driver}.`,
      reported: false,
    }));
}

/** A plugin labels its node with its topology key, and lifts its start-up taint. Until then the node is ruled out. */
function needsToSchedule(context: CauseContext): Need[] {
  const { placement, pod } = context;
  const drivers = driversOf(context);
  const needsOn = ({ node, blockers }: Verdict): Need[] => {
    const taint = untolerated(node.taints, pod.spec.tolerations).find(({ key }) => /csi.*\/agent-not-ready$/.test(key));
    if (taint) {
      const symptom = say`${node.name} keeps the taint ${taint.key} until the driver's plugin runs there.`;
      return [{ driver: taint.key.replace(/\/.*/, ''), node, symptom, reported: false }];
    }
    const missing = blockers.find((blocker) => blocker.reason === 'driver-missing');
    if (missing) {
      const symptom = say`The CSIDriver ${missing.driver} keeps pods off nodes where it has not registered, such as ${node.name}.`;
      return [{ driver: missing.driver, node, symptom, reported: true }];
    }
    const keys = blockers.flatMap((blocker) =>
      blocker.reason === 'volume-elsewhere' ? blocker.unmet.map(({ key }) => key) : [],
    );
    return drivers.flatMap((driver) => {
      const key = keys.find((key) => key.includes(driver) && labelOf(node.labels, key) === undefined);
      if (!key) return [];
      const symptom = say`The pod's volume needs the label ${key}, which the driver's plugin has not set on ${node.name}.`;
      return [{ driver, node, symptom, reported: false }];
    });
  };
  const [first] = placement.nearest;
  return first && placement.nearest.every((verdict) => needsOn(verdict).length > 0) ? needsOn(first).slice(0, 1) : [];
}

function notInstalled({ snapshot }: CauseContext, { driver, node, symptom }: Need, complete: boolean): Finding {
  const registered = snapshot.tables.csiNodes.get(node.name)?.spec.drivers?.map(({ name }) => name) ?? [];
  const nearest = nearestMiss(driver, registered);
  const absence = complete
    ? say`no DaemonSet in the cluster provides it`
    : say`no DaemonSet that could be read provides it`;
  return {
    summary: say`The CSI driver ${driver} is not registered on ${node.name}, and ${absence}.${nearest ? say` The node has the similar ${nearest}.` : say``}`,
    chain: [symptom, say`A driver registers through a plugin pod on each node.`],
    root: { apiVersion: 'storage.k8s.io/v1', kind: 'CSIDriver', name: driver },
    proposals: [
      advise(nearest ? say`Recreate the volume with the driver ${nearest}` : say`Install the node plugin of ${driver}`),
    ],
  };
}

async function explain(context: CauseContext, need: Need): Promise<Finding | undefined> {
  const { driver, node, symptom, reported } = need;
  const { nodePlugins, complete } = await findCsiWorkloads(context, driver);
  const daemon = daemonFor(context, nodePlugins, node);
  const gap = daemon && (await daemonGap(context, daemon, node, ROLE));
  const pluginReadyAt = (await missedDriverOf(context))?.pluginReadyAt;
  const deadline = Math.max(node.createdAt + NODE_WARM_UP, (pluginReadyAt ?? 0) + REGISTRATION_TIME);
  if (daemon && context.now < deadline && (gap ? gap.isUnderWay : reported)) {
    return {
      summary: say`The plugin of the CSI driver ${driver} is only just starting on ${node.name}, and has not registered yet.`,
      chain: [symptom],
      root: refOf(daemon.workload),
      waiting: 'starting',
      deadline,
    };
  }
  if (gap) {
    return {
      ...fromGap(gap),
      summary: becauseOf(gap, context, say`The CSI driver ${driver} is not running on ${node.name}`),
      chain: [
        symptom,
        say`${kinded(daemon.workload)} provides that driver, and has no ready pod on ${node.name}.`,
        ...gap.chain,
      ],
    };
  }
  if (!reported) return undefined;
  if (!daemon) return notInstalled(context, need, complete);
  return {
    summary: say`The CSI driver ${driver} has not registered with the kubelet on ${node.name}, although nothing keeps ${kinded(daemon.workload)} from running there.`,
    chain: [
      symptom,
      say`The plugin registers through a socket in the kubelet's directory; one that is given another directory never does.`,
    ],
    root: refOf(daemon.workload),
    proposals: [
      advise(
        say`Read the registrar's log on ${node.name}, and check the kubelet directory that ${kinded(daemon.workload)} mounts`,
      ),
    ],
  };
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const needs = context.stage === 'unscheduled' ? needsToSchedule(context) : await needsToMount(context);
  for (const need of needs) {
    const finding = await explain(context, need);
    if (finding) return finding;
  }
  return undefined;
}

export const csiPluginMissing: CauseDefinition = {
  code: 'csi-plugin-missing',
  meaning:
    "The volume's CSI driver is not registered on the node, because its DaemonSet has no ready pod there: a taint, a selector, no room or a crash.",
  cure: 'Mend the DaemonSet, usually with one toleration. That restarts the plugin on every node, which can break live FUSE mounts.',
  stages: ['unscheduled', 'starting', 'unhealthy'],
  find,
};
