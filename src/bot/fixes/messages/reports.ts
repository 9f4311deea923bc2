import type { Target } from '../../../engine/index.js';
import type { Control } from '../../../slack/blocks.js';
import { actions, type Block, context, type Message, message, section } from '../../../slack/blocks.js';
import { ACTIONS, recheckButton } from '../../../slack/controls.js';
import { undoButton } from '../../../slack/diagnosis/applied.js';
import { diffText } from '../../../slack/diagnosis/diff.js';
import { commandBlocks } from '../../../slack/diagnosis/fix.js';
import { mention, words } from '../../../slack/mrkdwn.js';
import { OFFER_BLOCK } from '../../../slack/offer.js';
import { plural, some } from '../../../slack/phrases.js';
import { describeTarget } from '../../core/target.js';
import type { Run } from '../journal.js';
import type { FixProgress } from '../progress.js';
import type { FixRequest, Place } from '../request.js';

export function deedOf({ request, state }: Run): string {
  return `${state === 'half-done' ? 'partly ' : ''}${request.action === 'undo' ? 'undid' : 'applied'}`;
}

function undoBlocks({ request: { action, offer }, reversible, done }: Run): Block[] {
  if (action === 'undo' || done === 0) return [];
  if (!reversible) return [context('This cannot be undone.')];
  return [actions([undoButton(offer.id, offer.subject, offer.title)], OFFER_BLOCK + offer.id)];
}

const recheck = ({ request: { offer } }: Run) =>
  actions([recheckButton({ cluster: offer.cluster, target: offer.subject })]);

/** What was done and what was not, by the objects' names alone: a step's body may hold environment values. */
function halfDoneBlocks({ steps, done, problem = '' }: Run): Block[] {
  const describe = (part: Run['steps']) =>
    some(
      part.map(({ verb, target }) => `${verb} ${target.kind} \`${target.name}\``),
      5,
    ) || 'nothing for certain';
  const lines = [`Done: ${describe(steps.slice(0, done))}.`, `Not done: ${describe(steps.slice(done))}.`, problem];
  return [section(`*It is half done, and needs a person.*\n${lines.map(words).join('\n')}`)];
}

/** Who did what. It shows the diff where the clicked message did not, or no longer does. */
export function writtenMessage(run: Run, undo?: Run): Message {
  const { person, offer, place, action } = run.request;
  const sentence = `${deedOf(run)} ${action === 'undo' ? 'the' : 'a'} fix for ${describeTarget(offer.subject)}: ${offer.title}.`;
  const showsDiff = run.diff && (offer.entered || place.private);
  return message(`${person.name} ${sentence}`, [
    section(`${mention(person.id)} ${words(sentence)}`),
    showsDiff ? [section(diffText(run.diff))] : [],
    run.state === 'half-done' && !undo ? [...halfDoneBlocks(run), recheck(run)] : [],
    undo ? [context(`${mention(undo.request.person.id)} has since undone it.`)] : undoBlocks(run),
  ]);
}

/** For an alert's thread, when the click was elsewhere. Its readers may not be allowed to know all that was changed. */
export function elsewhereMessage(run: Run, withTitle: boolean): Message {
  const { person, offer } = run.request;
  const sentence = `${deedOf(run)} a fix for ${describeTarget(offer.subject)}${withTitle ? `: ${offer.title}` : ''}.`;
  return message(`${person.name} ${sentence}`, [section(`${mention(person.id)} ${words(sentence)}`)]);
}

/** The clicked message, with who did it in place of its fixes' buttons and commands. */
export function withoutButtons({ text, blocks }: Message, run: Run): Message {
  const { person, offer } = run.request;
  const isOffer = (block: Block) => block.block_id?.startsWith(OFFER_BLOCK);
  const line = context(`${mention(person.id)} ${deedOf(run)}: ${words(offer.title)}.`);
  const first = blocks.find(isOffer);
  return { text, blocks: blocks.flatMap((block) => (block === first ? line : isOffer(block) ? [] : block)) };
}

export function alreadyDoneSentence(
  { request: { person, action }, state }: Run,
  { person: clicker }: FixRequest,
): string {
  const who = person.id === clicker.id ? 'You have' : `${person.name} has`;
  const deed = action === 'undo' ? ['started to undo', 'undone'] : ['started to apply', 'applied'];
  return `${who} already ${deed[state === 'written' ? 1 : 0]} this fix.`;
}

function nodesOf({ scheduled }: FixProgress): string {
  return some([...new Set(scheduled.map(({ nodeName }) => `\`${nodeName}\``))].sort(), 3);
}

export function scheduledSentence(subject: Target, progress: FixProgress): string {
  const { length } = progress.scheduled;
  const pods = subject.kind === 'Pod' ? '' : `${plural(length, 'pod')} of `;
  return `${pods}${describeTarget(subject)} ${length === 1 ? 'is' : 'are'} scheduled, on ${nodesOf(progress)}, and not ready yet.`;
}

export function endingSentence(subject: Target, progress: FixProgress): string {
  const name = describeTarget(subject);
  const { state, ready, scheduled } = progress;
  if (state === 'gone') return `${name} has been deleted, so the fix has no pods to show for it.`;
  if (state === 'idle') return `${name} wants no pods at present, so the fix has none to show for it.`;
  const where = scheduled.length > 0 ? `, on ${nodesOf(progress)}` : '';
  if (ready === 0) return `The fix worked: ${name} was scheduled${where}, and has run to its end.`;
  const pods = ready === 1 ? `${name} is` : `${ready === 2 ? 'both' : `all ${ready}`} pods of ${name} are`;
  return `The fix worked: ${pods} scheduled and ready${where}.`;
}

/** Bad news about the pods, with a way to the whole diagnosis. */
export function setbackMessage(run: Run, sentence: string): Message {
  return message(sentence, [section(words(sentence)), recheck(run)]);
}

/** For the person who clicked, alone. */
export function refusalMessage(
  action: FixRequest['action'],
  reason: string,
  recheck?: Control,
  help: Block[] = [],
): Message {
  const sentence = `Nothing was ${action === 'undo' ? 'undone' : 'changed'}. ${reason}`;
  return message(sentence, [section(words(sentence)), ...help], recheck ? [actions([recheck])] : []);
}

/** For someone who may not click: whom to ask, and the command. Only they see it, so its mentions notify no one. */
export function helpBlocks(operators: readonly string[], commands: string[]): Block[] {
  return [
    ...(operators.length > 0 ? [section(`Ask ${some(operators.map(mention), 5).replace(/ and (?=<)/, ' or ')}.`)] : []),
    ...commandBlocks({ id: 'denied', commands }, 'Or, if you have the rights yourself, run this'),
  ];
}

/** The clicked message's own Re-check button, which names its subject and so works without our records. */
export function recheckIn(place: Place | undefined): Control | undefined {
  return ((place?.message?.blocks ?? []) as Block[])
    .flatMap((block) => (block.type === 'actions' ? block.elements : []))
    .find((control) => control.action_id === ACTIONS.recheck);
}
