import { type Stuck, stuckIn } from '../../../engine/index.js';
import type { Snapshot } from '../../../model/snapshot.js';
import { incidentKeyOf, type TopObject } from './subject.js';
import { type WorkloadState, workloadStateOf } from './workload-state.js';

/** Replicas share an owner, so only the first of them is traced to its workload. */
function* suspectsIn(snapshot: Snapshot): Generator<TopObject> {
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
 * Every subject that is stuck; of one with several objects, only the stuck ones. It yields undefined between the steps
 * of its search too, so that the caller can pause: with much stuck, a whole scan would delay the acks to Slack.
 */
export function* scanForStuck(snapshot: Snapshot, groupBy: readonly string[]): Generator<WorkloadState | undefined> {
  const seen = new Set<TopObject>();
  const groups = new Map<string, Map<TopObject, Stuck>>();
  for (const object of suspectsIn(snapshot)) {
    if (seen.has(object)) continue;
    seen.add(object);
    const stuck = stuckIn(object, snapshot);
    const key = stuck && incidentKeyOf(object, snapshot, groupBy);
    if (stuck && key) groups.set(key, (groups.get(key) ?? new Map()).set(object, stuck));
    yield undefined;
  }
  for (const [key, group] of groups) yield workloadStateOf(key, [...group.keys()], [...group.values()], snapshot);
}
