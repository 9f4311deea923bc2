import { randomUUID } from 'node:crypto';
import { failedWith, SlackFailure } from '../../slack/failure.js';
import { LockBusyError, RetryAfter } from '../../state/errors.js';
import type { Lock } from '../../state/records.js';
import { defineJob } from '../core/job.js';
import type { WorkerServices } from '../core/services.js';
import { incidentsOf, threadsOf } from './collections.js';
import { titleOf } from './messages/wording.js';
import { momentOf } from './publish-context.js';
import { type Placement, place } from './rules/grouping.js';
import { channelOf } from './rules/incident.js';
import { overviewOf } from './rules/overview.js';
import type { Thread } from './rules/thread.js';
import { isBehind, membersByThread } from './rules/upkeep.js';
import { PUBLISH } from './specs.js';
import { ThreadWriter } from './thread-writer.js';

/** Gives a post that timed out the time to land before we look for it. */
const SLACK_RETRY_MS = 2000;
const LOCK_RETRY_MS = 1000;
/** A pass that has taken this long starts afresh, so that a new alert never waits behind many edits. */
const LONGEST_PASS_MS = 5000;

async function house(services: WorkerServices, channel: string, { into, incidents }: Placement): Promise<void> {
  const { cluster, clock } = services;
  const now = clock.now();
  const id = typeof into === 'string' ? `${cluster.name}/${randomUUID()}` : into.id;
  const fresh: Thread = {
    id,
    channel,
    digest: into === 'digest',
    createdAt: now,
    joinedAt: now,
    outbox: [],
    title: titleOf(overviewOf(incidents)),
    namespaces: [...new Set(incidents.map(({ target }) => target.namespace))],
    target: incidents[0].target,
    resolved: false,
    revision: 0,
  };
  await threadsOf(services, cluster.name).update(id, (current) => ({ ...(current ?? fresh), joinedAt: now }));
  for (const { key } of incidents) {
    await incidentsOf(services, cluster.name).update(
      key,
      (current) => current && { ...current, thread: { id, channel } },
    );
  }
}

async function recordsOf(services: WorkerServices, channel: string) {
  const { name } = services.cluster;
  const [incidents, threads] = await Promise.all([
    incidentsOf(services, name).values(),
    threadsOf(services, name).values(),
  ]);
  return {
    incidents: incidents.filter((incident) => channelOf(incident) === channel),
    threads: threads.filter((thread) => thread.channel === channel),
  };
}

async function publishIn(services: WorkerServices, channel: string, lock: Lock): Promise<void> {
  const { config, clock, log } = services;
  const found = await recordsOf(services, channel);
  const placements = place(found.incidents, found.threads, config.alerts.digest, clock.now());
  for (const placement of placements) await house(services, channel, placement);
  const { incidents, threads } = placements.length > 0 ? await recordsOf(services, channel) : found;

  const moment = await momentOf(services);
  const members = membersByThread(incidents);
  const newFirst = (a: Thread, b: Thread) =>
    Number(Boolean(a.message)) - Number(Boolean(b.message)) || a.createdAt - b.createdAt;
  const behind = threads.filter((thread) => isBehind(thread, members.get(thread.id) ?? [], moment)).sort(newFirst);
  let retryMs: number | undefined;
  for (const thread of behind) {
    if (thread !== behind[0] && clock.now() - moment.now > LONGEST_PASS_MS) throw new RetryAfter(retryMs ?? 0);
    try {
      await new ThreadWriter(services, thread, members.get(thread.id) ?? [], moment, lock).write();
    } catch (error) {
      if (!(error instanceof SlackFailure)) throw error;
      log.warn({ channel, code: error.code, about: thread.title }, 'An alert could not be sent yet.');
      if (error.passing) retryMs = error.retryAfterMs || SLACK_RETRY_MS;
      if (failedWith(error, 'rate-limited', 'unreachable')) break;
    }
  }
  if (retryMs !== undefined) throw new RetryAfter(retryMs);
}

/** Puts a channel's new incidents into threads or the digest, then posts and edits whatever Slack lacks. */
export const publish = defineJob({
  ...PUBLISH,
  async run({ channel }, services) {
    try {
      await services.records.withLock(`publish/${services.cluster.name}/${channel}`, (lock) =>
        publishIn(services, channel, lock),
      );
    } catch (error) {
      throw error instanceof LockBusyError ? new RetryAfter(LOCK_RETRY_MS) : error;
    }
  },
});
