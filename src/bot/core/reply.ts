import { setTimeout as sleep } from 'node:timers/promises';
import { type Message, modal, notice } from '../../slack/blocks.js';
import { failedWith } from '../../slack/failure.js';
import { StateUnavailableError } from '../../state/errors.js';
import type { Origin } from '../answers/request.js';
import { Refusal } from './audience.js';
import type { Services } from './services.js';

const LONGEST_PAUSE_MS = 5000;

/** Shows a message to the person alone. */
export function tell({ slack }: Services, origin: Origin, message: Message, { replace = false } = {}): Promise<void> {
  const { viewId, responseUrl, channel, user, threadTs } = origin;
  if (viewId) return slack.updateModal(viewId, modal('All nodes', message.blocks));
  if (responseUrl) return slack.respond(responseUrl, message, { replace });
  return slack.ephemeral(channel, user, message, { threadTs });
}

/** For where no queue would try again. Seeing a private message twice does no harm, so one in doubt is repeated too. */
export async function tellInsistently(services: Services, origin: Origin, message: Message): Promise<void> {
  try {
    await tell(services, origin, message);
  } catch (error) {
    if (!failedWith(error, 'rate-limited', 'unreachable', 'in-doubt')) throw error;
    await sleep(Math.min(error.retryAfterMs || 1000, LONGEST_PAUSE_MS));
    await tell(services, origin, message);
  }
}

/** The last word on a request that failed. It never rejects. */
export async function tellFailure(services: Services, origin: Origin, error: unknown): Promise<void> {
  const expected = error instanceof Refusal || error instanceof StateUnavailableError;
  if (!expected) services.log.error({ err: error, request: origin.id }, 'A request could not be answered.');
  const sentence = expected
    ? error.message
    : `The bot failed to answer; its log has the reason under \`${origin.id}\`.`;
  await tellInsistently(services, origin, notice(sentence)).catch((err) =>
    services.log.warn({ err, request: origin.id }, 'A person could not be told that their request failed.'),
  );
}
