import { type Block, context, section } from '../../../slack/blocks.js';
import { clip, code, words } from '../../../slack/mrkdwn.js';
import { plural, some } from '../../../slack/phrases.js';
import type { AlertRow } from '../rules/overview.js';
import { rowName, servingSentence, stateOf } from './wording.js';

const IN_FULL = 5;
const MOST_CAUSES = 6;
/** The characters that the names of the rest may take, in all and in one block. */
const NAMES_BUDGET = 4800;
const NAMES_PER_BLOCK = 2700;

function namesWithin(rows: readonly AlertRow[], budget: number): string {
  const names = rows.slice(0, 300).map((row) => words(rowName(row)));
  let used = 0;
  const fitting = names.filter((name) => {
    used += name.length + 2;
    return used <= budget;
  });
  return some(names, Math.max(1, fitting.length), rows.length);
}

export function namesBlock(rows: readonly AlertRow[]): Block {
  return context(namesWithin(rows, NAMES_PER_BLOCK));
}

function restByCause(rows: readonly AlertRow[]): Block[] {
  const codes = [...new Set(rows.map(({ cause }) => cause?.code))];
  const shown = codes.slice(0, MOST_CAUSES);
  const budget = Math.min(NAMES_PER_BLOCK, NAMES_BUDGET / shown.length);
  const unshown = rows.filter(({ cause }) => !shown.includes(cause?.code)).length;
  return [
    ...shown.map((name) => {
      const group = rows.filter(({ cause }) => cause?.code === name);
      return context(`${group.length} more with ${code(name ?? 'no known cause')}: ${namesWithin(group, budget)}`);
    }),
    ...(unshown > 0 ? [context(`${plural(unshown, 'more workload')} with other causes.`)] : []),
  ];
}

/** The worst hit in full, then the rest by name. `said` is a summary that the message has shown already. */
export function rowBlocks(rows: readonly AlertRow[], now: number, said?: string): Block[] {
  const lines = rows.slice(0, IN_FULL).map((row, index) => {
    const summary = row.cause?.summary;
    const isRepeat = summary === said || summary === rows[index - 1]?.cause?.summary;
    const why = isRepeat ? (said === undefined ? 'The same cause.' : '') : (summary ?? '');
    return `• ${clip(words(`${stateOf(row, now)}. ${servingSentence(row)} ${why}`.trim()), 560)}`;
  });
  return [section(lines.join('\n')), ...restByCause(rows.slice(IN_FULL))];
}
