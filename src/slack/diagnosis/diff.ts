import { code, codeBlock } from '../mrkdwn.js';

/** How deep a line of the engine's YAML diff is. A list's items are not indented, but lie below their key. */
function depthOf(line: string): number {
  const [, indent = '', dash] = /^( *)(- )?/.exec(line.slice(2)) ?? [];
  return indent.length + (dash ? 1 : 0);
}

/** What a line adds to the path of the lines after it; undefined unless they all lie below it. */
function pathStep(line: string, below: readonly string[]): string | undefined {
  const [, dash, key, value] = /^ +(- )?([\w./-]+):(?: ([\w./-]+))?$/.exec(line) ?? [];
  const depth = depthOf(line) + (dash && !value ? 1 : 0);
  if (!key || below.length === 0 || below.some((other) => depthOf(other) <= depth)) return undefined;
  if (value) return dash && `[${value}]`;
  return `${dash ? '[]' : ''}.${key}`;
}

function objectDiff(text: string): string {
  const lines = text.split('\n');
  const name = lines[0]?.startsWith('# ') ? lines.shift()?.slice(2) : undefined;
  let path = '';
  for (let step = pathStep(lines[0] ?? '', lines.slice(1)); step; step = pathStep(lines[0] ?? '', lines.slice(1))) {
    path += step;
    lines.shift();
  }
  const indent = Math.min(...lines.map((line) => line.slice(2).search(/\S|$/)));
  const changes = lines.map((line) => line.slice(0, 2) + line.slice(2 + indent)).join('\n');
  const heading = [name, path.slice(1)].flatMap((part) => (part ? code(part) : [])).join(' at ');
  return [heading, changes && codeBlock(changes)].filter(Boolean).join('\n');
}

/** A diff as mrkdwn. The lines that only lead to a change become a path in the heading, so the change comes first. */
export function diffText(diff: string): string {
  return diff
    .split(/\n(?=# )/)
    .map(objectDiff)
    .join('\n');
}
