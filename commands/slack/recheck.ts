import { recheckThread } from '../../src/bot/alerts/threads.js';
import { ask, chooseCluster, warnIfAway } from '../../src/bot/answers/ask.js';
import { Refusal } from '../../src/bot/core/refusal.js';
import { ACTIONS } from '../../src/slack/controls.js';
import { buttonSubjectOf, OUTDATED_BUTTON, onClick } from './gate.js';

export const recheck = onClick(ACTIONS.recheck, async (click) => {
  const { services, origin } = click;
  const { target, thread, ...subject } = buttonSubjectOf(click);
  const cluster = chooseCluster(services, origin.channel, subject.cluster);
  if (thread && (await recheckThread(services, thread))) {
    await warnIfAway(services, cluster, origin);
    return;
  }
  if (!target) throw new Refusal(OUTDATED_BUTTON);
  await ask(
    services,
    cluster,
    { ...origin, rechecks: origin.ts },
    { verb: 'explain', query: { ...target, exact: true } },
  );
});
