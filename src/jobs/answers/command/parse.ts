import { kindNamed, parseTarget } from '../../../engine/target.js';
import type { Query } from '../request.js';
import { type Flags, readFlags } from './flags.js';
import { beforeColumns, tokensOf } from './tokens.js';

type Intent =
  | { readonly verb: 'help' | 'status' | 'snoozes' }
  /** Nothing but flags. */
  | { readonly verb: 'empty' }
  /** `problem` is a sentence. */
  | { readonly verb: 'garbled'; readonly problem: string }
  | { readonly verb: 'list' | 'audit'; readonly namespace?: string }
  | { readonly verb: 'explain'; readonly query: Query };

export type Command = Intent & { readonly private: boolean; readonly cluster?: string };

const PROGRAMS = ['kubectl', 'k', 'oc', 'why-pending', '/why-pending'];
const KUBECTL_VERBS = ['describe', 'get', 'logs', 'explain', 'edit', 'delete', 'rollout', 'status', 'events'];
const FILLER = ['why', 'whys', 'is', 'are', 'my', 'the', 'still', 'pending', 'stuck', 'please', 'explain', 'check'];
const NAME = /^[a-z\d][a-z\d.-]{0,252}$/;
const NAMESPACE = /^[a-z\d][a-z\d-]{0,62}$/;

const quoted = (word: string) => `\`${word.length > 60 ? `${[...word].slice(0, 60).join('')}…` : word}\``;
const garbled = (problem: string): Intent => ({ verb: 'garbled', problem });

/** Drops `kubectl describe` and the like, and the words of "why is … pending". A last word left is a name. */
function withoutPreamble(words: readonly string[]): { names: string[]; pasted: boolean } {
  const names = [...words];
  let pasted = false;
  const startsWith = (known: string[]) => known.includes(names[0] ?? '');
  while (startsWith(PROGRAMS) && (names.length > 1 || pasted || names[0]?.startsWith('/'))) {
    names.shift();
    pasted = true;
  }
  const isVerb = () => (pasted ? startsWith(KUBECTL_VERBS) : startsWith(['describe', 'get', 'explain']));
  while (isVerb() && names.length > 1) names.shift();
  const isSentence = names.length > 2 || names[0] === 'why' || names.some((name) => name.includes('/'));
  const meant = names.filter((name) => !FILLER.includes(name));
  return { names: isSentence && meant.length > 0 ? meant : names, pasted };
}

function queryOf(words: readonly string[], flagged: string | undefined): Intent {
  const [name, preposition, place] = words.slice(-3);
  const ordered = preposition === 'in' && place ? [place, ...words.slice(0, -3), name] : words;
  // `pod ns/name`
  const [first = '', second = ''] = ordered;
  const parts = second.split('/');
  const swapped = ordered.length === 2 && kindNamed(first) && parts.length === 2 && !kindNamed(parts[0] ?? '');
  const path = (swapped ? [parts[0], first, parts[1]] : ordered).join('/');
  const target = parseTarget(path);
  if (!target) return garbled(`${quoted(words.join(' '))} does not name a pod or a workload.`);
  const namespace = target.namespace ?? flagged;
  if (flagged && namespace !== flagged) {
    return garbled(`That names two namespaces, ${quoted(namespace ?? '')} and ${quoted(flagged)}.`);
  }
  if (!NAME.test(target.name)) return garbled(`${quoted(target.name)} is not a Kubernetes name.`);
  if (namespace && !NAMESPACE.test(namespace)) return garbled(`${quoted(namespace)} is not a namespace's name.`);
  const segments = path.split('/');
  const kindWord = segments.length > (target.namespace ? 2 : 1) ? segments.at(-2) : undefined;
  return { verb: 'explain', query: { name: target.name, namespace, ...(kindWord && { kind: target.kind, kindWord }) } };
}

function intentOf(names: readonly string[], { namespace, allNamespaces, help }: Flags): Intent {
  const [first, second] = names;
  if (help || (first === 'help' && !namespace)) return { verb: 'help' };
  if (namespace && !NAMESPACE.test(namespace)) return garbled(`${quoted(namespace)} is not a namespace's name.`);
  if (first === undefined) return namespace || allNamespaces ? { verb: 'list', namespace } : { verb: 'empty' };
  if (first === 'audit' && names.length <= 2) return { verb: 'audit', namespace: second ?? namespace };
  if (names.length === 1) {
    if (['all', 'pods', 'pod', 'po'].includes(first)) return { verb: 'list', namespace };
    if ((first === 'status' || first === 'snoozes') && !namespace) return { verb: first };
  }
  if (names.length === 2 && second && ['ns', 'namespace'].includes(first ?? '') && NAMESPACE.test(second)) {
    return { verb: 'list', namespace: second };
  }
  return queryOf(names, namespace);
}

/** Reads what follows `/why-pending`, or a mention of the bot. It never throws. */
export function parseCommand(text: string): Command {
  const { flags, words, unknown, incomplete } = readFlags(tokensOf(text));
  const { names, pasted } = withoutPreamble(beforeColumns(words));
  const options = { private: flags.private, cluster: flags.cluster };
  // A slip in `--private` must not end in a public answer, so only a pasted kubectl line may hold flags that we lack.
  const strange = unknown.find((flag) => !pasted || /^-+(pri|l$|l=|selector)/.test(flag));
  if (strange) return { ...garbled(`${quoted(strange)} is not an option.`), ...options };
  if (incomplete) return { ...garbled(`${quoted(incomplete)} needs a value.`), ...options };
  return { ...intentOf(names, flags), ...options };
}
