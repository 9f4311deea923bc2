import type { Target } from '../../../engine/index.js';
import {
  actions,
  type Block,
  button,
  context,
  type Message,
  message,
  plainText,
  section,
} from '../../../slack/blocks.js';
import { ACTIONS } from '../../../slack/controls.js';
import { code, words } from '../../../slack/mrkdwn.js';
import { plural, some } from '../../../slack/phrases.js';

export interface Choice {
  readonly target: Target;
  /** How many of its pods are stuck, where that was counted. */
  readonly stuck?: number;
}

/** Where the pick is to be answered: as the question would have been. */
export interface PickContext {
  readonly cluster: string;
  readonly private: boolean;
  readonly threadTs: string | undefined;
}

export const targetLabel = ({ namespace, name }: Target) => code(`${namespace}/${name}`);

export function pickButton(target: Target, pick: PickContext) {
  return button('Explain', ACTIONS.pick, JSON.stringify({ ...pick, target }));
}

/** `hint` is a sentence for the small print. */
export function pickerMessage(sentence: string, choices: readonly Choice[], pick: PickContext, hint?: string): Message {
  const rows = choices.map(({ target, stuck }) => {
    const state = stuck === undefined ? '' : stuck > 0 ? `, ${plural(stuck, 'pod')} stuck` : ', nothing Pending';
    return section(`${targetLabel(target)}\n${target.kind}${state}`, pickButton(target, pick));
  });
  const names = choices.map(({ target }) => `${target.namespace}/${target.name}`);
  return message(
    `${sentence} ${some(names, 3)}`,
    [section(words(sentence)), ...rows],
    hint ? [context(words(hint))] : [],
  );
}

/** Offers what a command names, where its first word was taken for a verb. */
export function alsoMessage(word: string, named: string | readonly Choice[], pick: PickContext): Message {
  const sentence = `\`${word}\` was taken for the command. It is also a name here.`;
  if (typeof named !== 'string') return pickerMessage(sentence, named, pick);
  const list = button('What is stuck', ACTIONS.pick, JSON.stringify({ ...pick, namespace: named }));
  return message(sentence, [section(words(sentence)), section(`${code(named)}\nNamespace`, list)]);
}

const MAX_OPTIONS = 20;
const MAX_OPTION_VALUE = 150;
export const PICK_BLOCK = 'pick:';

/** For the workloads of a list that have no button. An option's value is short, so the rest is in the block's id. */
export function pickMenu(targets: readonly Target[], pick: PickContext): Block[] {
  const options = targets
    .map(({ kind, namespace, name }) => ({
      value: `${namespace}/${kind}/${name}`,
      text: plainText(`${namespace}/${name}`, 75),
    }))
    .filter(({ value }) => value.length <= MAX_OPTION_VALUE)
    .slice(0, MAX_OPTIONS);
  const placeholder = plainText('Explain another…', 150);
  const menu = { type: 'static_select', action_id: ACTIONS.pick, placeholder, options } as const;
  return options.length > 0 ? [actions([menu], PICK_BLOCK + JSON.stringify(pick))] : [];
}
