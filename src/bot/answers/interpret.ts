import type { Target } from '../../engine/index.js';
import { findCustomWorkloads, findStuck, stuckIn } from '../../engine/index.js';
import type { Lookup } from '../../model/lookup.js';
import { nearMisses } from '../../model/near-miss.js';
import { podRef } from '../../model/reference.js';
import { SEES_EVERYTHING } from '../../model/text.js';
import { plural, some } from '../../slack/phrases.js';
import { yieldIfBusy } from '../../util/yield.js';
import type { Choice } from './messages/picker.js';
import type { Query } from './request.js';
import {
  claimUsers,
  exactMatches,
  formerOwners,
  gapsIn,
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
  | { readonly is: 'target'; readonly target: Target; readonly remark?: string; readonly replaced?: boolean }
  | { readonly is: 'namespace'; readonly namespace: string }
  | {
      readonly is: 'ambiguous' | 'absent';
      readonly sentence: string;
      readonly choices: readonly Choice[];
      readonly hint?: string;
    };

const MAX_NEAR = 5;
export const MAX_CHOICES = 10;

export function choiceOf(object: Named, { snapshot }: View): Required<Choice> {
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
    is: 'ambiguous',
    sentence: `\`${query.name}\` has ${plural(matches.length, 'match', 'matches')}.${hint}`,
    choices,
  };
}

function nearNamespaces(name: string, view: View): string {
  const names = nearMisses(name, visibleNamespaces(view)).map((miss) => `\`${miss.name}\``);
  return names.length > 0 ? ` Similar ${names.length > 1 ? 'namespaces' : 'namespace'}: ${some(names, 3)}.` : '';
}

export const WHAT_ELSE = '`/why-pending all` lists what is stuck, and `/why-pending help` says what else to type.';

export const cannotTell = (what: string, { inCluster }: View) =>
  `The bot cannot tell whether ${what}${inCluster}: its view of the cluster is incomplete or out of date.`;

export function noSuchNamespace(namespace: string, view: View): string {
  return `There is no namespace \`${namespace}\`${view.inCluster}.${nearNamespaces(namespace, view)}`;
}

function absenceOf({ kind, kindWord, claim, namespace, name }: Query, view: View): string {
  if (!kind && kindWord && namespace && isNamespace(kindWord, view)) {
    return `That names two namespaces, \`${kindWord}\` and \`${namespace}\`.`;
  }
  const anything = namespace ? 'pod or workload' : 'pod, workload or namespace';
  const noun = claim ? 'pod that mounts a claim' : kind === 'Pod' ? 'pod' : (kind ?? kindWord ?? anything);
  const thing = `${noun} \`${name}\`${namespace ? ` in \`${namespace}\`` : ''}`;
  if (gapsIn(view, namespace).length > 0) return cannotTell(`there is a ${thing}`, view);
  if (namespace && !isNamespace(namespace, view)) return noSuchNamespace(namespace, view);
  const limit = namespace || view.viewer === SEES_EVERYTHING ? '' : ' among those that can be shown here';
  return `There is no ${thing}${view.inCluster}${limit}.${namespace || kind ? '' : nearNamespaces(name, view)}`;
}

function notFound(query: Query, view: View): Meaning {
  const { namespace } = query;
  const choices = nearMatches(query, view)
    .slice(0, MAX_NEAR)
    .map((match) => choiceOf(match, view));
  const isPlaced = namespace && isNamespace(namespace, view);
  const hint = isPlaced ? `\`/why-pending -n ${namespace}\` lists what is stuck there.` : WHAT_ELSE;
  return { is: 'absent', sentence: absenceOf(query, view), choices, hint };
}

/** A bare word that names a namespace means it, unless all is well there and something else of that name is stuck. */
function meansNamespace({ kind, namespace, name }: Query, exact: readonly Named[], view: View): boolean {
  if (kind || namespace || !isNamespace(name, view)) return false;
  return !exact.some((match) => stuckIn(match, view.snapshot)) || findStuck(view.snapshot, name).length > 0;
}

/** A claim stands for a pod that mounts it, a Pending one first. */
function claimUser(query: Query, view: View): Meaning | undefined {
  const pods = claimUsers(query, view).sort(
    (a, b) => Number('phase' in a && a.phase === 'Pending') - Number('phase' in b && b.phase === 'Pending'),
  );
  const oneEach = [...new Map(pods.map((pod) => [pod.namespace, pod])).values()];
  return oneOf(oneEach, query, view, () => `This pod mounts the claim \`${query.name}\`.`);
}

/** A custom resource stands for the pod or built-in workload of it that is longest stuck. */
async function customResource(
  { kindWord, namespace, name }: Query,
  view: View,
  lookup: Lookup,
): Promise<Meaning | undefined> {
  const found = await findCustomWorkloads({ kind: kindWord, namespace, name }, { snapshot: view.snapshot, lookup });
  const visible = found.filter(({ owner }) => view.viewer.canSee(owner.namespace));
  const [only] = visible;
  if (!only) return undefined;
  const choices = visible.flatMap(({ target }) => (target ? [{ target }] : [])).slice(0, MAX_CHOICES);
  if (visible.length > 1)
    return {
      is: 'ambiguous',
      sentence: `\`${name}\` names ${visible.length} custom resources. Their pods are:`,
      choices,
    };
  const subject = `${only.owner.kind} \`${only.owner.namespace}/${name}\``;
  if (only.target) return { is: 'target', target: only.target, remark: `This belongs to the ${subject}.` };
  return {
    is: 'ambiguous',
    sentence: `The ${subject} has no pod and no workload. Its operator's status and log may say why.`,
    choices,
  };
}

/** The query's namespace, if it has one, must be visible. */
export async function interpret(query: Query, view: View, lookup: Lookup): Promise<Meaning> {
  const { kind, kindWord, namespace, name } = query;
  if (query.claim) return claimUser(query, view) ?? notFound(query, view);
  if (kindWord && !kind) return (await customResource(query, view, lookup)) ?? notFound(query, view);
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
  // In `rollout/api`, the first word is a kind if it is no namespace.
  const asCustom = namespace && !isNamespace(namespace, view) ? { kindWord: namespace, name } : query;
  const custom = kind ? undefined : await customResource(asCustom, view, lookup);
  if (custom) return custom;
  const gone = (owner: Target) => `There is no pod \`${name}\` now, so this is about its ${owner.kind}.`;
  const owner = () => {
    const meaning = oneOf(formerOwners(query, view), query, view, gone);
    return meaning?.is === 'target' ? { ...meaning, replaced: true } : meaning;
  };
  const longer = () => oneOf(prefixMatches(query, view), query, view, () => `This is the only match for \`${name}\`.`);
  // `db-1` means that replica, not the start of `db-10`.
  const guesses = /-\d+$/.test(name) ? [owner, longer] : [longer, owner];
  for (const guess of query.exact ? [owner] : [...guesses, () => claimUser(query, view)]) {
    // Each guess may pass over every pod, and acknowledgements must not wait for all of them.
    await yieldIfBusy();
    const meaning = guess();
    if (meaning) return meaning;
  }
  await yieldIfBusy();
  return notFound(query, view);
}
