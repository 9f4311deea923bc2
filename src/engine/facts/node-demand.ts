import { HOSTNAME_LABEL, type Node } from '../../model/node.js';
import { isActive } from '../../model/pod.js';
import type { Resources } from '../../model/requests.js';
import { count, NOTHING, say, type Text } from '../../model/text.js';
import { termMatches } from '../filters/affinity-terms.js';
import type { CauseContext } from '../pipeline/context.js';
import { mostOnOffer } from './shortfall.js';

/** How many pods like this one need a node, those that a StatefulSet has yet to create included. */
export function replicasWaiting({ snapshot, workload, record }: CauseContext): number {
  const owner = workload ?? record.owner;
  const siblings = owner && owner.kind !== 'DaemonSet' ? snapshot.podsOf(owner).filter(isActive) : [];
  const placed = siblings.filter(({ nodeName }) => nodeName).length;
  const wanted = workload?.kind === 'StatefulSet' ? workload.desired : siblings.length;
  return Math.max(1, wanted - placed);
}

export function isOnePerNode({ record, snapshot }: CauseContext): boolean {
  const { hostPorts, antiAffinity } = record.footprint;
  const repelsItself = antiAffinity.some(
    (term) => term.topologyKey === HOSTNAME_LABEL && termMatches(term, record, record, snapshot),
  );
  return hostPorts.length > 0 || repelsItself;
}

/** What a new node like this one would have left for other pods than its DaemonSets'. */
export function roomOnCopyOf(node: Node, { snapshot }: CauseContext): Resources {
  return Object.fromEntries(Object.keys(node.allocatable).map((name) => [name, mostOnOffer({ node }, name, snapshot)]));
}

/** How many replicas fit on a new node with this much room. An autoscaler picks one that holds at least one. */
export function replicasPerNode(room: Resources, context: CauseContext): number {
  const slots = Object.entries({ ...context.record.footprint.requests, pods: 1n }).flatMap(([name, needed]) => {
    const free = room[name];
    return needed > 0n && free !== undefined ? [Number(free / needed)] : [];
  });
  return isOnePerNode(context) || slots.length === 0 ? 1 : Math.max(1, Math.min(...slots));
}

export function nodesFor(replicas: number, room: Resources, context: CauseContext): number {
  return Math.ceil(replicas / replicasPerNode(room, context));
}

/** For a scale-up that a limit cuts short. */
export function shortOfNodes(replicas: number): Text {
  return say`That leaves ${count(replicas, 'replica')} without a node`;
}

/** ", for 2 more nodes (3 pods are waiting)": the end of a call to raise a limit. */
export function demandWords(replicas: number, nodes: number): Text {
  return say`, for ${count(nodes, 'more node')}${replicas > 1 ? say` (${replicas} pods are waiting)` : NOTHING}`;
}
