import { distance } from 'fastest-levenshtein';
import type { FreeText, Query } from '../../../src/bot/answers/request.js';
import { kindNamed, parseTarget } from '../../../src/engine/index.js';
import { clipPlain } from '../../../src/slack/mrkdwn.js';
import { type Flags, readFlags } from './flags.js';
import { NAME, NAMESPACE, readFreeText } from './names.js';
import { type Line, linesOf } from './tokens.js';

type Intent =
  /** `empty`: nothing is named. */
  | { readonly verb: 'help' | 'empty' }
  /** `problem` is a sentence. */
  | { readonly verb: 'garbled'; readonly problem: string }
  | { readonly verb: 'list'; readonly namespace?: string }
  | { readonly verb: 'explain'; readonly query: Query }
  | { readonly verb: 'find'; readonly text: FreeText };

export type Command = Intent & {
  readonly flags: Flags;
  /** As typed, without the flags, for ../verbs.ts. There are none in a shell line, or after a mistake in a flag. */
  readonly words: readonly string[];
};

/** A command of more words is a sentence or a paste, in which a stray dash is no mistake. */
const MOST_WORDS_OF_A_FORM = 3;

const quoted = (word: string) => `\`${clipPlain(word, 60)}\``;
const garbled = (problem: string): Intent => ({ verb: 'garbled', problem });
const badNamespace = (namespace: string | undefined) =>
  namespace && !NAMESPACE.test(namespace) ? garbled(`${quoted(namespace)} is not a namespace's name.`) : undefined;

/** Reads `name`, `ns/name`, `kind/name`, `ns/kind/name` or `ns/NAMESPACE`. `flagged` is the value of `-n`. */
export function readPath(typed: string, flagged: string | undefined): Intent {
  const text = typed.toLowerCase().replace(/:$/, '');
  const path = text.split('/');
  if (path.length === 2 && ['ns', 'namespace'].includes(path[0] ?? '')) {
    return badNamespace(path[1]) ?? { verb: 'list', namespace: path[1] };
  }
  const name = path.pop();
  if (!name || path.length > 2 || path.includes(''))
    return garbled(`${quoted(text)} does not name a pod or a workload.`);
  // Beside `-n`, or with a dot in it, a first word that is no built-in kind is that of a custom resource.
  const [first = ''] = path;
  const hasKind = path.length === 2 || kindNamed(first) || first.includes('.') || (flagged && first !== flagged);
  const kindWord = hasKind ? path.pop() : undefined;
  const [namespace = flagged] = path;
  if (flagged && namespace !== flagged) {
    return garbled(`That names two namespaces, ${quoted(namespace ?? '')} and ${quoted(flagged)}.`);
  }
  if (!NAME.test(name)) return garbled(`${quoted(name)} is not a Kubernetes name.`);
  if (kindWord && !NAME.test(kindWord)) return garbled(`${quoted(kindWord)} is not the name of a kind.`);
  const query = { name, namespace, ...(kindWord && { kind: kindNamed(kindWord), kindWord }) };
  return badNamespace(namespace) ?? { verb: 'explain', query };
}

function intentOf(lines: readonly Line[], words: readonly string[], { namespace, allNamespaces, help }: Flags): Intent {
  const first = words[0]?.toLowerCase() ?? '';
  if (help || ((first === 'help' || first === '?') && !namespace)) return { verb: 'help' };
  if (words.length === 1 && (first === 'all' || kindNamed(first) === 'Pod')) return { verb: 'list', namespace };
  const text = readFreeText(lines);
  if (words.length === 1 && first !== 'why') {
    const path = readPath(first, namespace);
    // A claim, or a console's URL, is no path.
    if (!text.names.some(({ kind, claim }) => claim || (kind && !parseTarget(first)))) return path;
  }
  const names = text.names.filter(({ certainty }) => certainty !== 'unlikely');
  if (names.length === 0 && (allNamespaces || (lines.some(({ shell }) => shell) && text.names.length === 0))) {
    return { verb: 'list', namespace };
  }
  if (text.names.length > 0) return { verb: 'find', text };
  return text.namespace ? { verb: 'list', namespace: text.namespace } : { verb: 'empty' };
}

/** kubectl's other flags change nothing here; but a selector would, and a typo in `--private` must not end in public. */
function matters(flag: string): boolean {
  const name = flag.replace(/^-+|=.*/g, '');
  return /^(pri|l$|selector)/.test(name) || distance(name, 'private') <= 2;
}

/** Reads what follows `/why-pending`, a mention of the bot, or a direct message. It never throws. */
export function parseCommand(text: string): Command {
  const lines = linesOf(text);
  const { flags, words, unknown, incomplete } = readFlags(lines.flatMap(({ tokens }) => tokens));
  const shell = lines.some((line) => line.shell);
  const strange = unknown.find((flag) => matters(flag) || (!shell && words.length <= MOST_WORDS_OF_A_FORM));
  const mistake =
    (strange && garbled(`${quoted(strange)} is not an option.`)) ||
    (incomplete && garbled(`${quoted(incomplete)} needs a value.`)) ||
    badNamespace(flags.namespace);
  if (mistake) return { ...mistake, flags, words: [] };
  return { ...intentOf(lines, words, flags), flags, words: shell ? [] : words };
}
