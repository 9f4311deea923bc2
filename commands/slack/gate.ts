import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { App, BlockAction, ViewOutput, ViewSubmitAction } from '@slack/bolt';
import { z } from 'zod';
import { Refusal } from '../../src/bot/core/refusal.js';
import { type ReplyTarget, replyWithFailure } from '../../src/bot/core/reply.js';
import type { Services } from '../../src/bot/core/services.js';
import { TargetRecord } from '../../src/bot/core/target.js';
import type { Message, Modal } from '../../src/slack/blocks.js';
import { timeSpan } from '../../src/slack/phrases.js';

/** Registers the listener for one command or button. A listener acknowledges first, then hands the work to a job. */
export type Handler = (app: App, services: Services) => void;

interface Interaction {
  readonly services: Services;
  readonly origin: ReplyTarget;
}

export interface Click extends Interaction {
  /** Private if the message that was clicked is. */
  readonly origin: ReplyTarget & { ts: string; responseUrl: string };
  /** The button's value, or the chosen option's. */
  readonly value: string;
  readonly blockId: string;
  readonly triggerId: string;
  /** Slack does not send a private message back. */
  readonly message: Message | undefined;
}

export interface Submission extends Interaction {
  readonly view: ViewOutput;
}

type Act<T> = (interaction: T) => Promise<unknown>;
/** Takes the place of the plain private reply to a refusal or an error. */
type Deny<T> = (interaction: T, error: unknown) => Promise<void>;

/** An update that reaches Slack before the acknowledgement has been applied is overwritten by it. */
const ACK_SETTLES_MS = 1500;

/** Counts a command or click against the person's rate. Throws a `Refusal` beyond it. */
export async function limitRate({ config, records }: Services, user: string): Promise<void> {
  const most = config.limits.commandsPerMinute;
  const { count, resetsInMs } = await records.count(`commands/${user}`, 60_000);
  if (count <= most) return;
  throw new Refusal(
    `That is more than ${most} requests in a minute; try again in ${timeSpan(resetsInMs + 999)}.`,
    'over-rate',
  );
}

/** Outsiders cannot run the command, but in a shared channel they can click and mention. `team` is their home team. */
export async function refuseOutsider({ slack }: Services, user: string, team: string | undefined): Promise<void> {
  if (team === (await slack.identity()).teamId) return;
  const person = await slack.person(user).catch(() => undefined);
  if (!person) throw new Refusal('Slack did not say which organisation you belong to; try again.');
  if (person.outsider) throw new Refusal('People from outside this organisation cannot use this bot.');
}

/** Every click and submission passes here. It turns away outsiders and those over their rate, and answers every failure. */
async function pass<T extends Interaction>(interaction: T, team: string | undefined, act: Act<T>, deny?: Deny<T>) {
  const { services, origin } = interaction;
  try {
    await limitRate(services, origin.user);
    await refuseOutsider(services, origin.user, team);
    await act(interaction);
  } catch (error) {
    const reply = (failure: unknown) => replyWithFailure(services, origin, failure);
    await (deny ? deny(interaction, error).catch(reply) : reply(error));
  }
}

export function onClick(actionId: string, act: Act<Click>, deny?: Deny<Click>): Handler {
  return (app, services) =>
    app.action<BlockAction>(actionId, async ({ ack, body, action }) => {
      await ack();
      const { container, user, message } = body;
      const origin = {
        id: randomUUID(),
        at: services.clock.now(),
        user: user.id,
        userName: user.username,
        channel: body.channel?.id ?? container.channel_id,
        ts: container.message_ts,
        threadTs: message?.thread_ts ?? container.thread_ts ?? message?.ts,
        responseUrl: body.response_url,
        private: container.is_ephemeral === true,
        direct: container.is_ephemeral !== true && String(container.channel_id).startsWith('D'),
      };
      const value =
        ('selected_option' in action ? action.selected_option?.value : 'value' in action && action.value) || '';
      const clicked = message?.blocks && { text: message.text ?? '', blocks: message.blocks };
      const click = { services, origin, value, blockId: action.block_id, triggerId: body.trigger_id, message: clicked };
      await pass(click, user.team_id, act, deny);
    });
}

/** With `meanwhile`, the modal stays open and shows that until the reply comes. Without, it closes. */
export function onSubmission(
  callbackId: string,
  meanwhile: Modal | undefined,
  act: Act<Submission>,
  deny?: Deny<Submission>,
): Handler {
  return (app, services) =>
    app.view<ViewSubmitAction>(callbackId, async ({ ack, body: { user }, view }) => {
      await (meanwhile ? ack({ response_action: 'update', view: meanwhile }) : ack());
      if (meanwhile) await sleep(ACK_SETTLES_MS);
      const modal = meanwhile && { viewId: view.id, viewTitle: meanwhile.title.text };
      const origin = {
        id: randomUUID(),
        at: services.clock.now(),
        user: user.id,
        channel: '',
        private: true,
        ...modal,
      };
      await pass({ services, origin, view }, user.team_id, act, deny);
    });
}

export const OUTDATED_BUTTON = 'That button no longer works; ask again with `/why-pending`.';

/** What a button's value or a modal's metadata holds. Throws a `Refusal` for anything else. */
export function parseCarried<T>(schema: z.ZodType<T>, json: string): T {
  try {
    return schema.parse(JSON.parse(json));
  } catch {
    throw new Refusal(OUTDATED_BUTTON);
  }
}

const Subject = z.object({
  cluster: z.string(),
  target: TargetRecord.optional(),
  namespace: z.string().optional(),
  thread: z.string().optional(),
  private: z.boolean().optional(),
  threadTs: z.string().optional(),
});

export const buttonSubjectOf = ({ value }: Click) => parseCarried(Subject, value);
