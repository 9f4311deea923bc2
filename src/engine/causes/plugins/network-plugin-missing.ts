import type { Node } from '../../../model/node.js';
import { nodeRef, podRef, refOf } from '../../../model/reference.js';
import { duration, kinded, plain, say, type Text, within } from '../../../model/text.js';
import type { AddOn } from '../../facts/addons/add-on.js';
import { mountsHostPath, readAddOns, withOthersIfFew, workloadsLike } from '../../facts/addons/add-on.js';
import { NODE_WARM_UP } from '../../facts/joining.js';
import { readyAt } from '../../facts/kubelet/containers.js';
import { reachedContainers, setupOf } from '../../facts/kubelet/setup.js';
import { waitUntil } from '../../facts/kubelet/wait.js';
import { gist } from '../../facts/kubelet/words.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { becauseOf, daemonFor, daemonGap, fromGap } from './daemon-gap.js';

const NETWORK_PLUGIN =
  /calico[-/]node|^canal$|cilium(?!-envoy|-node-init)|flannel|weave-(net|kube)|aws-node$|k8s-cni|azure-cn[is]|antrea-agent|kube-router|kindnet|ovnkube|kube-ovn|multus|-cni\b|^netd$|^anetd$/;
const HELPER = /csi|envoy|node-init/;
const UNINITIALISED =
  /NetworkPluginNotReady|cni (plugin not initialized|config uninitialized)|no CNI configuration file/i;
const PLUGIN_FAILED = /network for sandbox|networkPlugin cni|plugin type=/;
const AGENT_TAINT = 'node.cilium.io/agent-not-ready';
const ROLE = {
  assumption: say`Once the network plugin runs on the node, the kubelet can give pods a network.`,
  risk: say`which can interrupt pod networking there for a moment`,
};

interface Sign {
  readonly node: Node;
  readonly symptom: Text;
  /** The node has no network config at all, as opposed to a plugin that fails. */
  readonly unconfigured: boolean;
}

function signOn(node: Node): Sign | undefined {
  const trouble = node.troubles.find(
    ({ type, message = '' }) => type === 'NetworkUnavailable' || UNINITIALISED.test(message),
  );
  if (trouble?.type === 'Ready') {
    return { node, symptom: say`${node.name} is NotReady: ${gist(trouble.message ?? '')}.`, unconfigured: true };
  }
  const mark = trouble?.type ?? node.taints.find(({ key }) => key === AGENT_TAINT)?.key;
  return mark
    ? { node, symptom: say`${node.name} is marked ${mark} until its network plugin runs.`, unconfigured: false }
    : undefined;
}

function signOf(context: CauseContext): Sign | undefined {
  const { stage, pod, placement, snapshot } = context;
  if (stage === 'unscheduled') {
    if (placement.fitting.length > 0) return undefined;
    const onlyTainted = placement.intended.filter(({ blockers }) =>
      blockers.every(({ plugin }) => plugin === 'TaintToleration'),
    );
    return onlyTainted.map(({ node }) => signOn(node)).find(Boolean);
  }
  const node = snapshot.node(pod.spec.nodeName ?? '');
  if (!node || pod.spec.hostNetwork || reachedContainers(pod)) return undefined;
  const { networkDown, sandbox } = setupOf(context);
  const event = networkDown ?? (PLUGIN_FAILED.test(sandbox?.message ?? '') ? sandbox : undefined);
  if (!event) return signOn(node);
  const unconfigured = signOn(node)?.unconfigured ?? false;
  return { node, symptom: say`The pod gets no network on ${node.name}: ${gist(event.message)}.`, unconfigured };
}

function warmingUp({ now }: CauseContext, { node, symptom }: Sign): Finding {
  return {
    summary: say`Node ${node.name} joined the cluster ${duration(now - node.createdAt)} ago, and its network plugin has not started yet.`,
    chain: [symptom],
    root: nodeRef(node.name),
    waiting: 'starting',
    deadline: node.createdAt + NODE_WARM_UP,
  };
}

/** A plugin has written its config by the time it is ready, and the node's status follows within seconds. */
const CONFIGURED_WITHIN = 20_000;

async function unconfiguredBy(
  context: CauseContext,
  { workload }: AddOn,
  { node, symptom }: Sign,
): Promise<Finding | undefined> {
  const pod = context.snapshot.podsOn(node.name).find(({ owner, ready }) => ready && owner?.uid === workload.uid);
  if (!pod) return undefined;
  const deadline = (await readyAt(context, pod)) + CONFIGURED_WITHIN;
  const isLate = context.now > deadline;
  const plugin = kinded(workload);
  return {
    summary: say`${within(context.namespace, say`Node ${node.name} has no pod network`)}: its network plugin, ${plugin}, ${plain(isLate ? 'runs there but has written no CNI config that the node can use' : 'has just started there')}.`,
    chain: [symptom, say`${kinded(podRef(pod))} is ready.`],
    root: refOf(workload),
    ...waitUntil(context, 'starting', deadline),
    proposals: isLate
      ? [
          advise(
            say`Read the log of the network plugin's ${kinded(podRef(pod))}, and check that it writes to the node's CNI folder`,
          ),
        ]
      : [],
  };
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const sign = signOf(context);
  if (!sign) return undefined;
  const { snapshot, lookup, workload } = context;
  const { node, symptom } = sign;
  const likely = workloadsLike(snapshot, NETWORK_PLUGIN, ['DaemonSet']);
  const { addOns: read, complete } = await readAddOns(lookup, withOthersIfFew(snapshot, likely, 'DaemonSet'));
  const addOns = read.filter(
    (daemon) =>
      !HELPER.test(daemon.workload.name) &&
      (likely.includes(daemon.workload) || mountsHostPath(daemon, /\/cni\/net\.d/)),
  );
  if (addOns.some((daemon) => daemon.workload.uid === workload?.uid)) return undefined;
  // Plugins are chained, so a failing one matters even beside one that is well.
  const failing = addOns.filter((daemon) =>
    snapshot.podsOn(node.name).some(({ owner, ready }) => owner?.uid === daemon.workload.uid && !ready),
  );
  const daemon = failing[0] ?? daemonFor(context, addOns, node);
  const gap = daemon && (await daemonGap(context, daemon, node, ROLE));
  const isNew = context.now < node.createdAt + NODE_WARM_UP && signOn(node) !== undefined;
  // Some providers run the plugin outside any DaemonSet, which shows in their other nodes being ready.
  const isExpected = gap ? gap.isUnderWay : daemon || snapshot.nodes.some(({ ready }) => ready);
  // For a pod without a node, the autoscaler's cause or the node's says whether this one is worth waiting for.
  if (isNew && isExpected) return context.stage === 'unscheduled' ? undefined : warmingUp(context, sign);
  if (gap) {
    return {
      ...fromGap(gap),
      summary: becauseOf(gap, context, say`The network plugin is not running on ${node.name}`),
      chain: [symptom, say`The network plugin ${kinded(daemon.workload)} has no ready pod there.`, ...gap.chain],
    };
  }
  if (!sign.unconfigured) return undefined;
  if (daemon) return unconfiguredBy(context, daemon, sign);
  if (!complete || snapshot.lacks('DaemonSet')) return undefined;
  return {
    summary: say`Node ${node.name} is NotReady because it has no network plugin (CNI), and no DaemonSet of a known one is installed.`,
    chain: [symptom, say`A node gives its pods a network through a plugin such as Calico, Cilium or Flannel.`],
    root: nodeRef(node.name),
    proposals: [advise(say`Install a network plugin`)],
  };
}

export const networkPluginMissing: CauseDefinition = {
  code: 'network-plugin-missing',
  meaning:
    "The node has no pod network, because the network plugin's DaemonSet has no ready pod there, has not configured the node, or is not installed. On a new node that is usual for a minute or two.",
  cure: 'Mend or install the network plugin. The pod needs no change.',
  stages: ['unscheduled', 'starting', 'unhealthy'],
  find,
};
