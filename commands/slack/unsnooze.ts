import { liftSnooze, readThread } from '../../src/bot/alerts/threads.js';
import { maySeeThread, snoozeReport } from '../../src/bot/answers/reports.js';
import { audienceOf, Refusal } from '../../src/bot/core/audience.js';
import { tell } from '../../src/bot/core/reply.js';
import { ACTIONS } from '../../src/slack/controls.js';
import { onClick } from './click.js';

/** Lift, in the private list of snoozes, which is then shown afresh. */
export const unsnooze = onClick(ACTIONS.unsnooze, async ({ services, origin, value }) => {
  const audience = await audienceOf(services, origin);
  const thread = await readThread(services, value);
  if (!thread || !(await maySeeThread(audience, origin.channel, thread)))
    throw new Refusal('That alert is no longer on record.');
  await liftSnooze(services, thread.id);
  await tell(services, origin, await snoozeReport(services, audience, origin.channel), { replace: origin.private });
});
