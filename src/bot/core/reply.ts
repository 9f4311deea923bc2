import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { type Message, modal, notice } from '../../slack/blocks.js';
import { describeTokenFailure } from '../../slack/client/credentials.js';
import { failedWith, SlackFailure } from '../../slack/failure.js';
import { StateUnavailableError } from '../../state/errors.js';
import { Refusal } from './refusal.js';
import type { Services } from './services.js';

/** Who typed or clicked, and where replies go. */
export const ReplyTarget = z.object({
  /** The same when Slack or the queue delivers the request again. */
  id: z.string(),
  at: z.number(),
  user: z.string(),
  /** Shown with an answer to a slash command, which leaves no message of its own. */
  userName: z.string().optional(),
  channel: z.string(),
  /** The clicked message. */
  ts: z.string().optional(),
  /** The thread for public replies: the one that the request was made in, or the clicked message's own. */
  threadTs: z.string().optional(),
  /** A mention has none. */
  responseUrl: z.string().optional(),
  private: z.boolean(),
  /** It is the person's direct messages with the bot, where replies are posted so that they last. */
  direct: z.boolean().optional(),
  /** The message whose Re-check was clicked. */
  rechecks: z.string().optional(),
  /** The open modal that waits for the reply. */
  viewId: z.string().optional(),
  viewTitle: z.string().optional(),
});
export type ReplyTarget = z.output<typeof ReplyTarget>;

const LONGEST_PAUSE_MS = 5000;

/** Shows a message to the person alone, where they typed or clicked. `replace` overwrites a private clicked message. */
export async function replyPrivately({ slack }: Services, to: ReplyTarget, message: Message, { replace = false } = {}) {
  const { viewId, viewTitle = 'why-pending', responseUrl, channel, user } = to;
  if (viewId) return slack.updateModal(viewId, modal(viewTitle, message.blocks));
  const threadTs = to.threadTs === to.ts ? undefined : to.threadTs;
  if (to.direct && !responseUrl) return void (await slack.post(channel, message, { priority: 'person', threadTs }));
  const viaChannel = channel && (() => slack.ephemeral(channel, user, message, { threadTs }));
  const viaUrl = responseUrl && (() => slack.respond(responseUrl, message, { replace }));
  const direct = () => slack.post(user, message, { priority: 'person' });
  // A response URL works where the bot is no member, but lands outside the thread, and expires after half an hour.
  const ways = [...(threadTs && !replace ? [viaChannel, viaUrl] : [viaUrl, viaChannel]), direct].filter((way) => !!way);
  let failure: SlackFailure | undefined;
  for (const way of ways) {
    // What failed only for now is tried again later, in its proper place.
    if (way === direct && failure?.passing) break;
    try {
      return void (await way());
    } catch (error) {
      if (!(error instanceof SlackFailure)) throw error;
      if (!failure?.passing) failure = error;
    }
  }
  throw failure;
}

/** For the gateway, where no queue would try again. A private message that comes twice does no harm. */
export async function replyOrRetry(services: Services, to: ReplyTarget, message: Message): Promise<void> {
  try {
    await replyPrivately(services, to, message);
  } catch (error) {
    if (!failedWith(error, 'rate-limited', 'unreachable', 'in-doubt')) throw error;
    await sleep(Math.min(error.retryAfterMs || 1000, LONGEST_PAUSE_MS));
    await replyPrivately(services, to, message);
  }
}

/** What to tell a person about an error. An unexpected one may name anything, so it goes to the log alone. */
export function explainFailure({ log }: Services, request: string, error: unknown): string {
  if (error instanceof Refusal || error instanceof StateUnavailableError) return error.message;
  if (failedWith(error, 'bad-token')) return describeTokenFailure('SLACK_BOT_TOKEN', error);
  log.error({ err: error, request }, 'A request failed.');
  return error instanceof SlackFailure
    ? `A call to Slack failed (\`${error.code}\`). Try again.`
    : `The bot ran into an error; its log has the reason under \`${request}\`.`;
}

/** Tells the person why their request failed. It never rejects. */
export async function replyWithFailure(services: Services, to: ReplyTarget, error: unknown): Promise<void> {
  await replyOrRetry(services, to, notice(explainFailure(services, to.id, error))).catch((err) =>
    services.log.warn({ err, request: to.id }, 'A person could not be told that their request failed.'),
  );
}
