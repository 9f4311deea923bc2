import type { Target } from '../../engine/index.js';
import { objectsUnder, topOwnerOf } from '../../engine/index.js';
import { isActive, isFinished, type Pod } from '../../model/pod.js';
import type { Snapshot } from '../../model/snapshot.js';
import { locate } from '../../model/tables.js';
import type { RawWorkload } from '../../model/workload.js';
import { some } from '../../slack/phrases.js';
import type { Baseline, Run } from './journal.js';

export interface FixProgress {
  /** `idle`: it wants no pod any more, which is not a recovery. */
  readonly state: 'ready' | 'waiting' | 'idle' | 'gone';
  readonly desired: number;
  readonly ready: number;
  /** The pods that have been given a node since the fix. */
  readonly scheduled: readonly Pod[];
  /** The oldest pod that was made since the fix and is not ready. Older pods show only the cause that was fixed. */
  readonly straggler?: Pod;
}

const shortUid = (pod: Pod) => pod.uid.slice(0, 8);

function podsOf(subject: Target, owner: Baseline['owner'], snapshot: Snapshot): readonly Pod[] {
  if (owner) return objectsUnder([owner], snapshot).flatMap((part) => ('kind' in part ? snapshot.podsOf(part) : part));
  if (subject.kind === 'Pod') return [snapshot.pod(subject.namespace, subject.name) ?? []].flat();
  const workload = snapshot.workload(subject);
  return workload ? snapshot.podsOf(workload) : [];
}

export function baselineOf(subject: Target, snapshot: Snapshot): Baseline {
  const record = subject.kind === 'Pod' ? snapshot.pod(subject.namespace, subject.name) : snapshot.workload(subject);
  const top = record && topOwnerOf(record, snapshot);
  const owner = top && !locate(top) ? { kind: top.kind, namespace: top.namespace, name: top.name } : undefined;
  const pods = podsOf(subject, owner, snapshot).map((pod) => [shortUid(pod), Boolean(pod.nodeName)]);
  return { podsBefore: Object.fromEntries(pods), ...(owner && { owner }) };
}

/** Old pods that still serve must not pass for the result of the fix. */
function hasRolledOut(live: RawWorkload): boolean {
  if (live.kind === 'Job' || live.kind === 'CronJob') return true;
  if ((live.status?.observedGeneration ?? 0) < (live.metadata.generation ?? 0)) return false;
  if (live.kind === 'Deployment') {
    const { replicas = 0, updatedReplicas = 0, readyReplicas = 0 } = live.status ?? {};
    return replicas === updatedReplicas && readyReplicas >= (live.spec?.replicas ?? 1);
  }
  if (live.kind === 'ReplicaSet' || live.spec?.updateStrategy?.type === 'OnDelete') return true;
  if (live.kind === 'DaemonSet') {
    return (live.status?.updatedNumberScheduled ?? 0) >= (live.status?.desiredNumberScheduled ?? 0);
  }
  const held = live.spec?.updateStrategy?.rollingUpdate?.partition ?? 0;
  return (live.status?.updatedReplicas ?? 0) >= (live.spec?.replicas ?? 1) - held;
}

/** How far the subject's pods have come. `live` is the workload as just read; a bare pod has none. */
export function progressOf(
  subject: Target,
  live: RawWorkload | undefined,
  snapshot: Snapshot,
  { podsBefore: before, owner }: Baseline,
): FixProgress {
  const pods = podsOf(subject, owner, snapshot).toSorted((a, b) => a.createdAt - b.createdAt);
  const active = pods.filter(isActive);
  const ready = active.filter((pod) => pod.ready).length;
  const scheduled = pods.filter((pod) => pod.nodeName && !pod.terminating && !before[shortUid(pod)]);
  const desired =
    subject.kind === 'Pod'
      ? 1
      : Math.max(snapshot.workload(subject)?.desired ?? 0, subject.kind === 'CronJob' ? active.length : 0);
  const straggler = active.find((pod) => !pod.ready && !(shortUid(pod) in before));
  const facts = { desired, ready, scheduled, straggler };
  if (owner) {
    const isDone = scheduled.length > 0 && ready === active.length;
    return { ...facts, desired: active.length, state: isDone ? 'ready' : 'waiting' };
  }
  if (subject.kind === 'Pod' ? pods.length === 0 : !live) return { ...facts, state: 'gone' };
  const ranToItsEnd = active.length === 0 && scheduled.some((pod) => isFinished(pod) && pod.phase === 'Succeeded');
  if (ranToItsEnd) return { ...facts, state: 'ready' };
  if (desired === 0 && active.length === 0) return { ...facts, state: 'idle' };
  const isReady = ready === active.length && ready >= desired && (!live || hasRolledOut(live));
  return { ...facts, state: isReady ? 'ready' : 'waiting' };
}

/** A CronJob's Jobs keep the template that they were made from, so a fix leaves those that are stuck to a person. */
export function nextStepFor({ request: { offer }, steps, podsBefore }: Run, snapshot: Snapshot): string | undefined {
  if (!steps.some(({ target }) => target.kind === 'CronJob')) return undefined;
  const stuck = podsOf(offer.subject, undefined, snapshot).filter(
    (pod) => isActive(pod) && !pod.ready && shortUid(pod) in podsBefore,
  );
  const jobs = [
    ...new Set(stuck.flatMap(({ owner }) => (owner ? `\`${offer.subject.namespace}/${owner.name}\`` : []))),
  ];
  if (jobs.length === 0) return undefined;
  return `Delete Job ${some(jobs, 3)}. It keeps the old template, and under \`concurrencyPolicy: Forbid\` no new Job starts while it exists.`;
}
