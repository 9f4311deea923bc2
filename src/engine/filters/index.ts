import { NONE } from '../../model/intern.js';
import { NO_LABELS } from '../../model/labels.js';
import type { Node } from '../../model/node.js';
import type { Pod } from '../../model/pod.js';
import type { RawPod, Volume } from '../../model/raw.js';
import { namespaceOf, podRef } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import { render, type Text } from '../../model/text.js';
import { getOrCompute } from '../../util/memo.js';
import type { Blocker, Verdict } from './blocker.js';
import type { Demand, Device } from './devices.js';
import { deviceAllocator, dynamicResources } from './dynamic-resources.js';
import { type Check, concatBlockers, type Filter, type Incoming, NO_TURNOVER, type Turnover } from './filter.js';
import { interPodAffinity } from './inter-pod-affinity.js';
import { nodeAffinity } from './node-affinity.js';
import { nodeDeclaredFeatures } from './node-declared-features.js';
import { nodeName } from './node-name.js';
import { nodePorts } from './node-ports.js';
import { nodeResourcesFit } from './node-resources-fit.js';
import { nodeUnschedulable } from './node-unschedulable.js';
import { nodeVolumeLimits } from './node-volume-limits.js';
import { podTopologySpread } from './pod-topology-spread.js';
import { chooseVictims } from './preemption.js';
import { taintToleration } from './taint-toleration.js';
import { volumeBinding, volumeChooser } from './volume-binding.js';
import { volumeRestrictions } from './volume-restrictions.js';
import { volumeZone } from './volume-zone.js';

/** In the scheduler's order. */
const FILTERS: readonly Filter[] = [
  nodeUnschedulable,
  nodeName,
  taintToleration,
  nodeAffinity,
  nodePorts,
  nodeResourcesFit,
  volumeRestrictions,
  nodeVolumeLimits,
  volumeBinding,
  volumeZone,
  podTopologySpread,
  interPodAffinity,
  dynamicResources,
  nodeDeclaredFeatures,
];

export interface PreparedFilters {
  /** Every blocker of every plugin, in the scheduler's order. */
  blockersOn(node: Node): readonly Blocker[];
  /** Stops at the first blocker. */
  fits(node: Node): boolean;
  /** The static volumes that the pod's unbound claims would take there, by claim name. */
  volumesChosenOn(node: Node): ReadonlyMap<string, Volume>;
  /** The devices that the pod would be allocated there, each with the request that it serves. */
  devicesChosenOn(node: Node): ReadonlyMap<Device, Demand>;
  /** The lower-priority pods that preemption would remove: none if the pod fits, undefined if no removal is enough. */
  victimsOn(node: Node): readonly Pod[] | undefined;
  /** True only if no node fits. It is quick, and so may fail to notice that. */
  isHopeless(): boolean;
  /** Serves the next replica, after the snapshot's tables have gained one. Only for a pod without volumes or devices. */
  addReplica(replica: Pod, node: Node): void;
  /** Rules that could not be evaluated. They reject no node, so a fit is not certain while there are any. */
  readonly notEvaluated: Text[];
}

/** Other pods for which the scheduler keeps room, by node. Those of lower priority do not count. */
function nomineesAhead({ pod, namespace, snapshot }: Incoming): Map<string, Pod[]> {
  const byNode = new Map<string, Pod[]>();
  for (const other of snapshot.nominatedPods) {
    const isSelf = other.namespace === namespace && other.name === pod.metadata.name;
    if (isSelf || other.footprint.priority < (pod.spec.priority ?? 0)) continue;
    getOrCompute(byNode, other.nominatedNodeName ?? '', (): Pod[] => []).push(other);
  }
  return byNode;
}

/** A node has to pass both with its nominated pods and without them, since they may never arrive. */
function judge(check: Check, node: Node, turnover: Turnover): readonly Blocker[] {
  const blockers = check(node, turnover);
  if (blockers.length > 0 || turnover.arriving.length === 0) return blockers;
  return check(node, { arriving: NONE, leaving: turnover.leaving });
}

/** The scheduler's filters for one pod. If the snapshot holds a pod of that name, it is not counted. */
export function prepareFilters(pod: RawPod, cluster: Snapshot): PreparedFilters {
  const namespace = namespaceOf(pod);
  const self = cluster.pod(namespace, pod.metadata.name);
  const snapshot = self?.nodeName ? cluster.with({ remove: [podRef(self)] }) : cluster;
  const notEvaluated = new Map<string, Text>();
  const counters: PreparedFilters['addReplica'][] = [];
  const shortlists: Parameters<Incoming['shortlist']>[0][] = [];
  const incoming: Incoming = {
    pod,
    namespace,
    labels: pod.metadata.labels ?? NO_LABELS,
    snapshot,
    notEvaluated: (text) => notEvaluated.set(render(text), text),
    onReplica: (count) => counters.push(count),
    shortlist: (find) => shortlists.push(find),
  };
  const checks = FILTERS.map((filter) => filter(incoming)).filter((check) => check !== undefined);
  const nominees = nomineesAhead(incoming);
  const turnoverOn = (node: Node, leaving: readonly Pod[] = NONE): Turnover => {
    const arriving = nominees.size > 0 ? nominees.get(node.name) : undefined;
    return arriving || leaving.length > 0 ? { arriving: arriving ?? NONE, leaving } : NO_TURNOVER;
  };
  // The rule that rejected one node is the likeliest to reject the next.
  let likeliest: Check | undefined;
  const fitsWithout = (node: Node, leaving?: readonly Pod[]) => {
    const turnover = turnoverOn(node, leaving);
    if (likeliest && judge(likeliest, node, turnover).length > 0) return false;
    for (const check of checks) {
      if (check === likeliest || judge(check, node, turnover).length === 0) continue;
      likeliest = check;
      return false;
    }
    return true;
  };
  const fits = (node: Node) => fitsWithout(node);
  const leadsNowhere = (find: (typeof shortlists)[number]) => find()?.every((nodes) => !nodes.some(fits));
  let chooseVolumes: PreparedFilters['volumesChosenOn'] | undefined;
  return {
    blockersOn(node) {
      const turnover = turnoverOn(node);
      let blockers: readonly Blocker[] = NONE;
      for (const check of checks) blockers = concatBlockers(blockers, judge(check, node, turnover));
      return blockers;
    },
    fits,
    isHopeless: () => shortlists.some(leadsNowhere),
    addReplica(replica, node) {
      for (const count of counters) count(replica, node);
    },
    volumesChosenOn(node) {
      chooseVolumes ??= volumeChooser(incoming);
      return chooseVolumes(node);
    },
    devicesChosenOn(node) {
      const allocation = deviceAllocator(incoming)?.(node);
      return allocation && 'chosen' in allocation ? allocation.chosen : new Map();
    },
    victimsOn: (node) => chooseVictims(pod, snapshot.podsOn(node.name), (leaving) => fitsWithout(node, leaving)),
    notEvaluated: [...notEvaluated.values()],
  };
}

export function evaluate(pod: RawPod, snapshot: Snapshot): { verdicts: Verdict[]; notEvaluated: Text[] } {
  const { blockersOn, notEvaluated } = prepareFilters(pod, snapshot);
  return { verdicts: snapshot.nodes.map((node) => ({ node, blockers: blockersOn(node) })), notEvaluated };
}

/** For one node. For several, prepare the filters once. */
export function victimsOn(pod: RawPod, node: Node, snapshot: Snapshot): readonly Pod[] | undefined {
  return prepareFilters(pod, snapshot).victimsOn(node);
}
