import { deepEqual } from 'node:assert/strict';
import { SWEEP_EVERY_MS } from '../../../src/bot/alerts/rules/while-stuck.js';
import { sweep } from '../../../src/bot/alerts/sweep.js';
import { Watcher } from '../../../src/bot/alerts/watcher.js';
import { beat } from '../../../src/bot/core/heartbeat.js';
import { runJob } from '../../../src/bot/core/job.js';
import { DUTIES, FEATURES } from '../../../src/bot/features.js';
import { sourceFromObjects } from '../../../src/cluster/saved/source.js';
import { Config } from '../../../src/config/schema/config.js';
import { Environment } from '../../../src/config/schema/environment.js';
import { SlackFailure } from '../../../src/slack/failure.js';
import { EmbeddedStorage } from '../../../src/state/embedded/storage.js';
import { RetryAfter } from '../../../src/state/errors.js';
import { Records } from '../../../src/state/records.js';
import { createLog } from '../../../src/telemetry/log.js';
import { createMetrics } from '../../../src/telemetry/metrics.js';
import { deployment, NOW, node, withPods } from '../../support/objects.js';
import { messageProblems, textOf } from '../../support/slack/stand-in.js';

export const CHANNEL = 'C0ALERTS';
export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;

/** A Deployment whose selector no node matches. A pod is a node's name, or null while it is Pending. */
export const service = (id, pods, options = {}) =>
  withPods(deployment(id, { replicas: pods.length, nodeSelector: { pool: 'none' }, ...options }), pods);

function recordingSlack(clock) {
  const messages = [];
  /** By channel: `shared`, or the kind of failure that every call there meets. */
  const channels = {};
  const check = (channel, content) => {
    if (channels[channel] && channels[channel] !== 'shared')
      throw new SlackFailure(channels[channel], channels[channel]);
    deepEqual(messageProblems(content), []);
  };
  const sender = {
    channel: async (id) => ({ shared: channels[id] === 'shared', direct: false }),
    async post(channel, content, { threadTs, marker, broadcast }) {
      check(channel, content);
      const ts = String(messages.length);
      messages.push({ ...content, channel, ts, threadTs, marker, broadcast, after: clock.now() - NOW });
      return { channel, ts };
    },
    async update({ channel, ts }, content) {
      check(channel, content);
      if (messages[ts].deleted) throw new SlackFailure('parent-gone', 'message_not_found');
      Object.assign(messages[ts], content, { marker: undefined, edits: (messages[ts].edits ?? 0) + 1 });
    },
    async findMarker(channel, marker) {
      const found = messages.find((message) => message.channel === channel && message.marker === marker);
      return found ? { status: 'found', ref: { channel, ts: found.ts } } : { status: 'absent' };
    },
  };
  return { messages, channels, sender };
}

/** The real watcher, sweep, jobs, engine and messages, on a clock that the test moves and a cluster that it rewrites. */
export function timeline(alerts = {}, more = {}) {
  let now = NOW;
  const clock = { now: () => now };
  const { messages, channels, sender } = recordingSlack(clock);
  const storage = new EmbeddedStorage(undefined, () => {});
  const births = new Map();
  const queue = [];
  const errors = [];
  let cache, live, staleSince, watcher;

  /** An object is as old as its first appearance here. */
  function sourceOf(objects, options?) {
    const all = JSON.parse(JSON.stringify([node('n1'), ...objects].flat(Number.POSITIVE_INFINITY)));
    for (const { metadata } of all) {
      if (!births.has(metadata.uid)) births.set(metadata.uid, now);
      metadata.creationTimestamp = new Date(births.get(metadata.uid)).toISOString();
    }
    return sourceFromObjects(all, { version: 'v1.34.3', ...options });
  }

  const services = {
    clock,
    slack: sender,
    features: FEATURES,
    config: Config.parse({ clusters: [{ name: 'prod' }], alerts: { channel: CHANNEL, ...alerts }, ...more }),
    env: Environment.parse({ SLACK_BOT_TOKEN: 'xoxb-test' }),
    log: createLog({ level: 'error', stream: { write: (line) => errors.push(JSON.parse(line)) } }),
    metrics: createMetrics(),
    records: new Records(storage, (warning) => errors.push(warning)),
    jobs: {
      async enqueue(_queue, name, payload, { delayMs = 0, dedupeKey } = {}) {
        if (!dedupeKey || !queue.some((job) => job.dedupeKey === dedupeKey))
          queue.push({ name, payload, dedupeKey, dueAt: now + delayMs });
      },
    },
    cluster: {
      name: 'prod',
      health: () => ({ ready: true, stale: staleSince !== undefined, since: staleSince ?? NOW }),
      pin: () => ({ snapshot: cache.snapshot, release() {} }),
      get lookup() {
        return live.lookup;
      },
    },
  };

  async function runDueJobs() {
    for (let index = queue.findIndex(isDue); index >= 0; index = queue.findIndex(isDue)) {
      const [job] = queue.splice(index, 1);
      await runJob(DUTIES.jobs, services, { ...job, attempt: 1, isLastAttempt: true }).catch((error) => {
        if (error instanceof RetryAfter) queue.push({ ...job, dueAt: now + error.delayMs });
        else if (error.message !== 'killed') throw error;
      });
    }
  }
  const isDue = ({ dueAt }) => dueAt <= now;
  const top = (channel = CHANNEL) => messages.filter((one) => one.channel === channel && !one.threadTs && !one.deleted);

  const world = {
    services,
    storage,
    queue,
    channels,
    errors,
    top,
    text: (message = top()[0]) => textOf(message),
    /** The notification of each reply, without the detail that opens a thread. */
    replies: (parent = top()[0]) =>
      messages
        .filter(({ threadTs, text }) => threadTs === parent.ts && !text.startsWith('Detail'))
        .map(({ text }) => text),
    messages,
    set(...objects) {
      cache = live = sourceOf(objects);
      watcher?.noteChange();
    },
    /** The cache says this, while the API server says what `set` last said. */
    setCache(objects, options?) {
      cache = sourceOf(objects, options);
      watcher.noteChange();
    },
    setStale(stale) {
      staleSince = stale ? now : undefined;
    },
    restart() {
      watcher = new Watcher(services);
      queue.length = 0;
    },
    /** Long stretches pass in coarser steps. */
    async pass(ms) {
      const step = ms > HOUR ? 2 * MINUTE : ms > 15 * MINUTE ? 20 * SECOND : ms > 20 * SECOND ? SWEEP_EVERY_MS : SECOND;
      for (const end = now + ms; now < end; ) {
        now = Math.min(end, now + step);
        await watcher.tick();
        if (step > SECOND || (now - NOW) % SWEEP_EVERY_MS === 0) {
          await beat(services);
          await sweep(services, watcher.watched);
        }
        await runDueJobs();
      }
    },
  };
  world.set();
  world.restart();
  return world;
}
