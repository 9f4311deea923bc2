import type { Target } from '../../engine/index.js';
import { actions, type Block, button, MAX_CONFIRMATION, section } from '../blocks.js';
import { mention, unformatted, words } from '../mrkdwn.js';
import { type AppliedFix, OFFER_BLOCK, UNDO_ACTION } from '../offer.js';
import { clockTime, wholeSentences } from '../phrases.js';

export const PODS_STARTING = 'a fix is applied, and its pods are starting';

/** The dialog covers the message on a phone, so it names the workload and the change. */
export function undoButton(offerId: string, { kind, namespace, name }: Target, title: string) {
  const sentences = [
    `${kind} ${namespace}/${name}: this takes back “${unformatted(title)}”.`,
    'The pods may be replaced, and get stuck again.',
  ];
  const text = wholeSentences(sentences, MAX_CONFIRMATION);
  return button('Undo', UNDO_ACTION, offerId, { confirm: { title: 'Undo this fix?', text, yes: 'Undo' } });
}

function sentenceOf({ state, title, by, at, undone }: AppliedFix): string {
  if (undone)
    return `${mention(undone.by)} undid the fix that ${mention(by)} had applied (${clockTime(undone.at)}): ${words(title)}.`;
  const deed = `${mention(by)} ${state === 'half-done' ? 'partly ' : ''}applied: ${words(title)} (${clockTime(at)}).`;
  return state === 'changed' ? `${deed} What it set has been changed since.` : deed;
}

/** Who applied or undid what, with Undo while that would work. */
export function appliedBlocks(fix: AppliedFix | undefined): Block[] {
  if (!fix) return [];
  const { undoId, workload, title, nextStep } = fix;
  return [
    section([sentenceOf(fix), nextStep && `*Next:* ${words(nextStep)}`].filter(Boolean).join('\n')),
    ...(undoId ? [actions([undoButton(undoId, workload, title)], `${OFFER_BLOCK}undo`)] : []),
  ];
}
