import { randomUUID } from 'node:crypto';
import type { BlockAction } from '@slack/bolt';
import { z } from 'zod';
import { TargetRecord } from '../../src/bot/alerts/rules/incident.js';
import { admit } from '../../src/bot/answers/ask.js';
import type { Origin } from '../../src/bot/answers/request.js';
import { Refusal, refuseOutsider } from '../../src/bot/core/audience.js';
import { tellFailure } from '../../src/bot/core/reply.js';
import type { Services } from '../../src/bot/core/services.js';
import type { Handler } from './handler.js';

export interface Click {
  readonly services: Services;
  /** Private if the message that was clicked is. */
  readonly origin: Origin;
  /** The button's value, or the chosen option's. */
  readonly value: string;
  readonly blockId: string;
  readonly messageTs: string;
  readonly triggerId: string;
}

const Subject = z.object({
  cluster: z.string(),
  target: TargetRecord.optional(),
  thread: z.string().optional(),
  private: z.boolean().optional(),
  threadTs: z.string().optional(),
});

export const OUTDATED_BUTTON = 'That button no longer works; ask again with `/why-pending`.';
export const FORGOTTEN_ALERT = 'That alert is no longer on record; Re-check shows the present state.';

export function subjectOf({ value }: Click): z.output<typeof Subject> {
  try {
    return Subject.parse(JSON.parse(value));
  } catch {
    throw new Refusal(OUTDATED_BUTTON);
  }
}

/** Acknowledges a click on a message, turns away outsiders and those over their rate, and words every failure. */
export function onClick(actionId: string, act: (click: Click) => Promise<void>): Handler {
  return (app, services) =>
    app.action<BlockAction>(actionId, async ({ ack, body, action }) => {
      await ack();
      const { container, user } = body;
      const origin: Origin = {
        id: randomUUID(),
        at: services.clock.now(),
        user: user.id,
        userName: user.username,
        channel: body.channel?.id ?? container.channel_id,
        responseUrl: body.response_url,
        threadTs: body.message?.thread_ts ?? body.message?.ts,
        private: container.is_ephemeral === true,
      };
      const value =
        (action.type === 'static_select' ? action.selected_option.value : action.type === 'button' && action.value) ||
        '';
      try {
        await Promise.all([refuseOutsider(services, user.id, user.team_id), admit(services, user.id)]);
        await act({
          services,
          origin,
          value,
          blockId: action.block_id,
          messageTs: container.message_ts,
          triggerId: body.trigger_id,
        });
      } catch (error) {
        await tellFailure(services, origin, error);
      }
    });
}
