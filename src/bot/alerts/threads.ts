import type { Diagnosis } from '../../engine/index.js';
import { enqueue } from '../core/job.js';
import type { Services, WorkerServices } from '../core/services.js';
import { incidentsOf, threadsOf } from './collections.js';
import { isOpen } from './rules/incident.js';
import { keyOfPart } from './rules/subject.js';
import { clusterOfThread, isSnoozed, type Thread } from './rules/thread.js';
import { RECHECK, requestPublish } from './specs.js';

/*
 * What buttons and commands do to alert threads. Each change is shown by an edit of the thread's first message, and
 * resolves to the thread, or to undefined if it is no longer on record. Callers decide who may do and see what.
 */

export const SNOOZE_LENGTHS = { '1h': 3_600_000, '8h': 8 * 3_600_000, resolved: null } as const;
export type SnoozeLength = keyof typeof SNOOZE_LENGTHS;

export function readThread(services: Services, id: string): Promise<Thread | undefined> {
  return threadsOf(services, clusterOfThread(id)).get(id);
}

async function allThreads(services: Services): Promise<Thread[]> {
  return (await Promise.all(services.config.clusters.map(({ name }) => threadsOf(services, name).values()))).flat();
}

/** The thread whose first message this is. */
export async function threadAt(services: Services, channel: string, ts: string): Promise<Thread | undefined> {
  return (await allThreads(services)).find(({ message }) => message?.channel === channel && message.ts === ts);
}

/** The posted thread of the open incident that a diagnosis is about. */
export async function findThread(
  services: WorkerServices,
  about: Pick<Diagnosis<unknown>, 'pod' | 'workload'>,
): Promise<Thread | undefined> {
  const { cluster, config } = services;
  const { snapshot, release } = cluster.pin();
  const pod = about.pod && snapshot.pod(about.pod.namespace, about.pod.name);
  const part = pod ? (snapshot.workloadOf(pod) ?? pod) : about.workload && snapshot.workload(about.workload);
  const key = part && keyOfPart(part, snapshot, config.alerts.groupJobsBy);
  release();
  const incident = key ? await incidentsOf(services, cluster.name).get(key) : undefined;
  const thread = incident?.thread && isOpen(incident) ? await readThread(services, incident.thread.id) : undefined;
  return thread?.message && thread;
}

async function change(services: Services, id: string, edit: (thread: Thread) => Partial<Thread>) {
  const cluster = clusterOfThread(id);
  const thread = await threadsOf(services, cluster).update(
    id,
    (current) => current && { ...current, ...edit(current), revision: current.revision + 1 },
  );
  if (thread) await requestPublish(services, cluster, thread.channel);
  return thread;
}

/** "I'm on it". It stops reminders; a later claim takes over. */
export function claimThread(services: Services, id: string, user: string): Promise<Thread | undefined> {
  return change(services, id, () => ({ claimedBy: user }));
}

export function snoozeThread(services: Services, id: string, user: string, length: SnoozeLength) {
  const ms = SNOOZE_LENGTHS[length];
  return change(services, id, () => ({ snooze: { by: user, until: ms === null ? null : services.clock.now() + ms } }));
}

export function liftSnooze(services: Services, id: string): Promise<Thread | undefined> {
  return change(services, id, () => ({ snooze: undefined }));
}

/** In all clusters, the first to end first. */
export async function listSnoozedThreads(services: Services): Promise<Thread[]> {
  const end = ({ snooze }: Thread) => snooze?.until ?? Number.MAX_SAFE_INTEGER;
  const threads = await allThreads(services);
  return threads.filter((thread) => isSnoozed(thread, services.clock.now())).sort((a, b) => end(a) - end(b));
}

/** Shows in the first message who has applied or undone a fix. */
export function noteFix(services: Services, id: string, fix: NonNullable<Thread['fix']>): Promise<Thread | undefined> {
  return change(services, id, () => ({ fix }));
}

/** Renders the first message again from a fresh diagnosis. */
export function refreshThread(services: Services, id: string): Promise<Thread | undefined> {
  return change(services, id, () => ({}));
}

/** Diagnoses the thread's workloads now; the first message then shows the result and its time. */
export async function recheckThread(services: Services, id: string): Promise<Thread | undefined> {
  const thread = await readThread(services, id);
  if (thread) await enqueue(services, RECHECK, clusterOfThread(id), { thread: id }, { dedupeKey: id });
  return thread;
}
