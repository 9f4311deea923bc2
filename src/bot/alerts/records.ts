import { z } from 'zod';
import { defineCollection } from '../../state/collection.js';
import { enqueue, type JobSpec } from '../core/job.js';
import type { Services } from '../core/services.js';
import { Incident } from './rules/incident.js';
import { Thread } from './rules/thread.js';

/** Sweeps remove what is over long before this; it bounds what a cluster that is gone leaves behind. */
const RETENTION_MS = 7 * 86_400_000;

const INCIDENTS = defineCollection({ name: 'incidents', version: 1, schema: Incident, ttlMs: RETENTION_MS });
const THREADS = defineCollection({ name: 'threads', version: 1, schema: Thread, ttlMs: RETENTION_MS });

export const incidentsOf = ({ records }: Services, cluster: string) => records.of(INCIDENTS, cluster);
export const threadsOf = ({ records }: Services, cluster: string) => records.of(THREADS, cluster);

/** A cluster's incidents and threads. Only those written since the last call are read from the store. */
export async function alertRecordsOf(services: Services, cluster: string) {
  const threads = await threadsOf(services, cluster).mirrored();
  return { threads, incidents: await incidentsOf(services, cluster).mirrored() };
}

export const RECONCILE = {
  name: 'reconcile',
  lane: 'incidents',
  payload: z.object({ key: z.string(), firstSeenAt: z.number().optional() }),
} satisfies JobSpec;

export const RECHECK = {
  name: 'recheck-thread',
  lane: 'commands',
  payload: z.object({ thread: z.string() }),
} satisfies JobSpec;

export const PUBLISH = {
  name: 'publish',
  lane: 'posts',
  payload: z.object({ channel: z.string() }),
} satisfies JobSpec;

export function requestReconcile(
  services: Services,
  cluster: string,
  key: string,
  firstSeenAt?: number,
): Promise<void> {
  return enqueue(services, RECONCILE, cluster, { key, firstSeenAt }, { dedupeKey: key });
}

export function requestPublish(services: Services, cluster: string, channel: string, delayMs = 0): Promise<void> {
  return enqueue(services, PUBLISH, cluster, { channel }, { dedupeKey: channel, delayMs });
}
