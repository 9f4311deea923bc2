import { changeThread } from '../../src/bot/alerts/threads.js';
import { Refusal } from '../../src/bot/core/refusal.js';
import { ACTIONS } from '../../src/slack/controls.js';
import { buttonSubjectOf, FORGOTTEN_ALERT, onClick } from './gate.js';

/** "I'm on it". It stops reminders. */
export const claim = onClick(ACTIONS.claim, async (click) => {
  const { thread } = buttonSubjectOf(click);
  if (!thread || !(await changeThread(click.services, thread, { claimedBy: click.origin.user })))
    throw new Refusal(FORGOTTEN_ALERT);
});
