import type { ClusterEvent } from '../../model/event.js';
import { found, type Lookup } from '../../model/lookup.js';
import { nearMisses } from '../../model/near-miss.js';
import { isActive, isFinished, isPending, type Pod, slimPod } from '../../model/pod.js';
import type { RawPod } from '../../model/raw.js';
import { keyOf, podRef } from '../../model/reference.js';
import type { Gap, Snapshot } from '../../model/snapshot.js';
import { join, list, NOTHING, plain, render, say } from '../../model/text.js';
import { type RawWorkload, templateOf, type Workload } from '../../model/workload.js';
import { identityIn } from '../admission/identity.js';
import { admissionIn, podFromTemplate } from '../admission/pod-from-template.js';
import type { Stage } from './diagnosis.js';
import { describeGaps } from './gaps.js';
import { type Target, TargetError } from './target.js';

/** The pod that a diagnosis is about. */
export interface Subject {
  readonly stage: Stage;
  readonly pod: RawPod;
  readonly record: Pod;
  readonly workload: Workload | undefined;
  /** At stage `not-created`, the controller that should have made the pod. */
  readonly creator?: Workload;
}

const MAX_SUGGESTIONS = 3;
/** How many of a workload's pods are tried, in case the cache lists some that are already gone. */
const MAX_ATTEMPTS = 3;

export function stageOf(pod: Pod): Stage {
  if (isFinished(pod)) return 'finished';
  if (pod.terminating) return 'terminating';
  if (!pod.nodeName) return 'unscheduled';
  if (pod.phase === 'Pending') return 'starting';
  return pod.ready ? 'running' : 'unhealthy';
}

/** The controllers under a workload, or the workload itself, that have fewer pods than they want; newest first. */
export function controllersShortOfPods(workload: Workload, snapshot: Snapshot): Workload[] {
  const children = snapshot.childrenOf(workload);
  return (children.length > 0 ? children : [workload])
    .filter((controller) => !controller.terminating && missingPods(controller, snapshot) > 0)
    .sort((a, b) => b.createdAt - a.createdAt);
}

export function missingPods(controller: Workload, snapshot: Snapshot): number {
  return controller.desired === 0
    ? 0
    : Math.max(0, controller.desired - snapshot.podsOf(controller).filter(isActive).length);
}

function suggestionsFor({ kind, namespace, name }: Target, snapshot: Snapshot): Target[] {
  const pods = kind === 'Pod' ? snapshot.podsIn(namespace) : [];
  const workloads = snapshot.tables.workloads.by('namespace', namespace).filter((workload) => !workload.owner);
  const candidates = new Map<string, Target>([
    ...pods.map((pod) => [pod.name, { kind: 'Pod', namespace, name: pod.name }] as const),
    ...workloads.map((workload) => [workload.name, { kind: workload.kind, namespace, name: workload.name }] as const),
  ]);
  const names = [name, ...nearMisses(name, candidates.keys()).map((miss) => miss.name)];
  return names
    .flatMap((near) => candidates.get(near) ?? [])
    .filter((near) => near.kind !== kind || near.name !== name)
    .slice(0, MAX_SUGGESTIONS);
}

function notFound(target: Target, snapshot: Snapshot): TargetError {
  const suggestions = suggestionsFor(target, snapshot);
  const names = suggestions.map(({ kind, namespace, name }) =>
    keyOf(namespace, kind === 'Pod' ? name : `${kind.toLowerCase()}/${name}`),
  );
  const hint = names.length > 0 ? say`; the nearest ${plain(names.length > 1 ? 'are' : 'is')} ${list(names)}` : NOTHING;
  const kind = plain(target.kind === 'Pod' ? 'pod' : target.kind);
  const message = say`There is no ${kind} ${target.name} in the namespace ${target.namespace}${hint}.`;
  return new TargetError(render(message), 'not-found', suggestions);
}

function unreadable(target: Target, gap: Gap): TargetError {
  const reason = join(
    describeGaps([{ ...gap, kind: target.kind, namespace: target.namespace, name: target.name }]),
    ' ',
  );
  return new TargetError(render(reason), 'unreadable');
}

function subjectOfPod(pod: RawPod, snapshot: Snapshot): Subject {
  const record = slimPod(pod);
  return { stage: stageOf(record), pod, record, workload: snapshot.workloadOf(record) };
}

async function neverCreated(target: Target, creator: Workload, snapshot: Snapshot, lookup: Lookup): Promise<Subject> {
  const read = await lookup.get<RawWorkload>(creator);
  if (read.status === 'unknown') throw unreadable(target, read.gap);
  const template = read.status === 'found' && templateOf(read.value);
  if (!template) throw notFound(target, snapshot);
  const admission = await admissionIn(creator.namespace, template, snapshot, lookup);
  const pod = podFromTemplate(template, identityIn(read.value, snapshot), admission);
  return { ...subjectOfPod(pod, snapshot), stage: 'not-created', creator };
}

/** The pods that could stand for a workload, most telling first; none when what matters is a pod that it lacks. */
function representatives(workload: Workload, short: readonly Workload[], snapshot: Snapshot): Pod[] {
  const pods = snapshot.podsOf(workload).toSorted((a, b) => a.createdAt - b.createdAt || a.name.localeCompare(b.name));
  const pending = pods.filter(isPending);
  if (pending.length > 0) return pending;
  if (short.some((controller) => controller.failsToCreate)) return [];
  const unhealthy = pods.filter((pod) => isActive(pod) && !pod.ready);
  if (unhealthy.length > 0) return unhealthy;
  if (short.length > 0) return [];
  const active = pods.filter(isActive);
  if (active.length > 0) return active;
  return workload.kind === 'Job' || workload.kind === 'CronJob' ? pods.reverse() : [];
}

async function subjectOfWorkload(target: Target, snapshot: Snapshot, lookup: Lookup): Promise<Subject> {
  const workload = snapshot.workload(target);
  if (!workload) {
    const gap = snapshot.gaps.find(({ kind, problem }) => kind === target.kind && problem !== 'not-saved');
    throw gap && !gap.name && gap.problem !== 'forbidden' ? unreadable(target, gap) : notFound(target, snapshot);
  }
  const short = controllersShortOfPods(workload, snapshot);
  for (const candidate of representatives(workload, short, snapshot).slice(0, MAX_ATTEMPTS)) {
    const read = await lookup.get<RawPod>(podRef(candidate));
    if (read.status === 'unknown') throw unreadable(target, read.gap);
    if (read.status === 'found') return subjectOfPod(read.value, snapshot);
  }
  return neverCreated(target, short[0] ?? workload, snapshot, lookup);
}

export async function subjectOf(target: Target, snapshot: Snapshot, lookup: Lookup): Promise<Subject> {
  if (target.kind !== 'Pod') return subjectOfWorkload(target, snapshot, lookup);
  const read = await lookup.get<RawPod>(podRef(target));
  if (read.status === 'unknown') throw unreadable(target, read.gap);
  const pod = found(read);
  if (!pod) throw notFound(target, snapshot);
  return subjectOfPod(pod, snapshot);
}

/** The pod's events, newest first; for a pod that was never created, those of its controller. */
export async function eventsOf(
  { record, creator }: Pick<Subject, 'record' | 'creator'>,
  lookup: Lookup,
): Promise<ClusterEvent[]> {
  const { kind, name, uid } = creator ?? { ...record, kind: 'Pod' };
  const events = found(await lookup.events({ namespace: record.namespace, kind, name })) ?? [];
  // A StatefulSet reuses its pods' names, and the events of an earlier pod outlive it.
  return events.filter(({ about }) => !about.uid || !uid || about.uid === uid);
}
