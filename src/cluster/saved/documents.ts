import * as yaml from 'js-yaml';
import { InputError } from '../api/error.js';
import type { SavedLogs } from './lookup.js';

export const SAVE_COMMAND = '`kubectl get nodes,pods,deploy,rs,sts,ds,jobs,pvc,pv,sc,events -A -o yaml`';
const INSTEAD = `save the cluster with \`why-pending snapshot\` or ${SAVE_COMMAND}`;

/** A number that would not be written back the same, such as the label `1.10`, stays the text that it was. */
const exactNumber = new yaml.Type('tag:yaml.org,2002:float', {
  kind: 'scalar',
  resolve: (text: string) => /^-?\d/.test(text) && String(Number(text)) === text,
  construct: Number,
});
const { types } = yaml as unknown as { types: Record<'null' | 'bool' | 'merge', yaml.Type> };
const SCHEMA = yaml.FAILSAFE_SCHEMA.extend({ implicit: [types.null, types.bool, exactNumber, types.merge] });

const DUMPED_LOG =
  /^==== START logs for container (\S+) of pod (\S+) ====\n(.*?)==== END logs for container \1 of pod \2 ====$/gms;
const LOG_LINES = 20;

/** What people paste in place of manifests, and what to tell them. */
const MISTAKES: [RegExp, string][] = [
  [
    /^Name: {2,}\S.*\n(Namespace|Roles|Labels|Priority|StorageClass): /m,
    `is the output of \`kubectl describe\`, which leaves out what a diagnosis needs; ${INSTEAD}`,
  ],
  [/^(NAMESPACE|NAME|LAST SEEN) {2,}[A-Z][A-Z ()-]+/m, `is a table from \`kubectl get\`, not manifests; ${INSTEAD}`],
  [
    /^(Error from server|error: |The connection to the server|Unable to connect|No resources found)/m,
    `holds a message from kubectl in place of manifests; ${INSTEAD}`,
  ],
  [/^[^#\n]*\{\{-? ?(\.|include|if|range|with|toYaml)/m, 'is a Helm template; render it with `helm template` first'],
  [
    /^metadata:\n(\w+:.*\n)*?(name|labels|annotations|creationTimestamp):/m,
    `has lost its indentation, as happens in a paste; ${INSTEAD}`,
  ],
];

/** The error for text that holds no manifests: a known mistake if it is one, else `otherwise`. */
export function notManifests(label: string, text: string, otherwise: string): InputError {
  const start = text.slice(0, 100_000);
  return new InputError(`${label} ${MISTAKES.find(([pattern]) => pattern.test(start))?.[1] ?? otherwise}.`);
}

const blank = (text: string) => text.replace(/[^\n]+/g, '');

/** Undoes what chat, mail and web pages do to a paste. Line numbers stay as they were. */
function unpasted(text: string): string {
  return text
    .replace(/^ {0,3}```.*$/gm, (fence) => (fence.startsWith('`') ? '---' : fence))
    .replace(/^(?:\S*[$>%] )?kubectl (get|cluster-info) .*$/gm, '---')
    .replace(/^Warning: .*$/gm, '')
    .replace(/[\u00a0\u2007\u202f]/g, ' ')
    .replace(/[\u200b\u2060]|\cZ$/g, '');
}

/** kubectl prints JSON documents one after another, each ending at the margin; `jq -c` prints one a line. */
function parseJsonStream(text: string): unknown[] | undefined {
  for (const split of [(all: string) => [all], (all: string) => all.split(/(?<=[}\]])\s*\n(?:---\n|\n)*(?=[{[])/)]) {
    try {
      return split(text.replace(/^(\s|---)+|---\s*$/g, '')).map((part) => JSON.parse(part));
    } catch {}
  }
  return undefined;
}

/** `kubectl get -o yaml >> file` leaves no `---` between its outputs, each of which starts with its apiVersion. */
function separated(text: string): string {
  return text.replace(/^(?=apiVersion:)/gm, '---\n');
}

function parseYaml(label: string, text: string, looksLikeJson: boolean): unknown[] {
  const load = (source: string) => yaml.loadAll(source, null, { schema: SCHEMA });
  try {
    return load(text);
  } catch (error) {
    if (!(error instanceof yaml.YAMLException)) throw error;
    const line = (error.mark?.line ?? 0) + 1;
    if (error.reason === 'duplicated mapping key' && /^apiVersion:/.test(text.split('\n', line).at(-1) ?? '')) {
      try {
        if (/^\s*apiVersion:/.test(text)) return load(separated(text));
      } catch {}
    }
    // The parser's own message quotes the lines around the fault, which may hold a secret.
    const cause = /unexpected end/.test(error.reason)
      ? 'it ends too early, so it may have been cut short'
      : error.reason;
    throw notManifests(label, text, `is not valid ${looksLikeJson ? 'JSON' : 'YAML'} at line ${line} (${cause})`);
  }
}

/** The YAML or JSON documents in a text, and the logs that `kubectl cluster-info dump` prints between them. */
export function parseDocuments(label: string, text: string): { documents: unknown[]; logs: SavedLogs } {
  const logs: Record<string, string[]> = {};
  const withoutLogs = text.replace(DUMPED_LOG, (whole, container: string, pod: string, lines: string) => {
    logs[`${pod}/${container}`] = lines.split('\n').filter(Boolean).slice(-LOG_LINES);
    return blank(whole);
  });
  const source = unpasted(withoutLogs);
  const looksLikeJson = /^(\s|---)*[{[]/.test(source.slice(0, 1000));
  const documents = (looksLikeJson && parseJsonStream(source)) || parseYaml(label, source, looksLikeJson);
  return { documents: documents.filter((document) => document !== null && document !== undefined), logs };
}
