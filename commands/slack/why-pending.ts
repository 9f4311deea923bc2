import { randomUUID } from 'node:crypto';
import { replyWithFailure } from '../../src/bot/core/reply.js';
import type { Handler } from './gate.js';
import { receive } from './receive.js';

/** Slack sends an app only its own commands, so a workspace may give this one any name. */
export const whyPending: Handler = (app, services) =>
  app.command(/^\//, async ({ ack, command }) => {
    await ack();
    const origin = {
      id: randomUUID(),
      at: services.clock.now(),
      user: command.user_id,
      userName: command.user_name,
      channel: command.channel_id,
      responseUrl: command.response_url,
      // The bot cannot be invited to a group of people, so it is not suggested there.
      private: command.channel_name?.startsWith('mpdm-') === true,
    };
    await receive(services, origin, command.text ?? '').catch((error) => replyWithFailure(services, origin, error));
  });
