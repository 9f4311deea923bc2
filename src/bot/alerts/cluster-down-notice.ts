import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { type Message, message, section } from '../../slack/blocks.js';
import { SlackFailure } from '../../slack/failure.js';
import { words } from '../../slack/mrkdwn.js';
import { clockTime, timeSpan, utcTime } from '../../slack/phrases.js';
import { defineCollection } from '../../state/collection.js';
import { LockBusyError } from '../../state/errors.js';
import { sharingOf } from '../core/audience.js';
import { type ClusterStatus, clusterStatus, HEARTBEAT_EVERY_MS } from '../core/heartbeat.js';
import { postOnce } from '../core/post-once.js';
import type { Services } from '../core/services.js';
import { Intent, PostedMessage } from './rules/thread.js';

function clusterDownMessage({ name, state, reason }: ClusterStatus, since: number): Message {
  const fact =
    state === 'silent'
      ? `No worker for the cluster \`${name}\` has been heard from`
      : `The cluster \`${name}\` has been unreadable`;
  const details = [
    ...(reason ? [reason] : []),
    'Until it is back, no alert opens or resolves and no fix is applied there.',
  ];
  const text = [`:warning: *${words(fact)} since ${clockTime(since)}.*`, ...details.map(words)].join('\n');
  return message([`${fact} since ${utcTime(since)}.`, ...details].join(' '), [section(text)]);
}

function clusterBackMessage(name: string, goneForMs: number): Message {
  const sentence = `The cluster \`${name}\` is watched again, after ${timeSpan(goneForMs)}.`;
  return message(sentence, [section(`:white_check_mark: *${words(sentence)}*`)]);
}

const Notice = Intent.extend({ since: z.number(), message: PostedMessage.optional() });

const NOTICES = defineCollection({ name: 'cluster-notices', version: 1, schema: Notice, ttlMs: 30 * 86_400_000 });

/** After Redis or the whole bot was down, every heartbeat is old until its worker has had a turn. */
const CONFIRM_MS = 2 * HEARTBEAT_EVERY_MS;

/** Tells the default channel, once, of a cluster that stays blind or silent, and again when it is back. */
export class ClusterDownNotice {
  #troubledSince: number | undefined;

  constructor(
    private readonly services: Services,
    private readonly cluster: string,
    private readonly channel: string,
  ) {}

  async check(): Promise<void> {
    const { records, clock, config } = this.services;
    const troubledSince = this.#troubledSince;
    this.#troubledSince = undefined;
    const status = await clusterStatus(this.services, this.cluster);
    const notice = await records.of(NOTICES).get(this.cluster);
    const now = clock.now();
    if (status.state === 'watching' && notice) return this.#exclusively(() => this.#postBack());
    if (status.state === 'watching' || status.state === 'starting') return;
    this.#troubledSince = troubledSince ?? now;
    const since = status.since ?? this.#troubledSince;
    const isCertain = status.state === 'blind' || now - this.#troubledSince >= CONFIRM_MS;
    if (isCertain && !notice?.message && now - since >= config.alerts.blindFor) {
      await this.#exclusively(() => this.#postDown(status, since));
    }
  }

  async #postDown(status: ClusterStatus, since: number): Promise<void> {
    const { records, clock } = this.services;
    const notices = records.of(NOTICES);
    const earlier = await notices.get(this.cluster);
    if (earlier?.message || (await sharingOf(this.services, this.channel)) === 'refused') return;
    const notice = earlier ?? { marker: randomUUID(), at: clock.now(), since };
    await notices.put(this.cluster, notice);
    const options = { priority: 'alert', marker: notice.marker, since: notice.at, inDoubt: Boolean(earlier) } as const;
    const message = await postOnce(this.services, this.channel, clusterDownMessage(status, since), options);
    await notices.put(this.cluster, { ...notice, message });
  }

  async #postBack(): Promise<void> {
    const { records, slack, clock } = this.services;
    const notice = await records.of(NOTICES).get(this.cluster);
    if (notice?.message) {
      const content = clusterBackMessage(this.cluster, clock.now() - notice.since);
      try {
        await slack.update(notice.message, content, { priority: 'alert' });
        const intent = { marker: `${notice.marker}/back`, since: notice.at, inDoubt: true };
        await postOnce(this.services, notice.message.channel, content, {
          ...intent,
          priority: 'alert',
          threadTs: notice.message.ts,
        });
      } catch (error) {
        if (!(error instanceof SlackFailure) || (error.passing && error.kind !== 'in-doubt')) throw error;
      }
    }
    await records.of(NOTICES).delete(this.cluster);
  }

  async #exclusively(work: () => Promise<void>): Promise<void> {
    await this.services.records.withLock(`cluster-notice/${this.cluster}`, work).catch((error: unknown) => {
      if (!(error instanceof LockBusyError)) throw error;
    });
  }
}
