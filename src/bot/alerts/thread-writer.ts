import { randomUUID } from 'node:crypto';
import type { Block, Message } from '../../slack/blocks.js';
import { failedWith, SlackFailure } from '../../slack/failure.js';
import type { MessageRef, PostOptions } from '../../slack/sender.js';
import type { Lock } from '../../state/records.js';
import { sharingOf } from '../core/audience.js';
import type { PostIntent } from '../core/post-once.js';
import { postOnce, withPlainFallback } from '../core/post-once.js';
import type { WorkerServices } from '../core/services.js';
import { type AlertView, firstMessage } from './messages/first-message.js';
import { detailOf, digestOfDetail, replyFor } from './messages/replies.js';
import { titleOf } from './messages/wording.js';
import { threadsOf } from './records.js';
import { type Incident, isOpen } from './rules/incident.js';
import type { PublishContext } from './rules/news.js';
import { isBehind, isOutdated, nextStep } from './rules/news.js';
import { digestOfDisplay } from './rules/overview.js';
import type { Thread } from './rules/thread.js';
import { viewOf } from './view.js';

/** After no channel would take a thread: long enough to spare Slack, short enough for someone who is inviting the bot. */
const RETRY_MS = 15_000;

/** The record has vanished, as after a flush. The sweep starts over. */
class ThreadGone extends Error {}

/**
 * Brings one thread in Slack into line with its records. Every post is recorded as an intent first, so that whoever
 * takes over after a crash or a time-out looks for it before posting again.
 */
export class ThreadWriter {
  #view: { channel: string; view: AlertView } | undefined;

  constructor(
    private readonly services: WorkerServices,
    private thread: Thread,
    private readonly members: readonly Incident[],
    private readonly context: PublishContext,
    private readonly lock: Lock,
  ) {}

  async write(): Promise<void> {
    try {
      if (this.thread.message) await this.#keepUp(this.thread.message);
      if (!this.thread.message && isBehind(this.thread, this.members, this.context)) await this.#open();
    } catch (error) {
      if (error instanceof ThreadGone) return;
      if (error instanceof SlackFailure && !error.passing) await this.#save({ retryAt: this.context.now + RETRY_MS });
      throw error;
    }
  }

  async #open(): Promise<void> {
    const { config, log } = this.services;
    const { intent, channel: routed } = this.thread;
    for (const channel of new Set([intent?.channel ?? routed, routed, config.alerts.channel ?? routed])) {
      const message = await this.#postIn(channel, channel === intent?.channel);
      if (message) return this.#keepUp(message);
    }
    const { obstacle, title } = await this.#save({ intent: undefined, retryAt: this.context.now + RETRY_MS });
    log.error(
      { channel: routed, obstacle, about: title },
      'An alert cannot be posted: invite the bot to the channel, or route it elsewhere.',
    );
  }

  async #postIn(channel: string, inDoubt: boolean): Promise<MessageRef | undefined> {
    const isRouted = channel === this.thread.channel;
    const blockedBy = async (obstacle: Thread['obstacle']) => void (isRouted && (await this.#save({ obstacle })));
    if ((await sharingOf(this.services, channel)) === 'refused') return blockedBy('shared');
    const intent = {
      channel,
      marker: this.thread.intent?.marker ?? randomUUID(),
      at: this.thread.intent?.at ?? this.context.now,
    };
    const obstacle = isRouted ? undefined : this.thread.obstacle;
    await this.#viewIn(channel);
    await this.#save({ intent, obstacle });
    const { content, changes } = await this.#render(channel);
    try {
      const message = await this.#post(channel, content, { marker: intent.marker, since: intent.at, inDoubt });
      // A message from an earlier try may show an earlier state, so it is edited.
      await this.#save({ ...changes, ...(inDoubt && { shown: undefined }), message, intent: undefined });
      return message;
    } catch (error) {
      if (!failedWith(error, 'not-in-channel', 'archived')) throw error;
      return blockedBy(error.kind === 'archived' ? 'archived' : 'not-in-channel');
    }
  }

  async #keepUp(message: MessageRef): Promise<void> {
    if ((await sharingOf(this.services, message.channel)) === 'refused') return this.#abandon();
    const doubtful = new Set(this.thread.outbox.map(({ marker }) => marker));
    try {
      await this.#queueReply(message.channel);
      await this.#edit(message);
      await this.#sendReplies(message, doubtful);
    } catch (error) {
      if (!failedWith(error, 'parent-gone', 'not-in-channel', 'archived')) throw error;
      await this.#abandon();
    }
  }

  async #queueReply(channel: string): Promise<void> {
    const { now, gapMs } = this.context;
    const step = nextStep(this.thread, this.members, gapMs, now);
    if (!step) return;
    const { news, changes } = step;
    const view = news && (await this.#viewIn(channel));
    const content = news && view && replyFor(news, view);
    const detail = news?.kind === 'opened' && view ? digestOfDetail(view) : undefined;
    const broadcast = news?.kind === 'reopened' && news.broadcast;
    const replies = content ? [{ ...content, marker: randomUUID(), at: now, broadcast, detail }] : [];
    const { revision } = this.thread;
    // Replies that an outage of Slack has held back are no longer true once it is over.
    const outbox = changes.resolved ? [] : this.thread.outbox;
    // Someone may have snoozed it meanwhile, which brings another pass.
    await this.#save((current) =>
      current.revision === revision ? { ...changes, outbox: [...outbox, ...replies] } : {},
    );
  }

  async #edit(message: MessageRef): Promise<void> {
    if (!isOutdated(this.thread, this.members, this.context)) return;
    const { content, changes } = await this.#render(message.channel);
    await this.#update(message, content);
    await this.#editDetail(message.channel);
    await this.#save(changes);
  }

  async #editDetail(channel: string): Promise<void> {
    const { detail } = this.thread;
    const view = await this.#viewIn(channel);
    const shown = digestOfDetail(view);
    if (!detail || view.stale || detail.shown === shown) return;
    await this.#update({ channel, ts: detail.ts }, detailOf(view)).catch((error: unknown) => {
      if (!failedWith(error, 'parent-gone')) throw error;
    });
    await this.#save({ detail: { ...detail, shown } });
  }

  async #update(message: MessageRef, content: Message): Promise<void> {
    const update = (sent: Message) => this.services.slack.update(message, sent, { priority: 'alert' });
    await withPlainFallback(this.services, content, update).catch((error: unknown) => {
      // Where the workspace limits edits, the replies still tell of each change.
      if (!failedWith(error, 'uneditable')) throw error;
    });
  }

  async #sendReplies({ channel, ts: threadTs }: MessageRef, doubtful: ReadonlySet<string>): Promise<void> {
    for (const { marker, at: since, text, blocks, broadcast, detail } of this.thread.outbox) {
      const options = { threadTs, broadcast, marker, since, inDoubt: doubtful.has(marker) };
      const posted = await this.#post(channel, { text, blocks: blocks as Block[] }, options).catch((error: unknown) => {
        if (!failedWith(error, 'rejected')) throw error;
        this.services.log.error({ err: error, channel }, 'Slack refused a reply to an alert.');
      });
      await this.#save(({ outbox }) => ({
        outbox: outbox.filter((reply) => reply.marker !== marker),
        ...(detail && posted && { detail: { ts: posted.ts, shown: detail } }),
      }));
    }
  }

  async #post(channel: string, content: Message, options: PostIntent & Omit<PostOptions, 'priority'>) {
    await this.lock.confirm();
    return postOnce(this.services, channel, content, { ...options, priority: 'alert' });
  }

  /** The first message is out of reach. While anything is stuck, a new one takes its place. */
  async #abandon(): Promise<void> {
    const resolved = !this.members.some(isOpen);
    await this.#save({
      message: undefined,
      detail: undefined,
      shown: undefined,
      told: undefined,
      outbox: [],
      resolved,
    });
  }

  async #viewIn(channel: string): Promise<AlertView> {
    if (this.#view?.channel !== channel) {
      this.#view = { channel, view: await viewOf(this.services, this.thread, this.members, channel, this.context) };
    }
    return this.#view.view;
  }

  async #render(channel: string) {
    const { thread: diagnosed, ...seen } = await this.#viewIn(channel);
    const view = { ...seen, thread: this.thread };
    const rows = [...view.overview.open, ...view.overview.ended];
    const changes: Partial<Thread> = {
      // The revision from before the diagnosis, so that a click since then brings another edit.
      shown: digestOfDisplay(
        { ...this.thread, revision: diagnosed.revision },
        this.members,
        this.context.stale,
        view.now,
      ),
      edit: { at: view.now, revision: diagnosed.revision, unread: view.stale },
      title: titleOf(view.overview),
      namespaces: [...new Set(rows.map(({ subject }) => subject.namespace))],
      target: rows[0]?.target ?? this.thread.target,
      retryAt: undefined,
    };
    return { content: firstMessage(view), changes };
  }

  async #save(changes: Partial<Thread> | ((current: Thread) => Partial<Thread>)): Promise<Thread> {
    const saved = await threadsOf(this.services, this.services.cluster.name).update(
      this.thread.id,
      (current) => current && { ...current, ...(typeof changes === 'function' ? changes(current) : changes) },
    );
    if (!saved) throw new ThreadGone();
    this.thread = saved;
    return saved;
  }
}
