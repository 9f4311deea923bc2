import type { NodeGroup } from '../engine/index.js';
import { harmless, type Style } from './style.js';

const MAX_NAMES_WIDTH = 36;
const MIN_REASON_WIDTH = 36;

function namesOf({ names, count }: NodeGroup, room: number): string {
  const listing = (shown: number) => names.slice(0, shown).join(', ') + (count > shown ? ` +${count - shown}` : '');
  let shown = names.length;
  while (shown > 1 && listing(shown).length > room) shown--;
  return harmless(listing(shown));
}

/** A row for each group of nodes; where the terminal is too narrow for columns, the reason goes under the names. */
export function nodeTable(groups: readonly NodeGroup[], style: Style): string[] {
  const rows = groups.map((group) => ({ ...group, listed: namesOf(group, MAX_NAMES_WIDTH) }));
  const namesWidth = Math.max('NAMES'.length, ...rows.map(({ listed }) => listed.length));
  const columns = (count: string, names: string) => `  ${count.padEnd(5)}  ${names.padEnd(namesWidth)}  `;
  const reasonOf = ({ summary, plugins }: NodeGroup) =>
    plugins.length > 0 ? `${summary} [${plugins.join(', ')}]` : summary;
  if (style.terminal.width - columns('', '').length < MIN_REASON_WIDTH) {
    return rows.flatMap((row) => [
      ...style.wrap(`${row.count} ${row.count === 1 ? 'node' : 'nodes'}: ${row.listed}`, '  '),
      ...style.wrap(reasonOf(row), '    '),
    ]);
  }
  return [
    style.paint('dim', `${columns('COUNT', 'NAMES')}VERDICT`),
    ...rows.flatMap((row) => style.wrap(reasonOf(row), columns(String(row.count), row.listed))),
  ];
}
