import type { Style } from '../terminal/style.js';
import type { Finding, Section } from './finding.js';

const LABELS = { ok: ['green', 'ok  '], warn: ['yellow', 'warn'], fail: ['red', 'FAIL'] } as const;
const INDENT = ' '.repeat(8);

export function formatSection({ title, findings }: Section, style: Style): string {
  const lines = findings.flatMap(({ status, text, mend }) => {
    const [colour, label] = LABELS[status];
    const lead = (index: number) => (index === 0 ? `  ${style.paint(colour, label)}  ` : INDENT);
    const said = text.split('\n').flatMap((line, index) => style.wrap(line, lead(index)));
    return mend ? [...said, ...style.wrap(mend, `${INDENT}→ `)] : said;
  });
  return `${[style.paint('bold', title), ...lines].join('\n')}\n\n`;
}

export function formatVerdict(findings: readonly Finding[]): string {
  const counted = (status: Finding['status'], noun: string) => {
    const { length } = findings.filter((finding) => finding.status === status);
    return `${length || 'no'} ${noun}${length === 1 ? '' : 's'}`;
  };
  return `Found ${counted('fail', 'failure')} and ${counted('warn', 'warning')}.\n`;
}
