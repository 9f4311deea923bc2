import type { Style } from '../terminal/style.js';
import type { CheckGroup, CheckResult } from './check-result.js';

const LABELS = { ok: ['green', 'ok  '], warn: ['yellow', 'warn'], fail: ['red', 'FAIL'] } as const;
const INDENT = ' '.repeat(8);

export function formatGroup({ title, results }: CheckGroup, style: Style): string {
  const lines = results.flatMap(({ status, text, advice }) => {
    const [colour, label] = LABELS[status];
    const lead = (index: number) => (index === 0 ? `  ${style.paint(colour, label)}  ` : INDENT);
    const said = text.split('\n').flatMap((line, index) => style.wrap(line, lead(index)));
    return advice ? [...said, ...style.wrap(advice, `${INDENT}→ `)] : said;
  });
  return `${[style.paint('bold', title), ...lines].join('\n')}\n\n`;
}

export function formatSummary(results: readonly CheckResult[]): string {
  const counted = (status: CheckResult['status'], noun: string) => {
    const { length } = results.filter((result) => result.status === status);
    return `${length || 'no'} ${noun}${length === 1 ? '' : 's'}`;
  };
  return `Found ${counted('fail', 'failure')} and ${counted('warn', 'warning')}.\n`;
}
