import type { Query } from '../../../src/bot/answers/request.js';
import { kindNamed, parseTarget } from '../../../src/engine/index.js';
import { clipPlain } from '../../../src/slack/mrkdwn.js';
import { type Flags, readFlags } from './flags.js';
import { beforeColumns, tokensOf } from './tokens.js';

type Intent =
  | { readonly verb: 'help' | 'status' | 'snoozes' }
  /** Nothing is named. */
  | { readonly verb: 'empty' }
  /** `problem` is a sentence. */
  | { readonly verb: 'garbled'; readonly problem: string }
  | { readonly verb: 'list' | 'audit'; readonly namespace?: string }
  | { readonly verb: 'explain'; readonly query: Query };

export type Command = Intent & { readonly private: boolean; readonly cluster?: string };

const PROGRAMS = ['kubectl', 'k', 'oc', 'why-pending'];
const VERBS = ['describe', 'get', 'explain', 'logs', 'edit', 'delete', 'rollout', 'status'];
const OPENERS = ['why', 'whys', 'what', 'whats', 'please', 'explain', 'describe', 'check'];
const FILLER = [...OPENERS, 'is', 'are', 'my', 'the', 'this', 'it', 'still', 'pending', 'stuck'];
const NAME = /^[a-z\d][a-z\d.-]{0,252}$/;
const NAMESPACE = /^[a-z\d][a-z\d-]{0,62}$/;

const quoted = (word: string) => `\`${clipPlain(word, 60)}\``;
const garbled = (problem: string): Intent => ({ verb: 'garbled', problem });
const badNamespace = (namespace: string | undefined) =>
  namespace && !NAMESPACE.test(namespace) ? garbled(`${quoted(namespace)} is not a namespace's name.`) : undefined;

/** Drops `kubectl describe` and the like, or the words of "why is … pending". Elsewhere those words are names. */
function withoutPreamble(typed: readonly string[]): { names: string[]; pasted: boolean } {
  const words = typed.slice(typed[0] === '/why-pending' ? 1 : 0);
  const [first = '', second = ''] = words;
  const pasted = PROGRAMS.includes(first) && VERBS.includes(second);
  if (pasted) return { names: words.slice(second === 'rollout' ? 3 : 2), pasted };
  const isSentence = OPENERS.includes(first) && (words.length > 1 || first === 'why');
  return { names: isSentence ? words.filter((word) => !FILLER.includes(word)) : words, pasted };
}

/** Puts `name in ns` and `kind ns/name` in the order of `ns/kind/name`. */
function pathOf(words: readonly string[]): string[] {
  const segments = words.flatMap((word) => word.split('/'));
  if (segments.at(-2) === 'in') return [...segments.slice(-1), ...segments.slice(0, -2)];
  const [first = '', second = '', ...rest] = segments;
  return rest.length === 1 && kindNamed(first) && !kindNamed(second) ? [second, first, ...rest] : segments;
}

function queryOf(words: readonly string[], flagged: string | undefined): Intent {
  const path = pathOf(words);
  if (path.length === 2 && ['ns', 'namespace'].includes(path[0] ?? ''))
    return badNamespace(path[1]) ?? { verb: 'list', namespace: path[1] };
  const target = parseTarget(path.join('/'));
  if (!target) return garbled(`${quoted(words.join(' '))} does not name a pod or a workload.`);
  const { kind, name, namespace = flagged } = target;
  if (flagged && namespace !== flagged) {
    return garbled(`That names two namespaces, ${quoted(namespace ?? '')} and ${quoted(flagged)}.`);
  }
  if (!NAME.test(name)) return garbled(`${quoted(name)} is not a Kubernetes name.`);
  const kindWord = path.length > (target.namespace ? 2 : 1) ? path.at(-2) : undefined;
  return (
    badNamespace(namespace) ?? { verb: 'explain', query: { name, namespace, ...(kindWord && { kind, kindWord }) } }
  );
}

function intentOf(names: readonly string[], { namespace, allNamespaces, help }: Flags): Intent {
  const [first, second] = names;
  if (help || ((first === 'help' || first === '?') && !namespace)) return { verb: 'help' };
  if (first === undefined) return namespace || allNamespaces ? { verb: 'list', namespace } : { verb: 'empty' };
  if (first === 'audit' && names.length <= 2)
    return badNamespace(second) ?? { verb: 'audit', namespace: second ?? namespace };
  if (names.length === 1) {
    if (first === 'all' || kindNamed(first) === 'Pod') return { verb: 'list', namespace };
    if ((first === 'status' || first === 'snoozes') && !namespace) return { verb: first };
  }
  return queryOf(names, namespace);
}

/** Reads what follows `/why-pending`, or a mention of the bot. It never throws. */
export function parseCommand(text: string): Command {
  const { flags, words, unknown, incomplete } = readFlags(tokensOf(text));
  const { names, pasted } = withoutPreamble(beforeColumns(words));
  const options = { private: flags.private, cluster: flags.cluster };
  // kubectl's other flags change nothing here; but a selector would, and a typo in `--private` must not end in public.
  const strange = unknown.find((flag) => !pasted || /^-+(pri|l$|l=|selector)/.test(flag));
  if (strange) return { ...garbled(`${quoted(strange)} is not an option.`), ...options };
  if (incomplete) return { ...garbled(`${quoted(incomplete)} needs a value.`), ...options };
  return { ...(badNamespace(flags.namespace) ?? intentOf(names, flags)), ...options };
}
