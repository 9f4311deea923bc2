import type { Fix } from '../../../engine/index.js';
import { type Block, context, MAX_SECTION, type Modal, modal, plainText, section } from '../../../slack/blocks.js';
import { diffText } from '../../../slack/diagnosis/diff.js';
import { commandBlocks, fixBlocks } from '../../../slack/diagnosis/fix.js';
import { words } from '../../../slack/mrkdwn.js';
import { describeTarget } from '../../core/target.js';
import type { StoredOffer } from '../stored-offer.js';

export const QUESTION_VIEW = 'fix_question';
export const CONFIRM_VIEW = 'fix_confirm';
export const ENTRY = { block: 'entry', action: 'value' };

/** What a modal carries from one submission to the next: ids, like a button. */
export interface Carried {
  readonly offer: string;
  readonly place: string;
}

export const VALUE_TITLE = 'Fix with your value';
const MAX_ENTRY = 253;

export function noticeModal(sentence: string): Modal {
  return modal(VALUE_TITLE, [section(words(sentence))]);
}

/** `retry` is an entry that did not work, and why. */
export function questionModal(offer: StoredOffer, carried: Carried, retry?: { value: string; problem: string }): Modal {
  const { label = '', initial = '', hint, byHand } = offer.question ?? {};
  const value = (retry?.value ?? initial).slice(0, MAX_ENTRY);
  const input: Block = {
    type: 'input',
    block_id: ENTRY.block,
    label: plainText(label, 2000),
    ...(hint ? { hint: plainText(hint, 2000) } : {}),
    element: {
      type: 'plain_text_input',
      action_id: ENTRY.action,
      max_length: MAX_ENTRY,
      ...(value ? { initial_value: value } : {}),
    },
  };
  const blocks = [
    section(words(`${describeTarget(offer.subject)}: ${offer.title}.`)),
    ...(retry ? [section(`*That value gives no fix.* ${words(retry.problem)}`)] : []),
    input,
    context(
      `Nothing changes yet: your value is simulated first, and you see the diff.${byHand ? words(` You then make the change by hand, because ${byHand}.`) : ''}`,
    ),
  ];
  return modal(VALUE_TITLE, blocks, {
    callbackId: QUESTION_VIEW,
    submit: 'Simulate',
    metadata: JSON.stringify(carried),
  });
}

/** The simulated entry. Submitting it is the confirmation; `next` is what to carry, or why it cannot be applied. */
export function resultModal(fix: Fix, next: Carried | string): Modal {
  const blocks = fixBlocks(fix, []);
  if (typeof next === 'string')
    return modal(VALUE_TITLE, [...blocks, section(words(next)), ...commandBlocks(fix, 'As a command')]);
  if (diffText(fix.diff).length > MAX_SECTION) return resultModal(fix, 'The change is too long to review here.');
  return modal('Apply this fix?', blocks, {
    callbackId: CONFIRM_VIEW,
    submit: 'Apply',
    metadata: JSON.stringify(next),
  });
}
