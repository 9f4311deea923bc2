import { recheckThread } from '../../src/bot/alerts/threads.js';
import { ask, chooseCluster, warnIfAway } from '../../src/bot/answers/ask.js';
import { Refusal } from '../../src/bot/core/audience.js';
import { ACTIONS } from '../../src/slack/controls.js';
import { OUTDATED_BUTTON, onClick, subjectOf } from './click.js';

export const recheck = onClick(ACTIONS.recheck, async (click) => {
  const { services, origin, messageTs } = click;
  const { target, thread, ...subject } = subjectOf(click);
  const cluster = chooseCluster(services, origin.channel, subject.cluster);
  if (thread && (await recheckThread(services, thread))) {
    await warnIfAway(services, cluster, origin);
    return;
  }
  if (!target) throw new Refusal(OUTDATED_BUTTON);
  await ask(
    services,
    cluster,
    { ...origin, rechecks: messageTs },
    { verb: 'explain', query: { ...target, exact: true } },
  );
});
