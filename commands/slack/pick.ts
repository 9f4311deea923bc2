import { ask, chooseCluster } from '../../src/bot/answers/ask.js';
import { PICK_BLOCK } from '../../src/bot/answers/messages/picker.js';
import { Refusal } from '../../src/bot/core/refusal.js';
import { ACTIONS } from '../../src/slack/controls.js';
import { buttonSubjectOf, OUTDATED_BUTTON, onClick } from './gate.js';
import { readPath } from './parser/parse.js';

/** A second click on the same entry within this time is a double tap. */
const DOUBLE_TAP_MS = 5000;

/** Explain, as a button or in a menu. A picker is private even when the question was not, so it says where to answer. */
export const pick = onClick(ACTIONS.pick, async (click) => {
  const { services, origin, value, blockId } = click;
  const inMenu = blockId.startsWith(PICK_BLOCK);
  const subject = buttonSubjectOf(inMenu ? { ...click, value: blockId.slice(PICK_BLOCK.length) } : click);
  const { cluster, namespace, threadTs, private: alone = true } = subject;
  const option = inMenu ? readPath(value, undefined) : undefined;
  const named = option?.verb === 'explain' ? option.query : subject.target;
  if (!named && !namespace) throw new Refusal(OUTDATED_BUTTON);
  const { count } = await services.records.count(`pick/${origin.user}/${origin.ts}/${value}`, DOUBLE_TAP_MS);
  if (count > 1) return;
  const question = named
    ? ({ verb: 'explain', query: { ...named, exact: true } } as const)
    : ({ verb: 'list', namespace } as const);
  await ask(
    services,
    chooseCluster(services, origin.channel, cluster),
    { ...origin, threadTs, private: alone },
    question,
  );
});
