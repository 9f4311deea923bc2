import { createHash } from 'node:crypto';
import { replyWithFailure } from '../../src/bot/core/reply.js';
import type { Services } from '../../src/bot/core/services.js';
import { type Handler, refuseOutsider } from './gate.js';
import { receive } from './receive.js';

interface Said {
  readonly channel: string;
  readonly ts: string;
  readonly thread_ts?: string;
  readonly text?: string;
  readonly user?: string;
  readonly bot_id?: string;
  readonly team?: string;
  readonly user_team?: string;
  /** A forwarded message is one of these. */
  readonly attachments?: readonly object[];
}

/** Bolt has acknowledged the event already. */
async function onSaid(services: Services, event: Said, direct: boolean): Promise<void> {
  const { user, channel, ts, thread_ts: threadTs, text = '', attachments } = event;
  // Answering other bots could start a loop.
  if (!user || event.bot_id) return;
  // Slack sends an edited mention again, which is a new question only if its text has changed.
  const id = `${channel}-${ts}-${createHash('sha256').update(text).digest('hex').slice(0, 8)}`;
  const origin = { id, at: services.clock.now(), user, channel, threadTs, private: false, direct };
  try {
    await refuseOutsider(services, user, event.user_team ?? event.team);
    await receive(services, origin, text, attachments?.length ? { attachments } : undefined);
  } catch (error) {
    await replyWithFailure(services, origin, error);
  }
}

/** Slash commands do not work in threads, so a mention does the same. */
export const mention: Handler = (app, services) =>
  app.event('app_mention', ({ event }) => onSaid(services, event, false));

/** Whatever is written in the app's Messages tab is a command. */
export const directMessage: Handler = (app, services) =>
  app.event('message', async ({ event }) => {
    const isWritten =
      event.subtype === undefined || event.subtype === 'file_share' || event.subtype === 'thread_broadcast';
    if (isWritten && event.channel_type === 'im') await onSaid(services, event, true);
  });
