import { snoozeThread } from '../../src/bot/alerts/threads.js';
import { Refusal } from '../../src/bot/core/refusal.js';
import { ACTIONS, SNOOZES, THREAD_BLOCK } from '../../src/slack/controls.js';
import { FORGOTTEN_ALERT, OUTDATED_BUTTON, onClick } from './gate.js';

export const snooze = onClick(ACTIONS.snooze, async ({ services, origin, value, blockId }) => {
  const length = SNOOZES.get(value);
  if (!length) throw new Refusal(OUTDATED_BUTTON);
  const thread = await snoozeThread(services, blockId.slice(THREAD_BLOCK.length), origin.user, length.ms);
  if (!thread) throw new Refusal(FORGOTTEN_ALERT);
});
