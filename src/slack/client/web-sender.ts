import type { Logger } from '@slack/bolt';
import type { Message } from '../blocks.js';
import { SlackFailure } from '../failure.js';
import type { SlackSender } from '../sender.js';
import { classify, failureOfStatus } from './classify.js';
import { createWebClient, SLACK_TIMEOUT_MS } from './connection.js';
import type { Call } from './directory.js';
import { createDirectory } from './directory.js';
import { type Pace, Pacer } from './pacer.js';

export interface SenderOptions {
  readonly botToken: string;
  readonly apiUrl?: string;
  readonly logger?: Logger;
  readonly timeoutMs?: number;
  /** Told of every failed call, for metrics. */
  readonly onFailure?: (failure: SlackFailure, method: string) => void;
}

/** Slack allows about one post a second in a channel, with short bursts, and 50 edits a minute in all. */
const PACES: Record<string, Pace> = {
  'chat.postMessage': { intervalMs: 1000, burst: 6, reserved: 3 },
  'chat.update': { intervalMs: 1200, burst: 20, reserved: 5 },
};
/** Other methods wait only for a Retry-After. */
const UNPACED: Pace = { intervalMs: 0, burst: 1, reserved: 0 };

const NO_PREVIEWS = { unfurl_links: false, unfurl_media: false };
const MAX_HISTORY_PAGES = 5;
/** Allows for a difference between our clock and Slack's. */
const CLOCK_SKEW_MS = 60_000;

/** Slack is reported to drop message metadata that the manifest does not declare, so the marker is a block's id. */
const markerId = (marker: string) => `marker:${marker}`;

function marked({ text, blocks }: Message, marker: string | undefined): Message {
  const free = marker ? blocks.findIndex((block) => !block.block_id) : -1;
  return {
    text,
    blocks: blocks.map((block, index) => (index === free ? { ...block, block_id: markerId(marker ?? '') } : block)),
  };
}

export function createSender(options: SenderOptions): SlackSender {
  const { botToken, apiUrl, logger, timeoutMs = SLACK_TIMEOUT_MS, onFailure } = options;
  const client = createWebClient(botToken, apiUrl, logger, timeoutMs);
  const pacers = new Map<string, Pacer>();

  function pacerFor(method: string, channel = ''): Pacer {
    for (const [key, pacer] of pacers) if (pacer.idle) pacers.delete(key);
    const pacer = pacers.get(method + channel) ?? new Pacer(PACES[method] ?? UNPACED);
    pacers.set(method + channel, pacer);
    return pacer;
  }

  function reported(error: unknown, method: string): SlackFailure {
    const failure = classify(error);
    onFailure?.(failure, method);
    return failure;
  }

  const call: Call = async (method, request, { channel, priority } = { priority: 'person' }) => {
    await pacerFor(method, channel).turn(priority);
    try {
      return await request(client);
    } catch (error) {
      const failure = reported(error, method);
      if (failure.kind === 'rate-limited') pacerFor(method, channel).hold(failure.retryAfterMs);
      throw failure;
    }
  };

  const directory = createDirectory(call);

  return {
    ...directory,

    async checkToken() {
      const scopes = (await call('auth.test', (api) => api.auth.test())).response_metadata?.scopes;
      if (scopes && !scopes.includes('chat:write')) throw new SlackFailure('missing-scope', 'missing_scope chat:write');
    },

    async post(channel, message, { priority, threadTs, broadcast, marker }) {
      const top = { channel, ...marked(message, marker), ...NO_PREVIEWS };
      const reply = threadTs && { ...top, thread_ts: threadTs };
      const body = reply && broadcast ? { ...reply, reply_broadcast: true } : reply || top;
      const posted = await call('chat.postMessage', (api) => api.chat.postMessage(body), { channel, priority });
      return { channel: posted.channel ?? channel, ts: posted.ts ?? '' };
    },

    async update({ channel, ts }, { text, blocks }, { priority }) {
      await call('chat.update', (api) => api.chat.update({ channel, ts, text, blocks }), { priority });
    },

    async ephemeral(channel, user, { text, blocks }, { threadTs } = {}) {
      await call('chat.postEphemeral', (api) =>
        api.chat.postEphemeral({ channel, user, text, blocks, thread_ts: threadTs }),
      );
    },

    async respond(responseUrl, { text, blocks }, { inChannel = false, replace = false, threadTs } = {}) {
      const delivery = {
        response_type: inChannel ? 'in_channel' : 'ephemeral',
        replace_original: replace,
        thread_ts: threadTs,
      };
      try {
        const response = await fetch(responseUrl, {
          method: 'POST',
          headers: { 'content-type': 'application/json' },
          body: JSON.stringify({ text, blocks, ...delivery, ...NO_PREVIEWS }),
          redirect: 'manual',
          signal: AbortSignal.timeout(timeoutMs),
        });
        const body = await response.text();
        if (!response.ok) throw failureOfStatus(response.status, response.headers.get('retry-after'), body);
      } catch (error) {
        throw reported(error, 'response_url');
      }
    },

    async openModal(triggerId, view) {
      const opened = await call('views.open', (api) => api.views.open({ trigger_id: triggerId, view }));
      return opened.view?.id ?? '';
    },

    async updateModal(viewId, view) {
      await call('views.update', (api) => api.views.update({ view_id: viewId, view }));
    },

    firstMessage: ({ channel, ts }) =>
      call('conversations.replies', (api) => api.conversations.replies({ channel, ts, limit: 1 })).then(
        ({ messages }) => messages?.[0],
        (error: SlackFailure) => (error.passing ? Promise.reject(error) : undefined),
      ),

    permalink: ({ channel, ts }) =>
      call('chat.getPermalink', (api) => api.chat.getPermalink({ channel, message_ts: ts })).then(
        ({ permalink }) => permalink,
        () => undefined,
      ),

    async findMarker(channel, marker, { since, threadTs }) {
      const oldest = (Math.max(0, since - CLOCK_SKEW_MS) / 1000).toFixed(6);
      let cursor: string | undefined;
      try {
        const { botId, userId } = await directory.identity();
        for (let pages = 0; pages < MAX_HISTORY_PAGES; pages++) {
          const query = { channel, oldest, cursor, limit: 200 };
          const page = threadTs
            ? await call('conversations.replies', (api) => api.conversations.replies({ ...query, ts: threadTs }))
            : await call('conversations.history', (api) => api.conversations.history(query));
          for (const { ts, bot_id, user, blocks = [] } of page.messages ?? []) {
            const ours =
              (bot_id === botId || user === userId) && blocks.some((block) => block.block_id === markerId(marker));
            if (ours && ts) return { status: 'found', ref: { channel, ts } };
          }
          cursor = page.response_metadata?.next_cursor;
          if (!cursor) return { status: 'absent' };
        }
      } catch (error) {
        if (classify(error).passing) throw error;
      }
      return { status: 'unknown' };
    },
  };
}
