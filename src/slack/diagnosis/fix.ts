import type { Fix } from '../../engine/index.js';
import { actions, type Block, button, context, MAX_SECTION, section } from '../blocks.js';
import { clipPlain, codeBlock, mention, survivesCodeBlock, unformatted, words } from '../mrkdwn.js';
import { APPLY_ACTION, type Offer, offerBlockId, PULL_REQUEST_ACTION, QUESTION_ACTION } from '../offer.js';
import { some } from '../phrases.js';

interface FixOptions {
  /** False for all but the first. */
  readonly best?: boolean;
  /** Named in the confirmation. */
  readonly cluster?: string;
}

const PROOFS = { simulated: 'passed simulation', modelled: 'modelled', unproven: 'untested' };

function labelOf(fix: Fix, noun: string): string {
  if (fix.steps.length > 0) return `${noun}, ${PROOFS[fix.proof]}`;
  return fix.question ? `${noun}, needs your value` : 'Advice, untested';
}

const withStop = (sentence: string) => (/[.!?…]”?$/.test(sentence) ? sentence : `${sentence}.`);

/** The dialog covers the message on a phone, so it says what changes, and where. */
function confirmation(fix: Fix, cluster: string | undefined): string {
  const names = fix.steps.map(
    ({ target }) => `${target.kind} ${[target.namespace, target.name].filter(Boolean).join('/')}`,
  );
  const place = `${some([...new Set(names)], 2)}${cluster ? ` in ${cluster}` : ''}`;
  const warning = fix.reversible ? '' : ' This cannot be undone.';
  const text = unformatted(`${place}: ${[fix.title, ...fix.sideEffects].map(withStop).join(' ')}`);
  return clipPlain(text, 300 - warning.length) + warning;
}

/** The button, or the reason for having none. Nobody is asked to confirm a change that they could not read in full. */
function offerBlocks(
  fix: Fix,
  offer: Offer | undefined,
  shownWhole: boolean,
  { best = true, cluster }: FixOptions,
): Block[] {
  if (!offer) return [];
  const style = best && offer.kind === 'none' ? 'primary' : undefined;
  const others = offer.pullRequest
    ? [button('Open pull request', PULL_REQUEST_ACTION, offer.pullRequest, { style })]
    : [];
  if (offer.pullRequest && (offer.kind === 'none' || !shownWhole))
    return [actions(others, offerBlockId(offer.pullRequest))];
  if (offer.kind === 'applied') return [context(`Applied by ${mention(offer.by)}.`)];
  if (offer.kind === 'none') return offer.reason ? [context(words(offer.reason))] : [];
  if (offer.kind === 'apply' && !shownWhole) return [context('No button: the change is too long to review here.')];
  const control =
    offer.kind === 'question'
      ? button('Enter a value…', QUESTION_ACTION, offer.id)
      : button('Apply fix', APPLY_ACTION, offer.id, {
          style: best ? 'primary' : undefined,
          confirm: { title: 'Apply this fix?', text: confirmation(fix, cluster), yes: 'Apply' },
        });
  return [actions([control, ...others], offerBlockId(offer.id))];
}

/** One fix: proof, title, outcome, diff, side effects, who manages the object, and what is offered. */
export function fixBlocks(fix: Fix, offers: readonly Offer[], options: FixOptions = {}): Block[] {
  const heading = `*${labelOf(fix, options.best === false ? 'Another fix' : 'Fix')}:* ${words(withStop(fix.title))}`;
  const consequences = [
    ...fix.sideEffects,
    ...(fix.steps.length > 0 && !fix.reversible ? ['It cannot be undone.'] : []),
    ...(fix.managedBy ? [fix.managedBy.note] : []),
  ];
  const texts = [
    [heading, words(fix.outcome)].filter(Boolean).join('\n'),
    fix.diff && codeBlock(fix.diff),
    [...new Set(consequences.map(withStop))].map(words).join(' '),
  ].filter(Boolean);
  const shownWhole = texts.every((text) => text.length <= MAX_SECTION);
  const offer = offers.find(({ fixId }) => fixId === fix.id);
  return [...texts.map((text) => section(text)), ...offerBlocks(fix, offer, shownWhole, options)];
}

/** The fix as commands to copy. They are shown exactly or not at all: a shortened command is a different one. */
export function commandBlocks(fix: Fix, heading: string): Block[] {
  if (fix.commands.length === 0) return [];
  const script = fix.commands.join('\n');
  const text = `${heading}\n${codeBlock(script)}`;
  if (text.length <= MAX_SECTION && survivesCodeBlock(script)) return [section(text)];
  return [context("Slack cannot show this fix's command exactly. `why-pending explain` prints it in a terminal.")];
}
