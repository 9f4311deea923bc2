import {
  type Document,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseAllDocuments,
  visit,
  type YAMLError,
} from 'yaml';
import { ConfigError, configError } from './error.js';
import { describeIssue, type Problem, problemsOf, sentenceFor } from './issues.js';
import { Config } from './schema/config.js';

const MOST_ALIASES = 500;

const SYNTAX_HINTS: Partial<Record<YAMLError['code'], string>> = {
  TAB_AS_INDENT: 'YAML is indented with spaces, not tabs',
  DUPLICATE_KEY: 'this key appears twice in its section',
  BAD_ALIAS: 'a value that starts with * needs quotes',
  BLOCK_AS_IMPLICIT_KEY: 'the indentation is uneven here, or a colon is missing or needs quotes',
  MULTILINE_IMPLICIT_KEY: 'a key needs a colon and a space after it',
};

/** Undoes what a paste from a web page or a chat does to YAML, keeping every line where it is. */
function cleanPasted(text: string): string {
  return text
    .replace(/[\u00a0\u2007\u202f]/g, ' ')
    .replace(/[\u200b-\u200d\u2060]/g, '')
    .replace(/[“”]/g, '"')
    .replace(/[‘’]/g, "'")
    .replace(/^```\w*\s*?$/gm, '');
}

/** Where the key is written, or else the nearest section above it that is. */
function offsetOf(node: unknown, [step, ...rest]: readonly PropertyKey[]): number | undefined {
  if (step === undefined) return undefined;
  if (isMap(node)) {
    const pair = node.items.find(({ key }) => isScalar(key) && String(key.value) === step);
    return offsetOf(pair?.value, rest) ?? (isNode(pair?.key) ? pair.key.range?.[0] : undefined);
  }
  const item = isSeq(node) ? node.items[Number(step)] : undefined;
  return isNode(item) ? (offsetOf(item, rest) ?? item.range?.[0]) : undefined;
}

/**
 * A section or list whose lines are all commented out takes its default. No other empty value does: `channel: #ops` is
 * a mistake, and an empty condition would match everything.
 */
function withoutEmptySections(value: unknown, defaults: unknown): unknown {
  if (!isSection(value) || !isSection(defaults)) return value;
  const entries = Object.entries(value).filter(([key, child]) => child !== null || typeof defaults[key] !== 'object');
  return Object.fromEntries(entries.map(([key, child]) => [key, withoutEmptySections(child, defaults[key])]));
}

function isSection(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

function unknownClusters(value: unknown, path: readonly PropertyKey[], known: readonly string[]): Problem[] {
  if (typeof value === 'string' && path.at(-2) === 'clusters' && !known.includes(value)) {
    return [
      { path, clause: `names no configured cluster; there ${known.length > 1 ? 'are' : 'is'} ${known.join(', ')}` },
    ];
  }
  if (typeof value !== 'object' || value === null) return [];
  const children: [PropertyKey, unknown][] = Array.isArray(value) ? [...value.entries()] : Object.entries(value);
  return children.flatMap(([key, child]) => unknownClusters(child, [...path, key], known));
}

/** In one pass: the library's own checks take time that grows with the square of the file's size. */
function checkAliasesAndKeys(document: Document, place: (offset?: number) => string): void {
  const refusal = ({ range }: Node, clause = '') => new ConfigError(`${place(range?.[0])}: ${clause}.`);
  const anchors = new Set<string>();
  let aliases = 0;
  visit(document, {
    Alias(_, alias) {
      if (!anchors.has(alias.source)) throw refusal(alias, SYNTAX_HINTS.BAD_ALIAS);
      if (++aliases > MOST_ALIASES) throw refusal(alias, `the file has more than ${MOST_ALIASES} aliases`);
    },
    Value(_, node) {
      if (node.anchor) anchors.add(node.anchor);
      const keys = new Set<unknown>();
      for (const { key } of isMap(node) ? node.items : []) {
        if (!isScalar(key) || key.source === '<<') continue;
        if (keys.has(key.value)) throw refusal(key, SYNTAX_HINTS.DUPLICATE_KEY);
        keys.add(key.value);
      }
    },
  });
}

function dataOf(document: Document | undefined, place: (offset?: number) => string): unknown {
  if (!document) return {};
  checkAliasesAndKeys(document, place);
  try {
    return withoutEmptySections(document.toJS(), Config.parse({}));
  } catch (error) {
    throw new ConfigError(`${place()}: ${(error as Error).message.split('\n')[0]}.`);
  }
}

export function parseConfigFile(text: string, fileName: string): Config {
  const lineCounter = new LineCounter();
  const place = (offset?: number) =>
    offset === undefined ? fileName : `${fileName}, line ${lineCounter.linePos(offset).line}`;
  const documents = parseAllDocuments(cleanPasted(text), {
    lineCounter,
    merge: true,
    uniqueKeys: false,
    prettyErrors: false,
    logLevel: 'error',
  });

  const [syntax] = documents.flatMap(({ errors }) => errors);
  if (syntax) {
    const hint = SYNTAX_HINTS[syntax.code] ?? `this is not valid YAML (${syntax.message.slice(0, 120)})`;
    throw new ConfigError(`${place(syntax.pos[0])}: ${hint}.`);
  }
  const [document, second] = documents.filter(
    ({ contents }) => contents && !(isScalar(contents) && contents.value === null),
  );
  if (second) throw new ConfigError(`${place(second.range[0])}: a second YAML document starts here; join the two.`);

  const refusal = (problems: Problem[]) =>
    configError(problems, (problem) => sentenceFor(place(offsetOf(document?.contents, problem.path)), problem));
  if (document && !isMap(document.contents)) {
    throw new ConfigError(`${place(document.contents?.range[0])}: expected sections such as \`alerts:\` here.`);
  }
  const parsed = Config.safeParse(dataOf(document, place), { error: describeIssue });
  if (!parsed.success) throw refusal(problemsOf(Config, parsed.error));
  const unknown = unknownClusters(
    parsed.data,
    [],
    parsed.data.clusters.map(({ name }) => name),
  );
  if (unknown.length > 0) throw refusal(unknown);
  return parsed.data;
}
