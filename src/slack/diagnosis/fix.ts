import { type Fix, fixLabel, warningsOf } from '../../engine/index.js';
import { keyOf } from '../../model/reference.js';
import { actions, type Block, button, context, MAX_CONFIRMATION, MAX_SECTION, section } from '../blocks.js';
import { codeBlock, survivesCodeBlock, unformatted, words } from '../mrkdwn.js';
import { APPLY_ACTION, OFFER_BLOCK, type Offer, PULL_REQUEST_ACTION, QUESTION_ACTION } from '../offer.js';
import { some, wholeSentences } from '../phrases.js';
import { diffText } from './diff.js';

interface FixOptions {
  /** False for all but the first. */
  readonly best?: boolean;
  /** It has been undone before, so its button is not the obvious one to press. */
  readonly undone?: boolean;
  /** Named in the confirmation. */
  readonly cluster?: string;
}

const withStop = (sentence: string) => (/[.!?…]”?$/.test(sentence) ? sentence : `${sentence}.`);

/** The dialog covers the message on a phone, so it says what changes, where, and at what cost. */
function confirmation(fix: Fix, cluster: string | undefined): string {
  const names = fix.steps.map(({ target }) => `${target.kind} ${keyOf(target.namespace, target.name)}`);
  const place = `${some([...new Set(names)], 2)}${cluster ? ` in ${cluster}` : ''}: `;
  const [title = '', ...warnings] = [fix.title, ...warningsOf(fix)].map(withStop).map(unformatted);
  // Warnings matter more than the place, and the one about Undo most.
  const fits = [place + title, ...warnings].join(' ').length <= MAX_CONFIRMATION;
  const ranked = fits ? warnings : warnings.toSorted((a, b) => Number(/undone/.test(b)) - Number(/undone/.test(a)));
  return wholeSentences([fits ? place + title : title, ...ranked], MAX_CONFIRMATION);
}

/** The button, or the reason for having none. Nobody is asked to confirm a change that they could not read in full. */
function offerBlocks(
  fix: Fix,
  offer: Offer | undefined,
  shownWhole: boolean,
  { best = true, undone, cluster }: FixOptions,
): Block[] {
  if (!offer) return [];
  const isByHand = offer.kind === 'none' || (offer.kind === 'question' && offer.byHand !== undefined);
  const style = best && isByHand ? 'primary' : undefined;
  const others = offer.pullRequest
    ? [button('Open pull request', PULL_REQUEST_ACTION, offer.pullRequest, { style })]
    : [];
  if (offer.pullRequest && (isByHand || !shownWhole)) return [actions(others, OFFER_BLOCK + offer.pullRequest)];
  if (offer.kind === 'none') return offer.reason ? [context(words(offer.reason))] : [];
  if (offer.kind === 'apply' && !shownWhole) return [context('No button: the change is too long to review here.')];
  const control =
    offer.kind === 'question'
      ? button(offer.byHand ? 'Work out the change…' : 'Enter a value…', QUESTION_ACTION, offer.id)
      : button(undone ? 'Apply again' : 'Apply fix', APPLY_ACTION, offer.id, {
          style: best && !undone ? 'primary' : undefined,
          confirm: { title: 'Apply this fix?', text: confirmation(fix, cluster), yes: 'Apply' },
        });
  const note =
    offer.kind === 'question' && offer.byHand
      ? [context(words(`This gives a change to make by hand: ${offer.byHand}.`))]
      : [];
  return [actions([control, ...others], OFFER_BLOCK + offer.id), ...note];
}

/** One fix: proof, title, outcome, diff, side effects, who manages the object, and what is offered. */
export function fixBlocks(fix: Fix, offers: readonly Offer[], options: FixOptions = {}): Block[] {
  const heading = `*${fixLabel(fix, options.best !== false)}:* ${words(withStop(fix.title))}`;
  const texts = [
    [heading, words(fix.outcome)].filter(Boolean).join('\n'),
    fix.diff && diffText(fix.diff),
    [...warningsOf(fix), ...(fix.managedBy ? [fix.managedBy.note] : [])].map(withStop).map(words).join(' '),
  ].filter(Boolean);
  const shownWhole = texts.every((text) => text.length <= MAX_SECTION);
  const offer = offers.find(({ fixId }) => fixId === fix.id);
  return [...texts.map((text) => section(text)), ...offerBlocks(fix, offer, shownWhole, options)];
}

/** The fix as commands to copy. They are shown exactly or not at all: a shortened command is a different one. */
export function commandBlocks({ id, commands }: Pick<Fix, 'id' | 'commands'>, heading: string): Block[] {
  if (commands.length === 0) return [];
  const script = commands.join('\n');
  const caveat = script.includes('--context=') ? '' : ' (it runs on your current kubectl context)';
  const text = `${heading}${caveat}\n${codeBlock(script)}`;
  if (text.length <= MAX_SECTION && survivesCodeBlock(script))
    return [{ ...section(text), block_id: `${OFFER_BLOCK}command:${id}` }];
  return [context("Slack cannot show this fix's command exactly. `why-pending explain` prints it in a terminal.")];
}
