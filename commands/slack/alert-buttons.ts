import { changeThread, maySeeThread, readThread, snoozeReport, snoozeThread } from '../../src/bot/alerts/threads.js';
import { audienceOf } from '../../src/bot/core/audience.js';
import { Refusal } from '../../src/bot/core/refusal.js';
import { replyPrivately } from '../../src/bot/core/reply.js';
import { ACTIONS, SNOOZES, threadOfBlock } from '../../src/slack/controls.js';
import type { Click } from './gate.js';
import { buttonSubjectOf, OUTDATED_BUTTON, onClick } from './gate.js';

const FORGOTTEN_ALERT = 'That alert is no longer on record; Re-check shows the present state.';

const claimBy = (actionId: string, holder: (click: Click) => string | undefined) =>
  onClick(actionId, async (click) => {
    const { thread } = buttonSubjectOf(click);
    if (!thread || !(await changeThread(click.services, thread, { claimedBy: holder(click) })))
      throw new Refusal(FORGOTTEN_ALERT);
  });

/** "I'm on it", and Take over. A claim stops reminders. */
export const claim = claimBy(ACTIONS.claim, ({ origin }) => origin.user);

export const release = claimBy(ACTIONS.release, () => undefined);

export const snooze = onClick(ACTIONS.snooze, async ({ services, origin, value, blockId }) => {
  const length = SNOOZES.get(value);
  if (!length) throw new Refusal(OUTDATED_BUTTON);
  const thread = await snoozeThread(services, threadOfBlock(blockId), origin.user, length.ms);
  if (!thread) throw new Refusal(FORGOTTEN_ALERT);
});

/** Lift: on the alert itself, or in the private list of snoozes, which is then shown afresh. */
export const unsnooze = onClick(ACTIONS.unsnooze, async ({ services, origin, value }) => {
  const audience = await audienceOf(services, origin);
  const thread = await readThread(services, value);
  if (!thread || !(await maySeeThread(audience, origin.channel, thread)))
    throw new Refusal('That alert is no longer on record.');
  await changeThread(services, thread.id, { snooze: undefined });
  if (!origin.private) return;
  await replyPrivately(services, origin, await snoozeReport(services, audience, origin.channel), {
    replace: true,
  });
});
