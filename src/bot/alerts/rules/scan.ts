import { type Stuck, stuckIn } from '../../../engine/index.js';
import type { Snapshot } from '../../../model/snapshot.js';
import { keyOfPart, type Part } from './subject.js';
import { type Sighting, sightingOf } from './workload-state.js';

/** Replicas share an owner, so only the first of them is traced to its workload. */
function* suspectsIn(snapshot: Snapshot): Generator<Part> {
  const traced = new Set<string | undefined>();
  for (const pod of snapshot.pendingPods) {
    if (traced.has(pod.owner?.uid)) continue;
    const workload = pod.owner && snapshot.workloadOf(pod);
    if (workload) traced.add(pod.owner?.uid);
    yield workload ?? pod;
  }
  for (const controller of snapshot.tables.workloads.all()) {
    if (controller.existing < controller.desired) yield snapshot.workloadOf(controller) ?? controller;
  }
}

/**
 * Every subject that is stuck; of one with several parts, only the stuck ones. It yields undefined between the steps
 * of its search too, so that the caller can pause: in a storm, a whole count is too long to hold up Slack's acks.
 */
export function* census(snapshot: Snapshot, groupBy: readonly string[]): Generator<Sighting | undefined> {
  const seen = new Set<Part>();
  const groups = new Map<string, Map<Part, Stuck>>();
  for (const part of suspectsIn(snapshot)) {
    if (seen.has(part)) continue;
    seen.add(part);
    const stuck = stuckIn(part, snapshot);
    const key = stuck && keyOfPart(part, snapshot, groupBy);
    if (stuck && key) groups.set(key, (groups.get(key) ?? new Map()).set(part, stuck));
    yield undefined;
  }
  for (const [key, group] of groups) yield sightingOf(key, [...group.keys()], [...group.values()], snapshot);
}
