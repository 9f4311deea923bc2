import { ask, chooseCluster } from '../../src/bot/answers/ask.js';
import { Refusal } from '../../src/bot/core/refusal.js';
import { ACTIONS } from '../../src/slack/controls.js';
import { buttonSubjectOf, OUTDATED_BUTTON, onClick } from './gate.js';

/** A picker is private even when the question was not, so the button says where to answer. */
export const pick = onClick(ACTIONS.pick, async (click) => {
  const { services, origin } = click;
  const { cluster, target, threadTs, private: alone = true } = buttonSubjectOf(click);
  if (!target) throw new Refusal(OUTDATED_BUTTON);
  const asked = { ...origin, threadTs, private: alone };
  await ask(services, chooseCluster(services, origin.channel, cluster), asked, {
    verb: 'explain',
    query: { ...target, exact: true },
  });
});
