import type { Target } from '../../engine/target.js';
import { button, context, type Message, message, section } from '../blocks.js';
import { ACTIONS } from '../controls.js';
import { code, words } from '../mrkdwn.js';
import { plural } from '../phrases.js';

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

const MAX_CHOICES = 10;

export const nameOf = ({ namespace, name }: Target) => code(`${namespace}/${name}`);

export function pickButton(target: Target, pick: PickContext) {
  return button('Explain', ACTIONS.pick, JSON.stringify({ ...pick, target }));
}

export function pickerMessage(sentence: string, choices: readonly Choice[], pick: PickContext): Message {
  const shown = choices.slice(0, MAX_CHOICES);
  const rows = shown.map(({ target, stuck }) => {
    const state = stuck > 0 ? `${plural(stuck, 'pod')} stuck` : 'nothing Pending';
    return section(`${nameOf(target)}\n${target.kind}, ${state}`, pickButton(target, pick));
  });
  const rest = choices.length - shown.length;
  const names = shown.slice(0, 3).map(({ target }) => `${target.namespace}/${target.name}`);
  return message(
    shown.length > 0 ? `${sentence} Nearest: ${names.join(', ')}.` : sentence,
    [section(words(shown.length > 0 ? `${sentence} The nearest:` : sentence)), ...rows],
    rest > 0
      ? [context(`${plural(rest, 'more match', 'more matches')}: type more of the name, or add its namespace.`)]
      : [],
  );
}
