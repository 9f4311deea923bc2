import type { Fix } from '../engine/index.js';
import { harmless, type Look, type Style } from './style.js';

const PROOFS: Record<Fix['proof'], [label: string, look: Look]> = {
  simulated: ['passed simulation', 'green'],
  modelled: ['follows from a model', 'yellow'],
  unproven: ['untested', 'yellow'],
};

const DIFF_LOOKS: Record<string, Look> = { '+': 'green', '-': 'red', '#': 'dim', '@': 'dim' };

/** Diffs and commands are never wrapped, so that they can be copied. */
export function fixLines(fix: Fix, label: string, style: Style): string[] {
  const [proof, look] =
    fix.question && fix.steps.length === 0 ? (['needs your value', 'yellow'] as const) : PROOFS[fix.proof];
  const diff = (fix.diff ? harmless(fix.diff).trimEnd().split('\n') : []).map((line) => {
    const look = DIFF_LOOKS[line.charAt(0)];
    return `    ${look ? style.paint(look, line) : line}`;
  });
  const { question, managedBy } = fix;
  const remarks = [
    ...(question ? [`Your call: ${question.label}${question.hint ? ` (${question.hint})` : ''}`] : []),
    ...fix.sideEffects,
    ...(managedBy ? [managedBy.note] : []),
    ...(fix.steps.length > 0 && !fix.reversible ? ['This cannot be undone.'] : []),
  ];
  // A here-document ends only at a marker on the margin.
  const commands = fix.commands.map((command) => (command.includes('\n') ? '' : '    ') + harmless(command));
  return [
    `${style.paint('bold', label)} ${style.paint(look, `(${proof})`)}`,
    ...style.wrap(fix.title, '  ', 'bold'),
    ...(fix.outcome ? style.wrap(fix.outcome, '  ') : []),
    ...(diff.length > 0 ? ['', ...diff, ''] : []),
    ...remarks.flatMap((remark) => style.wrap(remark, '  ! ')),
    ...(commands.length > 0 ? [style.paint('dim', '  To apply it:'), ...commands] : []),
  ];
}
