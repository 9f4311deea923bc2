import { type Fix, fixLabel, warningsOf } from '../engine/index.js';
import { harmless, type Look, type Style } from './style.js';

const DIFF_LOOKS: Record<string, Look> = { '+': 'green', '-': 'red', '#': 'dim', '@': 'dim' };

/** Diffs and commands are never wrapped, so that they can be copied. */
export function fixLines(fix: Fix, isBest: boolean, style: Style): string[] {
  const diff = (fix.diff ? harmless(fix.diff).trimEnd().split('\n') : []).map((line) => {
    const look = DIFF_LOOKS[line.charAt(0)];
    return `    ${look ? style.paint(look, line) : line}`;
  });
  const { question, managedBy } = fix;
  const remarks = [...warningsOf(fix), ...(managedBy ? [managedBy.note] : [])];
  // A here-document ends only at a marker on the margin.
  const commands = fix.commands.map((command) => (command.includes('\n') ? '' : '    ') + harmless(command));
  return [
    style.paint(fix.proof === 'simulated' ? 'green' : 'yellow', fixLabel(fix, isBest)),
    ...style.wrap(fix.title, '  ', 'bold'),
    ...style.wrap(fix.outcome, '  '),
    ...style.wrap(question?.hint ?? '', '  '),
    ...(diff.length > 0 ? ['', ...diff, ''] : []),
    ...remarks.flatMap((remark) => style.wrap(remark, '  ! ')),
    ...(commands.length > 0 ? [style.paint('dim', '  To apply it:'), ...commands] : []),
  ];
}
