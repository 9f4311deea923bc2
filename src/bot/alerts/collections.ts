import { defineCollection } from '../../state/collection.js';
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
