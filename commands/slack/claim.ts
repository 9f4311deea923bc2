import { claimThread } from '../../src/bot/alerts/threads.js';
import { Refusal } from '../../src/bot/core/audience.js';
import { ACTIONS } from '../../src/slack/controls.js';
import { FORGOTTEN_ALERT, onClick, subjectOf } from './click.js';

/** "I'm on it". */
export const claim = onClick(ACTIONS.claim, async (click) => {
  const { thread } = subjectOf(click);
  if (!thread || !(await claimThread(click.services, thread, click.origin.user))) throw new Refusal(FORGOTTEN_ALERT);
});
