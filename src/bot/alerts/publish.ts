import { randomUUID } from 'node:crypto';
import { failedWith, SlackFailure } from '../../slack/failure.js';
import { RetryAfter } from '../../state/errors.js';
import type { Lock } from '../../state/records.js';
import { defineJob, withLocks } from '../core/job.js';
import type { WorkerServices } from '../core/services.js';
import { titleOf } from './messages/wording.js';
import { publishContextOf } from './publish-context.js';
import { alertRecordsOf, incidentsOf, PUBLISH, threadsOf } from './records.js';
import { assignThreads, type ThreadAssignment } from './rules/grouping.js';
import { channelOf } from './rules/incident.js';
import { isBehind, membersByThread } from './rules/news.js';
import { overviewOf } from './rules/overview.js';
import type { Thread } from './rules/thread.js';
import { ThreadWriter } from './thread-writer.js';

/** Gives a post that timed out the time to land before we look for it. */
const SLACK_RETRY_MS = 2000;
/** A pass that has taken this long starts afresh, so that a new alert never waits behind many edits. */
const LONGEST_PASS_MS = 5000;

async function assignThread(
  services: WorkerServices,
  channel: string,
  { into, incidents }: ThreadAssignment,
): Promise<void> {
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
  const { incidents, threads } = await alertRecordsOf(services, services.cluster.name);
  return {
    incidents: incidents.filter((incident) => channelOf(incident) === channel),
    threads: threads.filter((thread) => thread.channel === channel),
  };
}

async function publishIn(services: WorkerServices, channel: string, lock: Lock): Promise<void> {
  const { config, clock, log } = services;
  const found = await recordsOf(services, channel);
  const assignments = assignThreads(found.incidents, found.threads, config.alerts.digest, clock.now());
  for (const assignment of assignments) await assignThread(services, channel, assignment);
  const { incidents, threads } = assignments.length > 0 ? await recordsOf(services, channel) : found;

  const context = await publishContextOf(services);
  const members = membersByThread(incidents);
  const newFirst = (a: Thread, b: Thread) =>
    Number(Boolean(a.message)) - Number(Boolean(b.message)) ||
    Number(a.digest) - Number(b.digest) ||
    a.createdAt - b.createdAt;
  const behind = threads.filter((thread) => isBehind(thread, members.get(thread.id) ?? [], context)).sort(newFirst);
  let retryMs: number | undefined;
  for (const thread of behind) {
    if (thread !== behind[0] && clock.now() - context.now > LONGEST_PASS_MS) throw new RetryAfter(retryMs ?? 0);
    try {
      await new ThreadWriter(services, thread, members.get(thread.id) ?? [], context, lock).write();
    } catch (error) {
      if (!(error instanceof SlackFailure)) throw error;
      log.warn({ err: error, channel, about: thread.title }, 'An alert could not be sent yet.');
      if (error.passing) retryMs = error.retryAfterMs || SLACK_RETRY_MS;
      if (failedWith(error, 'rate-limited', 'unreachable')) break;
    }
  }
  if (retryMs !== undefined) throw new RetryAfter(retryMs);
}

/** Puts a channel's new incidents into threads or the digest, then posts and edits whatever Slack lacks. */
export const publish = defineJob({
  ...PUBLISH,
  run: ({ channel }, services) =>
    withLocks(services, [`publish/${services.cluster.name}/${channel}`], (lock) => publishIn(services, channel, lock)),
});
