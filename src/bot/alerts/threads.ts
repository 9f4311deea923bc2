import { covers } from '../../access/scope.js';
import type { Target } from '../../engine/index.js';
import type { Message } from '../../slack/blocks.js';
import type { Audience } from '../core/audience.js';
import { withSnapshot } from '../core/diagnose.js';
import { enqueue } from '../core/job.js';
import { clusterOfThread, type Services, type WorkerServices } from '../core/services.js';
import { lookUpTarget } from '../core/target.js';
import { snoozesMessage } from './messages/snoozes.js';
import { incidentsOf, RECHECK, requestPublish, threadsOf } from './records.js';
import { incidentKeyOf } from './rules/subject.js';
import { isSnoozed, type Thread } from './rules/thread.js';

/* How buttons, commands and the other features find and change threads. Undefined is one that is no longer on record. */

export function readThread(services: Services, id: string): Promise<Thread | undefined> {
  return threadsOf(services, clusterOfThread(id)).get(id);
}

async function allThreads(services: Services): Promise<Thread[]> {
  return (await Promise.all(services.config.clusters.map(({ name }) => threadsOf(services, name).mirrored()))).flat();
}

export async function threadAt(services: Services, channel: string, ts: string): Promise<Thread | undefined> {
  return (await allThreads(services)).find(({ message }) => message?.channel === channel && message.ts === ts);
}

export async function findThread(services: WorkerServices, target: Target): Promise<Thread | undefined> {
  const { cluster, config } = services;
  const key = await withSnapshot(services, (snapshot) => {
    const object = lookUpTarget(target, snapshot);
    return object && incidentKeyOf(snapshot.workloadOf(object) ?? object, snapshot, config.alerts.groupJobsBy);
  });
  const incident = key ? await incidentsOf(services, cluster.name).get(key) : undefined;
  const thread = incident?.thread && (await readThread(services, incident.thread.id));
  return thread?.message && thread;
}

/** Writes the changes, and has the first message rendered again from a fresh diagnosis. */
export async function changeThread(services: Services, id: string, changes: Partial<Thread>) {
  const cluster = clusterOfThread(id);
  const thread = await threadsOf(services, cluster).update(
    id,
    (current) => current && { ...current, ...changes, revision: current.revision + 1 },
  );
  if (thread) await requestPublish(services, cluster, thread.channel);
  return thread;
}

export const noteFix = (services: Services, id: string, fixed: Target) => changeThread(services, id, { fixed });

/** A length of null lasts until the thread is resolved. */
export function snoozeThread(services: Services, id: string, by: string, ms: number | null) {
  return changeThread(services, id, { snooze: { by, until: ms === null ? null : services.clock.now() + ms } });
}

/** Diagnoses the thread's workloads now; the first message then shows the result and its time. */
export async function recheckThread(services: Services, id: string): Promise<Thread | undefined> {
  const thread = await readThread(services, id);
  if (thread) await enqueue(services, RECHECK, clusterOfThread(id), { thread: id }, { dedupeKey: id });
  return thread;
}

/** A thread's title may name any of its namespaces, so all must be visible, unless it is in this very channel. */
export async function maySeeThread(audience: Audience, channel: string, thread: Thread): Promise<boolean> {
  if (thread.message?.channel === channel) return true;
  const scope = await audience.scopeIn(clusterOfThread(thread.id));
  return [thread.target.namespace, ...thread.namespaces].every((namespace) => covers(scope, namespace));
}

/** The snoozed threads of all clusters, the first to end first. */
export async function snoozeReport(services: Services, audience: Audience, channel: string): Promise<Message> {
  const now = services.clock.now();
  const end = ({ snooze }: Thread) => snooze?.until ?? Number.MAX_SAFE_INTEGER;
  const threads = (await allThreads(services))
    .filter((thread) => isSnoozed(thread, now))
    .sort((a, b) => end(a) - end(b));
  const visible = await Promise.all(threads.map((thread) => maySeeThread(audience, channel, thread)));
  return snoozesMessage(threads.filter((_, index) => visible[index]));
}
