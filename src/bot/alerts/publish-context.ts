import { clusterStatus } from '../core/heartbeat.js';
import type { WorkerServices } from '../core/services.js';
import type { PublishContext } from './rules/news.js';

/** A blip is not worth an edit of every open thread. */
const STALE_AFTER_MS = 30_000;

/** Staleness is taken from the shared heartbeat, so that two replicas never edit a message back and forth. */
export async function publishContextOf(services: WorkerServices): Promise<PublishContext> {
  const { cluster, clock, config } = services;
  const { state, since = 0 } = await clusterStatus(services, cluster.name);
  const now = clock.now();
  const stale = state === 'blind' && now - since >= Math.min(STALE_AFTER_MS, config.alerts.blindFor);
  return { now, stale, gapMs: config.alerts.digest.within };
}
