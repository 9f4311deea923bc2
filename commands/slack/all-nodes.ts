import { ask, chooseCluster } from '../../src/bot/answers/ask.js';
import { Refusal } from '../../src/bot/core/refusal.js';
import { replyWithFailure } from '../../src/bot/core/reply.js';
import { modal, section } from '../../src/slack/blocks.js';
import { ACTIONS } from '../../src/slack/controls.js';
import { buttonSubjectOf, OUTDATED_BUTTON, onClick } from './gate.js';

const LOADING = modal('All nodes', [section('Checking every node…')]);

export const allNodes = onClick(ACTIONS.allNodes, async (click) => {
  const { services, origin, triggerId } = click;
  const { target, ...subject } = buttonSubjectOf(click);
  if (!target) throw new Refusal(OUTDATED_BUTTON);
  const cluster = chooseCluster(services, origin.channel, subject.cluster);
  // Without a modal, as when the trigger has expired, the answer comes as a private message.
  const viewId = await services.slack.openModal(triggerId, LOADING).catch(() => undefined);
  const asked = { ...origin, viewId, viewTitle: LOADING.title.text, private: true };
  await ask(services, cluster, asked, { verb: 'nodes', query: { ...target, exact: true } }).catch((error) =>
    replyWithFailure(services, asked, error),
  );
});
