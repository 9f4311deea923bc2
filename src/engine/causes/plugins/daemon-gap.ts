import { formatRequirement, labelOf, type Requirement } from '../../../model/labels.js';
import { found } from '../../../model/lookup.js';
import type { Node } from '../../../model/node.js';
import { NODE_NAME_FIELD, requiredTermsOf, unmetRequirementsOf } from '../../../model/node-affinity.js';
import { isActive, type Pod } from '../../../model/pod.js';
import type { RawPod, Taint } from '../../../model/raw.js';
import { type ObjectRef, podRef, refOf } from '../../../model/reference.js';
import { daemonTolerations, formatTaint, untolerated } from '../../../model/taints.js';
import { agree, kinded, list, say, type Text, within } from '../../../model/text.js';
import { type AddOn, readAddOns, workloadsLike } from '../../facts/addons/add-on.js';
import { type AddOnFault, creationFault, podFault } from '../../facts/addons/health.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise } from '../../proposals/proposal.js';
import { bothProposals, type Role, selectorProposals, tolerationProposals } from './daemon-proposals.js';

/** Why a DaemonSet has no ready pod on a node. */
export interface DaemonGap extends AddOnFault {
  /** The DaemonSet that `state` is about: the one asked about, or one that should have labelled the node for it. */
  readonly culprit: ObjectRef;
  readonly root: ObjectRef;
  /** Nothing keeps it from the node: its pod is being made, or is starting. */
  readonly isUnderWay?: boolean;
}

const MAX_PENDING_READS = 25;
const NODE_FEATURE_DISCOVERY = /node-feature-discovery|nfd-worker/;

/** Labels that another DaemonSet sets. The GPU operator derives its own from those of node-feature-discovery. */
const LABELLERS: [label: RegExp, daemon: RegExp][] = [
  [/^feature\.node\.kubernetes\.io\/|^nvidia\.com\/gpu\.(present|deploy\.)/, NODE_FEATURE_DISCOVERY],
  [/^(intel|gpu\.intel)\.feature\.node\.kubernetes\.io\//, NODE_FEATURE_DISCOVERY],
  [/^nvidia\.com\//, /gpu-feature-discovery/],
  [/^(beta\.)?amd\.com\//, /node-labeller/],
];

export function labellerOf(key: string): RegExp | undefined {
  return LABELLERS.find(([label]) => label.test(key))?.[1];
}

function obstaclesOf({ template: { spec } }: AddOn, node: Node) {
  const tolerations = [...(spec.tolerations ?? []), ...daemonTolerations(spec.hostNetwork)];
  return { unmet: unmetRequirementsOf(spec)(node), taints: untolerated(node.taints, tolerations) };
}

/** Of several DaemonSets for one job (Linux and Windows, one per architecture), the one meant for this node. */
export function daemonFor({ snapshot }: CauseContext, daemons: readonly AddOn[], node: Node): AddOn | undefined {
  const distance = (daemon: AddOn) => {
    const pod = snapshot.podsOn(node.name).find(({ owner }) => owner?.uid === daemon.workload.uid);
    if (pod) return pod.ready ? -2 : -1;
    const { unmet } = obstaclesOf(daemon, node);
    return unmet.length + 10 * unmet.filter(({ key }) => /kubernetes\.io\/(os|arch)$/.test(key)).length;
  };
  return daemons.toSorted((a, b) => distance(a) - distance(b))[0];
}

/** A DaemonSet's pod that is still unscheduled names its node only in its affinity. */
async function podFor({ snapshot, lookup }: CauseContext, { workload }: AddOn, node: Node): Promise<Pod | undefined> {
  const own = snapshot.podsOn(node.name).filter((pod) => pod.owner?.uid === workload.uid && isActive(pod));
  if (own.length > 0) return own.find(({ ready }) => ready) ?? own[0];
  const unscheduled = snapshot.podsOf(workload).filter((pod) => !pod.nodeName && isActive(pod));
  const matches = await Promise.all(
    unscheduled.slice(0, MAX_PENDING_READS).map(async (pod) => {
      const spec = found(await lookup.get<RawPod>(podRef(pod)))?.spec;
      const fields = (spec && requiredTermsOf(spec))?.flatMap((term) => term.matchFields ?? []) ?? [];
      return fields.some(({ key, values }) => key === NODE_NAME_FIELD && values?.includes(node.name));
    }),
  );
  return unscheduled[matches.indexOf(true)] ?? unscheduled[MAX_PENDING_READS];
}

function taintLink({ workload, template }: AddOn, node: Node, taints: readonly Taint[]): Text {
  const near = template.spec.tolerations?.find(({ key }) => taints.some((taint) => taint.key === key));
  const miss = near ? say`: its toleration is for ${formatTaint(near)}` : say``;
  return say`${node.name} has the ${agree(taints.length, 'taint', 'taints')} ${list(taints.map(formatTaint), 3)}, which ${kinded(workload)} does not tolerate${miss}.`;
}

function selectorLink({ workload }: AddOn, node: Node, unmet: readonly Requirement[]): Text {
  const actual = unmet.map(({ key }) => {
    const value = labelOf(node.labels, key);
    return value === undefined ? say`no label ${key}` : say`${`${key}=${value}`}`;
  });
  return say`${kinded(workload)} runs only on nodes with ${list(unmet.map(formatRequirement), 2)}, and ${node.name} has ${list(actual, 2)}.`;
}

/** Why the DaemonSet that should have set one of these labels has not. */
export async function labellerGap(
  context: CauseContext,
  node: Node,
  unmet: readonly Requirement[],
  role: Role,
  visited: readonly string[] = [],
): Promise<DaemonGap | undefined> {
  const key = unmet.find(({ key }) => labelOf(node.labels, key) === undefined && labellerOf(key))?.key;
  const pattern = key && labellerOf(key);
  if (!pattern) return undefined;
  const candidates = workloadsLike(context.snapshot, pattern, ['DaemonSet']).filter(
    ({ uid }) => !visited.includes(uid),
  );
  const labeller = daemonFor(context, (await readAddOns(context.lookup, candidates)).addOns, node);
  const assumption = say`The node gets the label ${key} once it has been examined. ${role.assumption}`;
  const gap = labeller && (await daemonGap(context, labeller, node, { assumption }, visited));
  return (
    gap && {
      ...gap,
      chain: [say`That label depends on ${kinded(labeller.workload)}, which has no ready pod there.`, ...gap.chain],
    }
  );
}

/** Undefined when the DaemonSet has a ready pod on the node, or when pods could not be read. */
export async function daemonGap(
  context: CauseContext,
  daemon: AddOn,
  node: Node,
  role: Role,
  visited: readonly string[] = [],
): Promise<DaemonGap | undefined> {
  const { workload } = daemon;
  const culprit = refOf(workload);
  const gapOf = (fault: AddOnFault) => ({ ...fault, culprit, root: fault.root ?? culprit });
  const pod = await podFor(context, daemon, node);
  if (pod?.ready) return undefined;
  if (pod) {
    const fault = await podFault(context, pod, role.assumption);
    const state = say`has a pod for ${node.name} that ${fault.waiting ? say`is still starting` : fault.state}`;
    return { ...gapOf({ ...fault, state }), isUnderWay: fault.waiting !== undefined };
  }

  const { unmet, taints } = obstaclesOf(daemon, node);
  const taintChain = taints.length > 0 ? [taintLink(daemon, node, taints)] : [];
  const [tolerate] = taints.length > 0 ? tolerationProposals(daemon, node, taints, role) : [];
  const withToleration = (proposals: DaemonGap['proposals']) =>
    tolerate ? proposals.map((proposal) => bothProposals(proposal, tolerate)) : proposals;
  if (unmet.length > 0) {
    const chain = [...taintChain, selectorLink(daemon, node, unmet)];
    const deeper = await labellerGap(context, node, unmet, role, [...visited, workload.uid]);
    if (deeper) {
      // The node is not selected until it has been labelled, so no simulation can show this DaemonSet's pod arriving.
      const proposals = withToleration(deeper.proposals).map((proposal) => ({
        ...proposal,
        awaitsNodes: Boolean(tolerate),
      }));
      return { ...deeper, chain: [...chain, ...deeper.chain], proposals };
    }
    const isDetected = unmet.some(({ key }) => labellerOf(key) && labelOf(node.labels, key) === undefined);
    const proposals = isDetected
      ? [
          advise(
            say`Check that ${node.name} has the hardware, and that node-feature-discovery is installed and labels it`,
          ),
        ]
      : withToleration(selectorProposals(daemon, node, unmet, role));
    const state = say`runs only on nodes with ${within(workload.namespace, list(unmet.map(formatRequirement), 2))}, which leaves out ${node.name}`;
    return gapOf({ state, chain, proposals });
  }
  if (tolerate) {
    const state = say`does not tolerate the taint ${within(context.namespace, say`${list(taints.map(formatTaint), 2)} on ${node.name}`)}`;
    return gapOf({ state, chain: taintChain, proposals: [tolerate] });
  }
  if (context.snapshot.lacks('Pod')) return undefined;
  const fault = await creationFault(context, workload, role.assumption);
  const state = say`has not created a pod for ${node.name}`;
  return { ...gapOf({ ...fault, state }), isUnderWay: fault.proposals.length === 0 };
}

/** The effect concerns the asker's own pod, so it stays readable for someone who may not see the DaemonSet. */
export function becauseOf({ culprit, state }: DaemonGap, { namespace }: CauseContext, effect: Text): Text {
  return say`${within(namespace, effect)}, because ${kinded(culprit)} ${state}.`;
}

/** The parts of a finding that every plugin's cause takes from the gap. */
export function fromGap({ root, proposals, waiting }: DaemonGap) {
  return { root, proposals, waiting };
}
