import { randomUUID } from 'node:crypto';
import type { MessageShortcut } from '@slack/bolt';
import { replyWithFailure } from '../../src/bot/core/reply.js';
import { type Handler, refuseOutsider } from './gate.js';
import { receive } from './receive.js';

/** "Why is this pending?" in any message's menu. Slack sends the message along, so it needs no history scope. */
export const shortcut: Handler = (app, services) =>
  app.shortcut<MessageShortcut>(
    { type: 'message_action' },
    async ({ ack, shortcut: { user, channel, message, response_url } }) => {
      await ack();
      const origin = {
        id: randomUUID(),
        at: services.clock.now(),
        user: user.id,
        userName: user.username ?? user.name,
        channel: channel.id,
        ts: message.ts,
        threadTs: message.thread_ts ?? message.ts,
        responseUrl: response_url,
        private: channel.name.startsWith('mpdm-'),
      };
      try {
        await refuseOutsider(services, user.id, user.team_id);
        await receive(services, origin, '', message);
      } catch (error) {
        await replyWithFailure(services, origin, error);
      }
    },
  );
