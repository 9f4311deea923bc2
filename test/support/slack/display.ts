import { controlsOf, type Json, textOf } from './content.js';

/* What Slack accepts, but shows otherwise than its author meant. */

/** Slack documents no threshold. These are the lowest that have been reported. */
const FOLD = { lines: 5, characters: 600 };

const shownPart = (text: string) => text.split('\n').slice(0, FOLD.lines).join('\n').slice(0, FOLD.characters);

function isFolded({ type, text, expand }: Json): boolean {
  return type === 'section' && !expand && text !== undefined && shownPart(text.text) !== text.text;
}

/** Like `textOf`, but only what is on the screen before anyone taps "Show more". */
export function unfoldedTextOf(message: Json): string {
  const fold = (block: Json) => (isFolded(block) ? { ...block, text: { text: shownPart(block.text.text) } } : block);
  return textOf({ ...message, blocks: message.blocks?.map(fold) });
}

/** How a message would mislead its reader; empty if it would not. */
export function displayProblems(message: Json): string[] {
  const blocks: Json[] = message.blocks ?? [];
  const lastApply = blocks.findLastIndex((block) =>
    controlsOf({ blocks: [block] }).some(({ action_id }) => action_id?.startsWith('apply')),
  );
  const diffs = blocks.slice(0, lastApply + 1).filter((block) => block.text?.text?.includes('```'));
  const confirmations = controlsOf(message).flatMap(({ confirm }) => confirm?.text.text ?? []);
  return [
    diffs.some(isFolded) && 'a diff above an Apply button is folded behind "Show more"',
    confirmations.some((text) => text.endsWith('…')) && 'a confirmation is cut off',
    /"type":"plain_text","text":"[^"]*<!date/.test(JSON.stringify(blocks)) && 'plain text shows a date as its markup',
  ].filter((problem) => typeof problem === 'string');
}
