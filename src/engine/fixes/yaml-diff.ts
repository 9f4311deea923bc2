import { diffLines } from 'diff';
import { stringify } from 'yaml';
import { fieldOf, isRecord, keysOfEither, same } from '../../model/difference.js';
import { keyOf } from '../../model/reference.js';
import { masked } from './mask.js';
import { type Action, objectOf } from './plan.js';

/** The fields that tell a list item from its neighbours. */
const IDENTIFYING = ['name', 'key', 'topologyKey'];

/** The part of `value` that differs from `other`, with enough around it to see where it is. */
function differingPart(value: unknown, other: unknown, isItem = false): unknown {
  if (isRecord(value) && isRecord(other)) {
    const keys = keysOfEither(value, other).sort();
    const labels = keys.filter((key) => isItem && IDENTIFYING.includes(key));
    const changed = keys.filter((key) => !same(fieldOf(value, key), fieldOf(other, key)));
    return Object.fromEntries(
      [...labels, ...changed].map((key) => [key, differingPart(fieldOf(value, key), fieldOf(other, key))]),
    );
  }
  if (!Array.isArray(value) || !Array.isArray(other) || !value.every(isRecord)) return value;
  if (value.length !== other.length) return value.filter((item) => !other.some((kept) => same(item, kept)));
  return value.flatMap((item, index) => (same(item, other[index]) ? [] : [differingPart(item, other[index], true)]));
}

/** A parent left empty by the pruning is shown as a heading only, so that it reads as context. */
function asYaml(value: unknown): string {
  return stringify(masked(value), { lineWidth: 0, indentSeq: false, blockQuote: false }).replace(/ (\{\}|\[\])$/gm, '');
}

function marked(mark: string, text: string): string[] {
  return text
    .trimEnd()
    .split('\n')
    .map((line) => `${mark} ${line}`);
}

function linesOf(action: Action): string[] {
  const { apiVersion: _, kind, metadata, ...content } = objectOf(action);
  const name = `${kind} ${keyOf(metadata.namespace, metadata.name)}`;
  if (action.verb === 'delete') return [`# delete ${name}`];
  if (action.verb === 'create') return [`# create ${name}`, ...marked('+', asYaml(content))];
  const parts = diffLines(
    asYaml(differingPart(action.before, action.after)),
    asYaml(differingPart(action.after, action.before)),
  );
  return [
    `# ${name}`,
    ...parts.flatMap(({ added, removed, value }) => marked(added ? '+' : removed ? '-' : ' ', value)),
  ];
}

export function yamlDiffOf(actions: readonly Action[]): string {
  return actions.flatMap(linesOf).join('\n');
}
