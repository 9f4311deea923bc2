import { labelOf } from '../../model/labels.js';
import { type Node, poolOf, ZONE_LABEL } from '../../model/node.js';
import type { Taint } from '../../model/raw.js';
import { nodeRef, type ObjectRef, podRef } from '../../model/reference.js';
import { purposeOf, reservesNode, type TaintPurpose } from '../../model/taints.js';
import { agree, NOTHING, named, say, type Text, the } from '../../model/text.js';
import { memoize } from '../../util/memo.js';
import type { Blocker, Verdict } from '../filters/blocker.js';
import { prepareFilters } from '../filters/index.js';
import { describeBlocker } from '../node-report/index.js';
import type { CauseContext } from '../pipeline/context.js';
import type { Finding } from '../pipeline/finding.js';
import { nodeNames } from './addons/names.js';
import { usedToSchedule } from './used-to-schedule.js';
import { tieOf } from './volume-confinement.js';

/** A node in several states is counted under the first. */
const STATES = ['leaving', 'unready', 'starting', 'pressure', 'cordon'] as const satisfies TaintPurpose[];
export type NodeState = (typeof STATES)[number];

const RECENT = 60 * 60_000;

const isPassing = (blocker: Blocker) =>
  blocker.plugin === 'NodeUnschedulable' ||
  (blocker.plugin === 'TaintToleration' && !blocker.taints.some(reservesNode));

export function passingTaints({ blockers }: Verdict): Taint[] {
  return blockers.flatMap((blocker) =>
    blocker.plugin === 'TaintToleration' ? blocker.taints.filter((taint) => !reservesNode(taint)) : [],
  );
}

function stateOf(verdict: Verdict): NodeState | undefined {
  if (!verdict.blockers.some(({ plugin }) => plugin === 'NodeUnschedulable' || plugin === 'TaintToleration'))
    return undefined;
  const purposes = passingTaints(verdict).map(purposeOf);
  if (verdict.blockers.some(({ plugin }) => plugin === 'NodeUnschedulable')) purposes.push('cordon');
  return STATES.find((state) => purposes.includes(state));
}

const outOfService = memoize((verdicts: readonly Verdict[]) => verdicts.filter(stateOf));

/** Nodes that the pod was meant for, and that are out of service for one kind of reason. */
export interface Outage {
  readonly verdicts: readonly Verdict[];
  readonly nodes: readonly [Node, ...Node[]];
  /** Whether the pod would fit on these nodes if they were back. */
  readonly wouldFit: boolean;
}

export function outageOf(state: NodeState, { placement, pod, snapshot }: CauseContext): Outage | undefined {
  if (placement.fitting.length > 0) return undefined;
  const down = outOfService(placement.intended).filter((verdict) => stateOf(verdict) === state);
  if (down.length === 0) return undefined;
  // Pods evicted from a silent node stay on it, terminating, and would be gone once it was back.
  const evicted = down.flatMap(({ node }) => snapshot.podsOn(node.name)).filter((held) => held.terminating);
  const filters = evicted.length > 0 ? prepareFilters(pod, snapshot.with({ remove: evicted.map(podRef) })) : undefined;
  const usable = down.filter(({ node, blockers }) => (filters?.blockersOn(node) ?? blockers).every(isPassing));
  const verdicts = usable.length > 0 || down.length < placement.intended.length ? usable : down;
  const [first, ...rest] = verdicts.map(({ node }) => node).sort((a, b) => a.name.localeCompare(b.name));
  return first && { verdicts, nodes: [first, ...rest], wouldFit: usable.length > 0 };
}

/** "`c-1` and `c-2`, all of zone `c`, are": the nodes as a sentence's subject, with the zone or pool that they make up. */
export function nodesAre({ nodes }: Outage, { placement }: CauseContext): Text {
  const make = (kind: Text, groupOf: (node: Node) => string | undefined) => {
    const group = groupOf(nodes[0]);
    const members = placement.intended.filter(({ node }) => groupOf(node) === group);
    const isWhole = group && members.length === nodes.length && nodes.every((node) => groupOf(node) === group);
    return isWhole
      ? say`, ${agree(nodes.length, 'the only node', 'every node')} for this pod in ${kind} ${group},`
      : undefined;
  };
  const everything =
    nodes.length === placement.intended.length
      ? say`, ${agree(nodes.length, 'the only node', 'all the nodes')} that the pod can use,`
      : undefined;
  const share = everything ?? make(say`zone`, (node) => labelOf(node.labels, ZONE_LABEL)) ?? make(say`pool`, poolOf);
  return say`${nodeNames(nodes)}${share ?? NOTHING} ${agree(nodes.length, 'is', 'are')}`;
}

function whyNotElsewhere({ nodes }: Outage, { placement }: CauseContext): Text[] {
  const down = new Set(nodes);
  const others = placement.intended.filter(({ node }) => !down.has(node));
  const example = others.find((verdict) => !stateOf(verdict)) ?? others[0];
  const blocker = example?.blockers[0];
  if (!example || !blocker) return [];
  return [
    say`The pod does not fit on ${the(others.length, 'other node')} that it can use: ${named(nodeRef(example.node.name))} ${describeBlocker(blocker)}.`,
  ];
}

/** One node stands for all of its pool that are in the same state, so that workloads stuck on the pool share a root. */
function rootOf({ verdicts: [first], nodes: [node] }: Outage, { placement }: CauseContext): ObjectRef {
  const state = first && stateOf(first);
  const alike = placement.all.filter((verdict) => stateOf(verdict) === state && poolOf(verdict.node) === poolOf(node));
  return nodeRef(alike.map((verdict) => verdict.node.name).sort()[0] ?? node.name);
}

/**
 * An outage is the root cause when the pod used to be placed, has nowhere else to go, or arrived as the nodes went. A
 * node that has long been down beside full ones is only one symptom among others.
 */
export async function outageFinding(
  outage: Outage,
  since: number | undefined,
  context: CauseContext,
): Promise<Pick<Finding, 'variant' | 'chain'> & { root: ObjectRef }> {
  const { placement, record } = context;
  const tie = await tieOf(context);
  const isTotal = placement.intended.every(stateOf);
  const isRecent = since !== undefined && since > record.createdAt - RECENT;
  const isRoot = outage.wouldFit && (isTotal || isRecent || (await usedToSchedule(context)));
  return {
    variant: isRoot ? 'outage' : undefined,
    root: rootOf(outage, context),
    chain: [...(tie ? [say`${tie.words}.`] : []), ...whyNotElsewhere(outage, context)],
  };
}
