import { execFileSync } from 'node:child_process';
import { parseAllDocuments } from 'yaml';

/* Judges an edit with none of the product's code: plain `helm template`, another YAML parser, and a flat comparison. */

export function renderChart(root, name) {
  const args = [
    'template',
    name,
    `${root}/chart`,
    '-n',
    'shop',
    '-f',
    `${root}/prod.yaml`,
    '--skip-tests',
    '--kube-version',
    '1.34.3',
  ];
  const output = execFileSync('helm', args, { encoding: 'utf8', maxBuffer: 2 ** 28, stdio: 'pipe' });
  return parseAllDocuments(output, { uniqueKeys: false })
    .map((document) => document.toJS())
    .filter((object) => object?.kind && object.metadata?.name);
}

export const idOf = ({ kind, metadata }) => `${kind}/${metadata.name}`;

function leavesOf(value, path) {
  if (value === null || value === undefined) return [];
  if (typeof value !== 'object') return [[path, JSON.stringify(value)]];
  return Object.entries(value).flatMap(([key, field]) => leavesOf(field, `${path} ${key}`));
}

/** Each is an object's id and a field's keys, with spaces between. */
export function differingFields(a, b) {
  const [left, right] = [a, b].map((objects) => new Map(objects.flatMap((object) => leavesOf(object, idOf(object)))));
  return [...new Set([...left.keys(), ...right.keys()])].filter((field) => left.get(field) !== right.get(field));
}

/** What is wrong with an edit, or undefined. `random` are the fields that differ between two renders of the same values. */
export function faultOf({ before, after, wanted, random, edit, oldText, newText }) {
  const expected = before.map((object) => (idOf(object) === idOf(wanted) ? wanted : object));
  const fix = differingFields(before, expected);
  const declared = edit.sideChanges.map(({ object }) => `${object.kind}/${object.name} `);
  const unexpected = differingFields(expected, after).filter((field) => !random.includes(field));
  const missed = unexpected.find((field) => fix.includes(field));
  if (missed) return `it does not make the fix in ${missed}`;
  const isAllowed = (field) => !field.startsWith(`${idOf(wanted)} `) || / (metadata|initContainers) /.test(field);
  const undeclared = unexpected.find((field) => !declared.some((id) => field.startsWith(id)) || !isAllowed(field));
  if (undeclared) return `it also changes ${undeclared}`;
  if (edit.files.some(({ path }) => path !== 'prod.yaml')) return 'it edits the chart';
  const comments = (text) => text.match(/#.*/g).join();
  return comments(oldText) === comments(newText) ? undefined : 'it changes a comment';
}
