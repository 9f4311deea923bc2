import { equalities } from '../../../model/labels.js';
import type { Node } from '../../../model/node.js';
import { timeOf } from '../../../model/raw.js';
import { nodeRef } from '../../../model/reference.js';
import { purposeOf } from '../../../model/taints.js';
import { duration, kinded, NOTHING, named, quote, say, type Text } from '../../../model/text.js';
import { conditionIs } from '../../facts/addons/custom-resources.js';
import { NODE_WARM_UP } from '../../facts/joining.js';
import { NODE_START_LIMIT } from '../../facts/new-node.js';
import { blockersOn, DEVICES_REGISTER, lacksDevice, lastingBlocker } from '../../facts/unfit-nodes.js';
import type { CauseContext } from '../../pipeline/context.js';
import { COMPUTE } from './machines.js';
import { amountsOf, type NodeClaim, type Pool } from './node-pools.js';
import { alternativesOf, conflictsOf } from './pod-requirements.js';
import { combine } from './value-set.js';

export interface LaunchFailure {
  readonly pool: Pool | undefined;
  /** A clause that can follow a colon. */
  readonly text: Text;
  /** What Karpenter does about it. */
  readonly sequel?: Text;
  readonly cure: Text;
  /** The machine is a node of the cluster, and has not finished starting. */
  readonly hasJoined?: boolean;
}

/** A NodeClaim that is not initialised yet. */
export interface Launch {
  readonly claim: NodeClaim;
  readonly pool: Pool | undefined;
  readonly createdAt: number;
  readonly node: Node | undefined;
  /** How far it has come, as a clause. */
  readonly progress: Text;
  readonly deadline: number;
  readonly failure?: LaunchFailure;
}

export const isInitialized = ({ status: { conditions } }: NodeClaim) =>
  Boolean(conditionIs(conditions, 'Initialized', 'True') ?? conditionIs(conditions, 'Ready', 'True'));

export const startupTaintsOf = (claim: NodeClaim, pool: Pool | undefined) => [
  ...claim.spec.startupTaints,
  ...(pool?.startupTaints ?? []),
];

export const LAUNCH_CURE = say`Mend the launch error, or allow the pool more instance types, zones or capacity types`;
export const JOIN_CURE = say`Find out why the machines do not join: read one's boot and kubelet logs, and check the node class's role, subnets and security groups`;

function withoutNode(claim: NodeClaim, pool: Pool | undefined, createdAt: number, now: number) {
  const launched = claim.status.conditions.find(({ type }) => type === 'Launched');
  const deadline = createdAt + NODE_START_LIMIT;
  const progress = say`${kinded(claim.ref)} was created ${duration(now - createdAt)} ago, and its machine has not joined the cluster yet`;
  // A launch that is retried stays Unknown, with the error as its reason.
  const isRetried = launched?.status === 'Unknown' && !['', 'AwaitingReconciliation'].includes(launched.reason);
  if (launched && (launched.status === 'False' || isRetried)) {
    const text = say`${kinded(claim.ref)} failed to launch: ${quote(launched.message || launched.reason)}`;
    return { progress, deadline, failure: { pool, text, cure: LAUNCH_CURE } };
  }
  return { progress, deadline, failure: now > deadline ? { pool, text: progress, cure: JOIN_CURE } : undefined };
}

/** What a node that has joined still lacks, with the cure should that last. */
function outstandingOn(node: Node, claim: NodeClaim, pool: Pool | undefined, context: CauseContext) {
  if (!node.ready) {
    const report = node.troubles.find(({ type }) => type === 'Ready')?.message;
    return {
      state: say`is not ready yet`,
      report: report ? say`is still NotReady: ${quote(report)}` : undefined,
      cure: say`Mend what keeps the node NotReady, or delete ${kinded(claim.ref)} to have it replaced`,
    };
  }
  const declared = startupTaintsOf(claim, pool).map(({ key }) => key);
  const taint = node.taints.find((each) => declared.includes(each.key) || purposeOf(each) === 'starting');
  if (taint) {
    const otherwise = pool && declared.includes(taint.key) ? say`, or take it out of ${kinded(pool.ref)}` : NOTHING;
    return {
      state: say`still has the start-up taint ${taint.key}`,
      cure: say`Install or repair the agent that should lift the taint ${taint.key}${otherwise}`,
    };
  }
  const device = blockersOn(node, context).find(lacksDevice);
  if (device?.reason !== 'insufficient')
    return { state: say`is still being set up`, cure: say`Read the conditions of ${kinded(claim.ref)}` };
  return {
    state: say`does not advertise ${device.resource} yet`,
    cure: say`Install or repair the device plugin for ${device.resource}`,
    patience: DEVICES_REGISTER,
  };
}

export function launchOf(claim: NodeClaim, pool: Pool | undefined, context: CauseContext): Launch {
  const { now, snapshot } = context;
  const createdAt = timeOf(claim.metadata.creationTimestamp) ?? now;
  const node = snapshot.node(claim.status.nodeName);
  if (!node) return { claim, pool, createdAt, node, ...withoutNode(claim, pool, createdAt, now) };
  const { state, report = state, cure, patience = NODE_WARM_UP } = outstandingOn(node, claim, pool, context);
  const joined = say`${named(nodeRef(node.name))} joined ${duration(now - node.createdAt)} ago, and`;
  const deadline = node.createdAt + patience;
  const sequel = say`Karpenter goes on waiting for a node that has joined, and does not replace it.`;
  const failure = now > deadline ? { pool, text: say`${joined} ${report}`, sequel, cure, hasJoined: true } : undefined;
  return { claim, pool, createdAt, node, progress: say`${joined} ${state}`, deadline, failure };
}

/** Whether the node, once it has started, could take the pod. */
export function couldHold({ claim, pool, node }: Launch, context: CauseContext): boolean {
  if (node) {
    const blocker = lastingBlocker(node, context, startupTaintsOf(claim, pool));
    return !blocker || lacksDevice(blocker);
  }
  const offered = combine([
    ...(pool?.declared ?? []),
    ...claim.spec.requirements,
    ...equalities(claim.metadata.labels),
  ]);
  const allocatable = amountsOf(claim.status.allocatable);
  const { requests } = context.record.footprint;
  return (
    COMPUTE.every((resource) => (allocatable[resource] ?? Infinity) >= (requests[resource] ?? 0n)) &&
    alternativesOf(context).some((wanted) => conflictsOf(offered, wanted).length === 0)
  );
}
