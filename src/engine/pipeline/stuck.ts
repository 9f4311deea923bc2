import { isPending, type Pod } from '../../model/pod.js';
import { identityOf, type ObjectRef, podRef, refOf } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import type { Workload } from '../../model/workload.js';
import { getOrCompute } from '../../util/memo.js';
import { topOwnerOf } from '../facts/owners/top-owner.js';
import type { DiagnoseOptions, Sources } from './context.js';
import { investigate } from './diagnose.js';
import type { Report } from './render-for-viewer.js';
import { controllersShortOfPods, missingPods } from './subject.js';
import { type Target, TargetError } from './target.js';

/** A workload, or a pod without one, that has Pending pods or lacks pods. */
export interface Stuck {
  /** What to diagnose. */
  readonly target: Target;
  /** The topmost owner, which may be a custom resource; or the pod. */
  readonly owner: ObjectRef;
  /** Oldest first. */
  readonly pending: readonly Pod[];
  /** How many pods its controller wants and has not created. */
  readonly uncreated: number;
}

export function targetOf(subject: Pod | Workload): Target {
  return { kind: 'kind' in subject ? subject.kind : 'Pod', namespace: subject.namespace, name: subject.name };
}

/** What is stuck about one workload or bare pod, by the snapshot alone; undefined when nothing is, or its namespace is going. */
export function stuckIn(subject: Pod | Workload, snapshot: Snapshot): Stuck | undefined {
  if (snapshot.tables.namespaces.get(subject.namespace)?.terminating) return undefined;
  const isWorkload = 'kind' in subject;
  const pending = (isWorkload ? snapshot.podsOf(subject) : [subject]).filter(isPending);
  const short = isWorkload ? controllersShortOfPods(subject, snapshot) : [];
  const uncreated = short.reduce((sum, controller) => sum + missingPods(controller, snapshot), 0);
  if (pending.length + uncreated === 0) return undefined;
  const owner = topOwnerOf(subject, snapshot) ?? (isWorkload ? subject : podRef(subject));
  pending.sort((a, b) => a.createdAt - b.createdAt);
  return { target: targetOf(subject), owner: refOf(owner), pending, uncreated };
}

/** The workloads and bare pods for which `stuckIn` may find something, each once. */
export function suspectsIn(snapshot: Snapshot, namespace?: string): Set<Pod | Workload> {
  const { workloads } = snapshot.tables;
  const suspects = new Set<Pod | Workload>();
  // Replicas share an owner, so only the first of them is traced to its workload.
  const traced = new Map<string | undefined, Workload | undefined>();
  for (const pod of snapshot.pendingPods) {
    if (namespace && pod.namespace !== namespace) continue;
    suspects.add(getOrCompute(traced, pod.owner?.uid, () => snapshot.workloadOf(pod)) ?? pod);
  }
  for (const controller of namespace ? workloads.by('namespace', namespace) : workloads.all()) {
    // A controller's count of its pods includes some that are terminating, and lags behind those that were rejected.
    if (Math.min(controller.existing, controller.ready) < controller.desired)
      suspects.add(snapshot.workloadOf(controller) ?? controller);
  }
  return suspects;
}

/** Everything that is stuck, in one namespace or all. */
export function findStuck(snapshot: Snapshot, namespace?: string): Stuck[] {
  return [...suspectsIn(snapshot, namespace)]
    .flatMap((suspect) => stuckIn(suspect, snapshot) ?? [])
    .sort((a, b) => identityOf(a.owner).localeCompare(identityOf(b.owner)));
}

/** Equal for unassigned replicas that every rule treats alike. */
function replicaKeyOf(pod: Pod): string {
  const unique = pod.nodeName || pod.nominatedNodeName || pod.claims.some((claim) => claim.ephemeral);
  const interchangeable = !unique && (pod.owner?.kind === 'ReplicaSet' || pod.owner?.kind === 'Job');
  return interchangeable ? JSON.stringify([pod.owner?.uid, pod.labels, pod.waitingReason]) : pod.name;
}

/**
 * A report for each Pending pod, and for each workload that has none but lacks pods. Identical replicas share one
 * diagnosis; a pod that is deleted meanwhile is passed over.
 */
export async function* investigateAll(
  sources: Sources,
  namespace?: string,
  options?: DiagnoseOptions,
): AsyncGenerator<Report> {
  const unlessGone = (target: Target) =>
    investigate(target, sources, options).catch((error: unknown) => {
      if (error instanceof TargetError && error.problem === 'not-found') return undefined;
      throw error;
    });
  for (const { target, pending } of findStuck(sources.snapshot, namespace)) {
    const report = pending.length === 0 && (await unlessGone(target));
    if (report) yield report;
    const shared = new Map<string, Report | undefined>();
    for (const pod of pending) {
      const key = replicaKeyOf(pod);
      const twin = shared.get(key);
      const own = twin ?? (await unlessGone(targetOf(pod)));
      if (own?.stage === 'unscheduled') shared.set(key, own);
      if (!twin && own) yield own;
      if (twin) {
        yield {
          ...twin,
          pod: { namespace: pod.namespace, name: pod.name },
          stuckSince: new Date(pod.createdAt).toISOString(),
        };
      }
    }
  }
}
