import { replyWithFailure } from '../../src/bot/core/reply.js';
import type { Handler } from './gate.js';
import { refuseOutsider } from './gate.js';
import { receive } from './receive.js';

/** Slash commands do not work in threads, so a mention does the same. Bolt has acknowledged the event already. */
export const mention: Handler = (app, services) =>
  app.event('app_mention', async ({ event }) => {
    // Answering other bots could start a loop.
    if (!event.user || event.bot_id) return;
    const { user, channel, thread_ts: threadTs } = event;
    const origin = {
      id: `${channel}-${event.edited?.ts ?? event.ts}`,
      at: services.clock.now(),
      user,
      channel,
      threadTs,
      private: false,
    };
    try {
      await refuseOutsider(services, user, event.user_team ?? event.team);
      await receive(services, origin, event.text);
    } catch (error) {
      await replyWithFailure(services, origin, error);
    }
  });
