import { SNOOZE_LENGTHS, type SnoozeLength, snoozeThread } from '../../src/bot/alerts/threads.js';
import { Refusal } from '../../src/bot/core/audience.js';
import { ACTIONS, THREAD_BLOCK } from '../../src/slack/controls.js';
import { FORGOTTEN_ALERT, OUTDATED_BUTTON, onClick } from './click.js';

const isLength = (value: string): value is SnoozeLength => Object.hasOwn(SNOOZE_LENGTHS, value);

export const snooze = onClick(ACTIONS.snooze, async ({ services, origin, value, blockId }) => {
  if (!isLength(value)) throw new Refusal(OUTDATED_BUTTON);
  const thread = await snoozeThread(services, blockId.slice(THREAD_BLOCK.length), origin.user, value);
  if (!thread) throw new Refusal(FORGOTTEN_ALERT);
});
