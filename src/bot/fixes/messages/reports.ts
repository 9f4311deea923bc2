import type { Target } from '../../../engine/index.js';
import type { Control } from '../../../slack/blocks.js';
import { actions, type Block, button, context, type Message, message, section } from '../../../slack/blocks.js';
import { ACTIONS, recheckButton } from '../../../slack/controls.js';
import { codeBlock, mention, words } from '../../../slack/mrkdwn.js';
import { offerBlockId } from '../../../slack/offer.js';
import { plural, some } from '../../../slack/phrases.js';
import { describeTarget } from '../../core/target.js';
import type { Run } from '../journal.js';
import type { FixProgress } from '../progress.js';
import type { FixRequest, Place } from '../request.js';

export const UNDO_ACTION = 'undo_fix';

export function deedOf({ request, state }: Run): string {
  return `${state === 'half-done' ? 'partly ' : ''}${request.action === 'undo' ? 'undid' : 'applied'}`;
}

function undoBlocks({ request: { action, offer }, reversible, done }: Run): Block[] {
  if (action === 'undo' || done === 0) return [];
  if (!reversible) return [context('This cannot be undone.')];
  const text = 'It restores the fields that the fix changed, so the pods may be replaced and get stuck again.';
  const confirm = { title: 'Undo this fix?', text, yes: 'Undo' };
  return [actions([button('Undo', UNDO_ACTION, offer.id, { confirm })], offerBlockId(offer.id))];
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
export function writtenMessage(run: Run): Message {
  const { person, offer, place, action } = run.request;
  const sentence = `${deedOf(run)} ${action === 'undo' ? 'the' : 'a'} fix for ${describeTarget(offer.subject)}: ${offer.title}.`;
  const showsDiff = run.diff && (offer.entered || place.private);
  return message(`${person.name} ${sentence}`, [
    section(`${mention(person.id)} ${words(sentence)}`),
    showsDiff ? [section(codeBlock(run.diff))] : [],
    run.state === 'half-done' ? [...halfDoneBlocks(run), recheck(run)] : [],
    undoBlocks(run),
  ]);
}

/** For an alert's thread, when the click was elsewhere. Its readers may not be allowed to know all that was changed. */
export function elsewhereMessage(run: Run, withTitle: boolean): Message {
  const { person, offer } = run.request;
  const sentence = `${deedOf(run)} a fix for ${describeTarget(offer.subject)}${withTitle ? `: ${offer.title}` : ''}.`;
  return message(`${person.name} ${sentence}`, [section(`${mention(person.id)} ${words(sentence)}`)]);
}

/** The clicked message, with who did it in place of the button, and without the buttons of the other fixes. */
export function withoutButtons(clicked: Message, run: Run): Message {
  const { person, offer } = run.request;
  const own = [offer.id, offer.entered?.asked ?? offer.id].map(offerBlockId);
  const line = context(`${mention(person.id)} ${deedOf(run)}: ${words(offer.title)}.`);
  const blocks = clicked.blocks.flatMap((block) => {
    if (!block.block_id?.startsWith(offerBlockId(''))) return [block];
    return own.includes(block.block_id) ? [line] : [];
  });
  return { text: clicked.text, blocks };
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
export function refusalMessage(action: FixRequest['action'], reason: string, recheck?: Control): Message {
  const sentence = `Nothing was ${action === 'undo' ? 'undone' : 'changed'}. ${reason}`;
  return message(sentence, [section(words(sentence))], recheck ? [actions([recheck])] : []);
}

/** The clicked message's own Re-check button, which names its subject and so works without our records. */
export function recheckIn(place: Place | undefined): Control | undefined {
  return ((place?.message?.blocks ?? []) as Block[])
    .flatMap((block) => (block.type === 'actions' ? block.elements : []))
    .find((control) => control.action_id === ACTIONS.recheck);
}
