import { changeThread, maySeeThread, readThread, snoozeReport } from '../../src/bot/alerts/threads.js';
import { audienceOf } from '../../src/bot/core/audience.js';
import { Refusal } from '../../src/bot/core/refusal.js';
import { replyPrivately } from '../../src/bot/core/reply.js';
import { ACTIONS } from '../../src/slack/controls.js';
import { onClick } from './gate.js';

/** Lift, in the private list of snoozes, which is then shown afresh. */
export const unsnooze = onClick(ACTIONS.unsnooze, async ({ services, origin, value }) => {
  const audience = await audienceOf(services, origin);
  const thread = await readThread(services, value);
  if (!thread || !(await maySeeThread(audience, origin.channel, thread)))
    throw new Refusal('That alert is no longer on record.');
  await changeThread(services, thread.id, { snooze: undefined });
  await replyPrivately(services, origin, await snoozeReport(services, audience, origin.channel), {
    replace: origin.private,
  });
});
