import type { Target } from '../../../engine/index.js';
import { type Stuck, stuckIn, suspectsIn } from '../../../engine/index.js';
import { isActive, type Pod } from '../../../model/pod.js';
import type { Snapshot } from '../../../model/snapshot.js';
import type { Counts } from './incident.js';
import {
  type IncidentSubject,
  incidentKeyOf,
  isController,
  podsOf,
  subjectNamed,
  type TopObject,
  topObjectsOf,
} from './subject.js';

/** One subject as a snapshot shows it. */
export interface WorkloadState {
  readonly key: string;
  readonly subject: IncidentSubject;
  /** None when it is gone. */
  readonly objects: readonly TopObject[];
  readonly pods: readonly Pod[];
  /** Oldest first. */
  readonly pending: readonly Pod[];
  readonly counts: Counts;
  /** What to diagnose; undefined when nothing is stuck. */
  readonly target: Target | undefined;
}

export const hasStarted = (pod: Pod) => pod.phase !== 'Pending' && pod.nodeName !== undefined;

function desiredOf(object: TopObject, snapshot: Snapshot): number {
  if (!isController(object)) return isActive(object) ? 1 : 0;
  const runs = object.kind === 'CronJob' ? snapshot.childrenOf(object) : [object];
  return runs.reduce((sum, run) => sum + run.desired, 0);
}

/** Owners whose bare pods run once, by the kinds' customary names. A slim pod does not keep its `restartPolicy`. */
const BATCH_KINDS = /(Job|Run|Runner|Workflow|Application|Build|Task|Backup|Restore|Node)$/;

function vitalityOf(objects: readonly TopObject[], [pod]: readonly Pod[]): boolean | undefined {
  if (pod && pod.footprint.priority < 0) return false;
  return (
    objects.some((object) => !isController(object) && object.owner && !BATCH_KINDS.test(object.owner.kind)) || undefined
  );
}

export function workloadStateOf(
  key: string,
  objects: readonly TopObject[],
  stuck: readonly Stuck[],
  snapshot: Snapshot,
): WorkloadState {
  const age = ({ pending }: Stuck) => pending[0]?.createdAt ?? Number.MAX_SAFE_INTEGER;
  const pods = objects.flatMap((object) => podsOf(object, snapshot));
  const pending = stuck.flatMap((one) => one.pending).sort((a, b) => a.createdAt - b.createdAt);
  const service = objects.some((object) => isController(object) && object.kind !== 'Job' && object.kind !== 'CronJob');
  const present = service ? pods.filter(isActive) : pods;
  return {
    key,
    subject: subjectNamed(key),
    objects,
    pods,
    pending,
    target: stuck.toSorted((a, b) => age(a) - age(b))[0]?.target,
    counts: {
      service,
      vital: vitalityOf(objects, pending),
      desired: objects.reduce((sum, object) => sum + desiredOf(object, snapshot), 0),
      serving: present.filter((pod) => pod.ready && isActive(pod)).length,
      started: present.filter(hasStarted).length,
      pending: pending.length,
      uncreated: stuck.reduce((sum, one) => sum + one.uncreated, 0),
    },
  };
}

export function readWorkloadState(key: string, snapshot: Snapshot, groupBy: readonly string[]): WorkloadState {
  const objects = topObjectsOf(key, snapshot, groupBy);
  return workloadStateOf(
    key,
    objects,
    objects.flatMap((object) => stuckIn(object, snapshot) ?? []),
    snapshot,
  );
}

/** Changes when a diagnosis may have: the longest-stuck pod is another, or has moved on. */
export function fingerprintOf({ pending: [pod] }: WorkloadState): string {
  return [pod?.uid, pod?.nodeName, pod?.nominatedNodeName, pod?.waitingReason].join(' ');
}

/**
 * Every subject that is stuck; of one with several objects, only the stuck ones. It yields undefined between the steps
 * of its search too, so that the caller can pause: with much stuck, a whole scan would delay the acks to Slack.
 */
export function* scanForStuck(snapshot: Snapshot, groupBy: readonly string[]): Generator<WorkloadState | undefined> {
  const groups = new Map<string, Map<TopObject, Stuck>>();
  for (const object of suspectsIn(snapshot)) {
    const stuck = stuckIn(object, snapshot);
    const key = stuck && incidentKeyOf(object, snapshot, groupBy);
    if (stuck && key) groups.set(key, (groups.get(key) ?? new Map()).set(object, stuck));
    yield undefined;
  }
  for (const [key, group] of groups) yield workloadStateOf(key, [...group.keys()], [...group.values()], snapshot);
}
