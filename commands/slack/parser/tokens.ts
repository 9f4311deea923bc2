/* Undoes what phones, terminals and Slack do to a name between someone seeing it and pasting it. */

const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>' };
const TABLE_HEADER = /^\s*(?:NAMESPACE\s+)?NAME\s+(?:READY|DESIRED|STATUS)\b.*?\bAGE\b(?:.*?\bREADINESS GATES\b)?/m;
const READY_COLUMN = /^\d+\/\d+$/;
const DASHES = /[\u2010-\u2015\u2212]/g;

/** Mentions go; a link or a channel becomes the text that was typed. */
function withoutSlackMarkup(text: string): string {
  return text
    .replace(/<[@!][^<>]*>/g, ' ')
    .replace(/<[^<>|]*\|([^<>]*)>/g, '$1')
    .replace(/<(?:https?:\/\/|mailto:)([^<>]*)>/g, '$1')
    .replace(/&(?:amp|lt|gt);/g, (entity) => ENTITIES[entity] ?? entity);
}

/** Of several rows of a table, the first that is Pending; any other text is read as one line. */
function relevantLine(text: string): string {
  const lines = text
    .replace(TABLE_HEADER, '')
    .replace(/\\\r?\n/g, ' ')
    .split('\n');
  const rows = lines.filter((line) => line.split(/\s+/).some((word) => READY_COLUMN.test(word)));
  return rows.length > 1 ? (rows.find((row) => /\bPending\b/.test(row)) ?? rows[0] ?? '') : lines.join(' ');
}

export function tokensOf(text: string): string[] {
  const cleaned = withoutSlackMarkup(text)
    .replace(/\p{Cf}|[`'"‘’“”„«»]/gu, '')
    .replace(DASHES, '-');
  const [firstCommand = ''] = relevantLine(cleaned).split(/[|;]|&&/);
  // Our own flags count even after a pipe or a row that is passed over.
  const ours = cleaned.match(/(?<=\s)-+(?:private\b|cluster[= ]\w\S*)/gi) ?? [];
  return [firstCommand, ...ours]
    .join(' ')
    .split(/\s+/)
    .map((word) => word.replace(/^[*_~(<>$#]+/, '').replace(/(?<=[^*_~)>?!.,:/])[*_~)>?!.,:/]+$/, ''))
    .filter(Boolean);
}

/** A row of `kubectl get` names its object before the READY column. */
export function beforeColumns(words: readonly string[]): string[] {
  const ready = words.findIndex((word) => READY_COLUMN.test(word));
  return words.slice(0, ready > 0 ? ready : undefined);
}
