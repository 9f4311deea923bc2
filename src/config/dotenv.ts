import { configError } from './error.js';

const ASSIGNMENT = /^(?:export\s+|set\s+|\$env:)?([A-Za-z_][\w.-]*)\s*(?:=|:\s)(.*)$/;
const QUOTED = /^(?:"([^"]*)"|'([^']*)'|`([^`]*)`|[“”]([^“”]*)[“”]|[‘’]([^‘’]*)[‘’])\s*;?\s*(?:#.*)?$/;
const MOST_LINES = 1000;

/**
 * Reads `NAME=value` lines, keeping each one's number for errors. Node's own parser keeps none, and passes over a
 * line that it cannot read. No message repeats a line, which may be a token.
 */
export function parseDotenv(text: string, fileName: string): Map<string, { value: string; line: number }> {
  const variables = new Map<string, { value: string; line: number }>();
  const problems: string[] = [];
  const lines = text.replace(/[\u200b-\u200d\u2060]/g, '').split('\n');
  for (let index = 0; index < lines.length; index++) {
    const line = index + 1;
    const content = lines[index]?.trim() ?? '';
    if (content === '' || content.startsWith('#') || content.startsWith('```')) continue;
    const [, name, rest = ''] = ASSIGNMENT.exec(content) ?? [];
    if (!name) {
      problems.push(`${fileName}, line ${line}: expected NAME=value, on one line.`);
      continue;
    }
    let written = rest.trim();
    if (!/^["'`“”‘’]/.test(written)) {
      variables.set(name, { value: rest.replace(/\s#.*$/, '').trim(), line });
      continue;
    }
    // Another program's key or certificate may run over several lines.
    let last = index;
    while (!QUOTED.test(written) && last + 1 < Math.min(lines.length, index + MOST_LINES))
      written += `\n${lines[++last]}`;
    const value = QUOTED.exec(written)?.slice(1).join('');
    if (value === undefined) {
      problems.push(`${fileName}, line ${line}: the value of \`${name}\` opens a quote that is not closed at its end.`);
      break;
    } else {
      variables.set(name, { value, line });
      index = last;
    }
  }
  if (problems.length > 0) throw configError(problems);
  return variables;
}
