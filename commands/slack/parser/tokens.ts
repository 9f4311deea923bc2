/* Undoes what phones, terminals and Slack do to a name between someone seeing it and pasting it. */

const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>' };
const DASHES = /[\u2010-\u2015\u2212]/g;
/** Where a shell command starts, after any prompt. `k` and `oc` could be names, so a verb or a flag must follow. */
const PROGRAM =
  /(?<=^|[\s$#%>])(?:kubectl\s|(?:k|oc|why-pending)\s+(?=-|(?:describe|get|explain|logs|edit|delete|rollout|why-pending)\s))/i;
/** Our own flags count even after a pipe. */
const OUR_FLAGS = /(?<=\s)-+(?:private\b|cluster[= ]\w\S*)/gi;

export interface Line {
  readonly tokens: readonly string[];
  /** It is a shell command, of which the prompt, the program and all after a pipe have been dropped. */
  readonly shell: boolean;
}

/** Mentions go; a link or a channel becomes the text that was shown. */
function withoutSlackMarkup(text: string): string {
  return text
    .replace(/<[@!][^<>]*>/g, ' ')
    .replace(/<[^<>|]*\|([^<>]*)>/g, '$1')
    .replace(/<(?:https?:\/\/|mailto:)([^<>]*)>/g, '$1')
    .replace(/&(?:amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity);
}

function trimmed(word: string): string {
  const start = word.search(/[^*_~(<>$#]/);
  if (start < 0) return '';
  let end = word.length;
  while (end > start + 1 && '*_~)>?!.,/'.includes(word.charAt(end - 1))) end--;
  return word.slice(start, end);
}

function lineOf(text: string): Line {
  const program = PROGRAM.exec(text);
  const [command = '', ...piped] = program ? text.slice(program.index + program[0].length).split(/[|;]|&&/) : [text];
  const kept = [command, ...(piped.join(' ').match(OUR_FLAGS) ?? [])].join(' ');
  return { tokens: kept.split(/\s+/).map(trimmed).filter(Boolean), shell: program !== null };
}

export function linesOf(text: string): Line[] {
  return withoutSlackMarkup(text)
    .replace(/\p{Cf}|[`'"‘’“”„«»]/gu, '')
    .replace(DASHES, '-')
    .replace(/^\s*\/why-pending(?=\s|$)/, '')
    .replace(/\\\r?\n/g, ' ')
    .split('\n')
    .map(lineOf)
    .filter(({ tokens }) => tokens.length > 0);
}
