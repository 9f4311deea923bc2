import type { BlockButtonAction } from '@slack/bolt';
import type { Services } from '../../../src/bot/core/services.js';
import { authorise } from '../../../src/bot/fixes/authorise.js';
import { recheckIn, refusalMessage } from '../../../src/bot/fixes/messages/refusal.js';
import type { FixRequest, Place } from '../../../src/bot/fixes/request.js';
import { whisper } from '../../../src/bot/fixes/tell.js';
import type { Handler } from '../handler.js';

type Proceed = (services: Services, request: FixRequest, triggerId: string) => Promise<void>;

function placeOf({ channel, container, message, response_url }: BlockButtonAction): Place {
  return {
    channel: channel?.id ?? container.channel_id,
    ts: container.message_ts,
    threadTs: message?.thread_ts === container.message_ts ? undefined : (message?.thread_ts ?? container.thread_ts),
    responseUrl: response_url,
    message: message?.blocks && { text: message.text ?? '', blocks: message.blocks },
    private: container.is_ephemeral === true,
  };
}

/** Acknowledges a click on a fix's button, and either proceeds or tells the person privately why not. */
export function onFixButton(actionId: string, action: FixRequest['action'], proceed: Proceed): Handler {
  return (app, services) =>
    app.action<BlockButtonAction>(actionId, async ({ ack, body, payload }) => {
      await ack();
      const click = { action, user: body.user.id, offerId: payload.value ?? '', place: placeOf(body) };
      const turned = await authorise(services, click, (request) => proceed(services, request, body.trigger_id));
      if (!turned) return;
      const recheck = turned.lost ? recheckIn(click.place) : undefined;
      await whisper(services, click.user, click.place, refusalMessage(action, turned, recheck));
    });
}
