import { z } from 'zod';
import { enqueue, type JobSpec } from '../core/job.js';
import type { Services } from '../core/services.js';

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
