import type { Target } from '../../engine/index.js';
import { findStuck, stuckIn } from '../../engine/index.js';
import type { Lookup } from '../../model/lookup.js';
import { nearMisses } from '../../model/near-miss.js';
import { podRef } from '../../model/reference.js';
import { plural, some } from '../../slack/phrases.js';
import { yieldIfBusy } from '../../util/yield.js';
import type { Choice } from './messages/picker.js';
import type { Query } from './request.js';
import {
  exactMatches,
  formerOwners,
  isNamespace,
  type Named,
  nearMatches,
  prefixMatches,
  targetFor,
  topsIn,
  type View,
  visibleNamespaces,
} from './resolve.js';

/** What a typed name stands for. Sentences mark names with backticks. */
export type Meaning =
  | { readonly is: 'target'; readonly target: Target; readonly remark?: string }
  | { readonly is: 'namespace'; readonly namespace: string }
  | { readonly is: 'unclear'; readonly sentence: string; readonly choices: readonly Choice[] };

const MAX_NEAR = 5;
const MAX_CHOICES = 10;

function choiceOf(object: Named, { snapshot }: View): Choice {
  const stuck = stuckIn(object, snapshot);
  return { target: targetFor(object), stuck: stuck ? stuck.pending.length + stuck.uncreated : 0 };
}

function oneOf(
  matches: readonly Named[],
  query: Query,
  view: View,
  remark?: (only: Target) => string,
): Meaning | undefined {
  const [only] = matches.slice(0, 1).map(targetFor);
  if (matches.length <= 1) return only && { is: 'target', target: only, remark: remark?.(only) };
  const topOf = topsIn(view.snapshot);
  const troubled = new Set(view.snapshot.pendingPods.map(topOf));
  const ranked = [
    ...matches.filter((match) => troubled.has(topOf(match))),
    ...matches.filter((match) => !troubled.has(topOf(match))),
  ];
  const choices = ranked
    .slice(0, MAX_CHOICES)
    .map((match) => choiceOf(match, view))
    .sort((a, b) => b.stuck - a.stuck);
  const hint = matches.length > MAX_CHOICES ? ' Type more of the name, or add its namespace.' : '';
  return {
    is: 'unclear',
    sentence: `\`${query.name}\` has ${plural(matches.length, 'match', 'matches')}.${hint}`,
    choices,
  };
}

function nearNamespaces(name: string, view: View): string {
  const names = nearMisses(name, visibleNamespaces(view)).map((miss) => `\`${miss.name}\``);
  return names.length > 0 ? ` Similar ${names.length > 1 ? 'namespaces' : 'namespace'}: ${some(names, 3)}.` : '';
}

export function noSuchNamespace(namespace: string, view: View): string {
  return `There is no namespace \`${namespace}\`.${nearNamespaces(namespace, view)}`;
}

function notFound(query: Query, view: View): Meaning {
  const { kind, namespace, name } = query;
  const noun = kind === 'Pod' ? 'pod' : (kind ?? (namespace ? 'pod or workload' : 'pod, workload or namespace'));
  const place = namespace ? `in \`${namespace}\`` : 'among those that can be shown here';
  const absent = `There is no ${noun} \`${name}\` ${place}.${namespace || kind ? '' : nearNamespaces(name, view)}`;
  const { snapshot } = view;
  const sentence =
    namespace && !isNamespace(namespace, view) && !snapshot.lacks('Namespace')
      ? noSuchNamespace(namespace, view)
      : absent;
  const doubt = snapshot.lacks(kind ?? 'Pod') ? " The bot's view of the cluster is incomplete or out of date." : '';
  const choices = nearMatches(query, view)
    .slice(0, MAX_NEAR)
    .map((match) => choiceOf(match, view));
  return { is: 'unclear', sentence: `${sentence}${doubt}${choices.length > 0 ? ' The nearest:' : ''}`, choices };
}

/** A bare word that names a namespace means it, unless all is well there and something else of that name is stuck. */
function meansNamespace({ kind, namespace, name }: Query, exact: readonly Named[], view: View): boolean {
  if (kind || namespace || !isNamespace(name, view)) return false;
  return !exact.some((match) => stuckIn(match, view.snapshot)) || findStuck(view.snapshot, name).length > 0;
}

/** The query's namespace, if it has one, must be visible. */
export async function interpret(query: Query, view: View, lookup: Lookup): Promise<Meaning> {
  const { kind, kindWord, namespace, name } = query;
  const exact = exactMatches(query, view);
  if (meansNamespace(query, exact, view)) return { is: 'namespace', namespace: name };
  const certain = oneOf(exact, query, view);
  if (certain) return certain;
  // The cache may lag behind a new pod; and if the read fails, the diagnosis says why.
  if (namespace && (kind ?? 'Pod') === 'Pod' && (await lookup.get(podRef({ namespace, name }))).status !== 'missing') {
    return { is: 'target', target: { kind: 'Pod', namespace, name } };
  }
  if (kindWord && !namespace && isNamespace(kindWord, view))
    return interpret({ name, namespace: kindWord }, view, lookup);
  const gone = (owner: Target) => `There is no pod \`${name}\` now, so this is about its ${owner.kind}.`;
  const owner = () => oneOf(formerOwners(query, view), query, view, gone);
  const longer = () => oneOf(prefixMatches(query, view), query, view, () => `This is the only match for \`${name}\`.`);
  // `db-1` means that replica, not the start of `db-10`.
  const guesses = /-\d+$/.test(name) ? [owner, longer] : [longer, owner];
  for (const guess of query.exact ? [owner] : guesses) {
    // Each guess may pass over every pod, and acknowledgements must not wait for all of them.
    await yieldIfBusy();
    const meaning = guess();
    if (meaning) return meaning;
  }
  await yieldIfBusy();
  return notFound(query, view);
}
