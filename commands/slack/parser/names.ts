import type { FreeText, TextName } from '../../../src/bot/answers/request.js';
import { GENERATED_ENDING } from '../../../src/bot/core/pod-names.js';
import { kindNamed, parseTarget } from '../../../src/engine/index.js';
import { readFlags } from './flags.js';
import type { Line } from './tokens.js';

/*
 * Reads any text, be it a table, a shell line, a sentence or another bot's alert, as the names that may be in it. The
 * worker then keeps those that its cluster has.
 */

export const NAME = /^[a-z\d][a-z\d.-]{0,252}$/;
export const NAMESPACE = /^[a-z\d][a-z\d-]{0,62}$/;

const MOST_NAMES = 200;
const READY_COLUMN = /^\d+\/\d+$/;
const AGE_COLUMN = /^(\d+[smhdy]){1,2}$/;
const NAMESPACE_WORD = /^(ns|namespaces?)$/;
const CLAIM_WORD = /^(pvcs?|persistentvolumeclaims?)$/;

/** Words of questions, of kubectl and of its tables. One is taken for a name only where it stands as one. */
const COMMON = new Set(
  `a about again an and any anything are at be been can could do does for from going has have here how i in is isnt it its
  me my not now of on our please so still that the there this to up update us was we what whats when why whys with wont
  you broken check crashing down failing happening look pending running start starting stuck wrong
  all cluster delete describe edit events explain get logs restart rollout why-pending
  age name ready restarts status`.split(/\s+/),
);

interface Word {
  readonly text: string;
  /** It is followed by `=` or `:`, as a label's key is. */
  readonly key?: boolean;
}

/** `kube_namespace`, `pod_name` and `k8s.pod.name` are keys of other programs for the same things. */
const plainKey = (key: string) => key.replace(/^(kube(rnetes)?|k8s|exported)[_.]|[_.]name$/g, '');

/** A path that names nothing as a whole, such as that of a console's URL, is read by its parts. */
function wordsOf(tokens: readonly string[]): Word[] {
  const found = tokens
    .join(' ')
    .toLowerCase()
    .matchAll(/([\p{L}\d][\p{L}\w./-]*)( ?[=:])?/gu);
  return [...found].flatMap(([, written = '', mark]): Word[] => {
    const text = written.replace(/(?<![./-])[./-]+$/, '');
    const [first = ''] = text.split('/');
    const isWhole = parseTarget(text) && !NAMESPACE_WORD.test(first) && !CLAIM_WORD.test(first);
    if (!isWhole) return text.split('/').map((part) => ({ text: part }));
    // Prometheus's `job` is what it scrapes; a Kubernetes Job is its `job_name`.
    if (mark && text === 'job') return [];
    return [{ text: mark ? plainKey(text) : text, key: Boolean(mark) }];
  });
}

/** `name`, `ns/name`, `kind/name` or `ns/kind/name`, where `before` may be a word for its kind. */
function nameOf({ text }: Word, before: Word | undefined): TextName | undefined {
  const target = parseTarget(text);
  if (!target) return undefined;
  const { name, namespace } = target;
  const inPath = text.split('/').length > (namespace ? 2 : 1);
  const kindWord = inPath ? text.split('/').at(-2) : before?.text;
  const kind = inPath ? target.kind : kindNamed(kindWord ?? '');
  const claim = CLAIM_WORD.test(kindWord ?? '');
  if (!kind && !claim && !namespace && COMMON.has(name)) return undefined;
  const isMarked = (kind || claim) && (inPath || before?.key || namespace || /[-\d]/.test(name));
  const certainty =
    isMarked || GENERATED_ENDING.test(name) ? 'sure' : COMMON.has(name) && !namespace ? 'unlikely' : 'maybe';
  return { name, namespace, ...(kind && { kind, kindWord }), ...(claim && { claim }), certainty };
}

/** A row of `kubectl get` names its object before the READY column, and before that, its namespace. */
function rowNames(words: readonly Word[]): TextName[] {
  if (!words.some(({ text }) => AGE_COLUMN.test(text))) return [];
  return words.flatMap(({ text }, index): TextName[] => {
    const isRow = READY_COLUMN.test(text) && !words[index - 1]?.key && words[index + 1]?.text !== 'nodes';
    const target = isRow && parseTarget(words[index - 1]?.text ?? '');
    if (!target) return [];
    const namespace = index === 2 || words[0]?.text === 'namespace' ? words[index - 2]?.text : undefined;
    return [
      {
        name: target.name,
        namespace,
        ...nameOf(words[index - 1] as Word, undefined),
        ...(namespace && { namespace }),
        certainty: 'sure',
      },
    ];
  });
}

function readLine({ tokens, shell }: Line): { names: TextName[]; namespaces: string[] } {
  const { flags, words: unflagged } = readFlags(tokens);
  const words = wordsOf(unflagged);
  const namespaces = flags.namespace ? [flags.namespace] : [];
  const names = rowNames(words);
  if (names.length > 0) return { names, namespaces };
  for (const [index, word] of words.entries()) {
    const before = words[index - 1];
    const isStated = before?.key || words[index - 2]?.text === 'in';
    if (before && NAMESPACE_WORD.test(before.text) && isStated) namespaces.push(word.text);
    else if (kindNamed(word.text) || NAMESPACE_WORD.test(word.text) || CLAIM_WORD.test(word.text)) continue;
    else if (word.text.match(/\p{L}/u)) names.push(...[nameOf(word, before)].filter((name) => name !== undefined));
  }
  const [first, second] = words;
  // Two words alone may be a namespace and a name, whatever they are.
  if (first && second && words.length === 2 && !shell && !flags.namespace)
    names.unshift({ namespace: first.text, name: second.text, certainty: 'unlikely' });
  return { names, namespaces };
}

/** A namespace that a line states is that of the line's names, and where the text states only one, of all its names. */
export function readFreeText(lines: readonly Line[]): FreeText {
  const read = lines.map(readLine);
  const only = (namespaces: string[]) => (new Set(namespaces).size === 1 ? namespaces[0] : undefined);
  const stated = read.flatMap(({ namespaces }) => namespaces).filter((namespace) => NAMESPACE.test(namespace));
  const shared = only(stated);
  const names = [
    ...read.flatMap(({ names, namespaces }) =>
      names.map((name) => ({ ...name, namespace: name.namespace ?? only(namespaces) ?? shared })),
    ),
    ...(shared ? [] : stated.map((name): TextName => ({ name, certainty: 'maybe' }))),
  ].filter(({ name, namespace }) => NAME.test(name) && (namespace === undefined || NAMESPACE.test(namespace)));
  const distinct = [...new Map(names.map((name) => [JSON.stringify(name), name])).values()];
  const sureFirst = distinct.sort((a, b) => Number(b.certainty === 'sure') - Number(a.certainty === 'sure'));
  return { names: sureFirst.slice(0, MOST_NAMES), namespace: shared };
}
