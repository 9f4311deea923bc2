import type { Node } from '../../../model/node.js';
import { conditionOf } from '../../../model/pod.js';
import { nodeRef } from '../../../model/reference.js';
import { kinded, quote, say, type Text } from '../../../model/text.js';
import { mountsHostPath, readAddOns, withOthersIfFew, workloadsLike } from '../../facts/addons/add-on.js';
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
    return { node, symptom: say`${node.name} is NotReady: ${quote(trouble.message ?? '')}.`, unconfigured: true };
  }
  const mark = trouble?.type ?? node.taints.find(({ key }) => key === AGENT_TAINT)?.key;
  return mark
    ? { node, symptom: say`${node.name} is marked ${mark} until its network plugin runs.`, unconfigured: false }
    : undefined;
}

function signOf({ stage, pod, events, placement, snapshot }: CauseContext): Sign | undefined {
  if (stage === 'unscheduled') {
    if (placement.fitting.length > 0) return undefined;
    const onlyTainted = placement.intended.filter(({ blockers }) =>
      blockers.every(({ plugin }) => plugin === 'TaintToleration'),
    );
    return onlyTainted.map(({ node }) => signOn(node)).find(Boolean);
  }
  const node = snapshot.node(pod.spec.nodeName ?? '');
  if (!node || pod.spec.hostNetwork || conditionOf(pod, 'PodReadyToStartContainers')?.status === 'True')
    return undefined;
  const event = events.find(({ reason, message }) => reason === 'NetworkNotReady' || PLUGIN_FAILED.test(message));
  if (!event) return signOn(node);
  const unconfigured = signOn(node)?.unconfigured ?? false;
  return { node, symptom: say`The pod gets no network on ${node.name}: ${quote(event.message)}.`, unconfigured };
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
  if (gap) {
    return {
      ...fromGap(gap),
      summary: becauseOf(gap, context, say`The network plugin is not running on ${node.name}`),
      chain: [symptom, say`The network plugin ${kinded(daemon.workload)} has no ready pod there.`, ...gap.chain],
    };
  }
  if (daemon || !sign.unconfigured || !complete || snapshot.lacks('DaemonSet')) return undefined;
  return {
    summary: say`${node.name} is NotReady for want of a network plugin (CNI), and no DaemonSet of a known one is installed.`,
    chain: [symptom, say`No DaemonSet runs Calico, Cilium, Flannel or another known network plugin.`],
    root: nodeRef(node.name),
    proposals: [advise(say`Install a network plugin`)],
  };
}

export const networkPluginMissing: CauseDefinition = {
  code: 'network-plugin-missing',
  meaning:
    "The node has no pod network, because the network plugin's DaemonSet has no ready pod there or is not installed.",
  cure: 'Mend or install the network plugin. The pod needs no change.',
  stages: ['starting', 'unscheduled'],
  find,
};
