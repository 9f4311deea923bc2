import type { Target } from '../../../engine/index.js';
import { button, type Message, message, section } from '../../../slack/blocks.js';
import { ACTIONS } from '../../../slack/controls.js';
import { code, words } from '../../../slack/mrkdwn.js';
import { plural, some } from '../../../slack/phrases.js';

export interface Choice {
  readonly target: Target;
  /** How many of its pods are stuck. */
  readonly stuck: number;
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

export function pickerMessage(sentence: string, choices: readonly Choice[], pick: PickContext): Message {
  const rows = choices.map(({ target, stuck }) => {
    const state = stuck > 0 ? `${plural(stuck, 'pod')} stuck` : 'nothing Pending';
    return section(`${targetLabel(target)}\n${target.kind}, ${state}`, pickButton(target, pick));
  });
  const names = choices.map(({ target }) => `${target.namespace}/${target.name}`);
  return message(`${sentence} ${some(names, 3)}`, [section(words(sentence)), ...rows]);
}
