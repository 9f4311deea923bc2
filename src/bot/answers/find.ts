import { stuckIn } from '../../engine/index.js';
import { isActive } from '../../model/pod.js';
import { yieldIfBusy } from '../../util/yield.js';
import type { FreeText, Query, TextName } from './request.js';
import {
  claimUsers,
  formerOwners,
  isNamespace,
  type Named,
  prefixMatches,
  searchNames,
  targetFor,
  topsIn,
  type View,
} from './resolve.js';

/** What a text is about. A `guess` is its likeliest name, which nothing in the cluster bears out. */
export type TextSubject =
  | { readonly is: 'name'; readonly query: Query; readonly guess?: boolean }
  | { readonly is: 'namespace'; readonly namespace: string }
  | { readonly is: 'several'; readonly objects: readonly Named[]; readonly troubled: boolean };

interface Match {
  readonly object: Named;
  readonly name: TextName;
}

/** Those that pass, or all if none does. */
function preferring<T>(items: readonly T[], test: (item: T) => unknown): readonly T[] {
  const passing = items.filter(test);
  return passing.length > 0 ? passing : items;
}

function isTroubled(object: Named, { snapshot }: View): boolean {
  const pods = 'kind' in object ? snapshot.podsOf(object) : [object];
  return pods.some((pod) => isActive(pod) && !pod.ready) || stuckIn(object, snapshot) !== undefined;
}

/** An object has the name, or its custom resource has, or a pod of it had. Of several, those of the kind and in the namespaces that the text speaks of are preferred. */
async function matchesOf(names: readonly TextName[], namespaces: readonly string[], view: View): Promise<Match[]> {
  const wanted = new Set(names.map(({ name }) => name));
  const named = searchNames(
    {},
    view,
    ({ name, owner }) => wanted.has(name) || (owner !== undefined && wanted.has(owner.name)),
  );
  const matches: Match[] = [];
  for (const name of names) {
    await yieldIfBusy();
    const inPlace = named.filter(({ namespace }) => namespace === (name.namespace ?? namespace));
    const ways = [
      () => inPlace.filter((object) => object.name === name.name),
      () => inPlace.filter(({ owner }) => owner?.name === name.name && owner.kind !== 'Node'),
      () => (name.name.includes('-') ? formerOwners(name, view) : []),
    ];
    const all = name.claim
      ? claimUsers(name, view)
      : ways.reduce((found: Named[], way) => (found.length > 0 ? found : way()), []);
    const ofKind = preferring(all, (object) => targetFor(object).kind === name.kind);
    for (const object of preferring(ofKind, ({ namespace }) => namespaces.includes(namespace)))
      matches.push({ object, name });
  }
  return matches;
}

/** What is in trouble, if anything is, and each workload once. */
function choose(matches: readonly Match[], view: View): TextSubject | undefined {
  const topOf = topsIn(view.snapshot);
  const likeliest = preferring(matches, ({ object }) => isTroubled(object, view));
  const [first, ...others] = new Map(likeliest.toReversed().map((match) => [topOf(match.object), match])).values();
  if (!first) return undefined;
  const { object, name } = first;
  if (others.length > 0) {
    return {
      is: 'several',
      objects: [...new Set(likeliest.map(({ object }) => topOf(object)))],
      troubled: isTroubled(object, view),
    };
  }
  const query = object.name === name.name && !name.claim ? targetFor(object) : { ...name, namespace: object.namespace };
  return { is: 'name', query: { ...query, exact: true } };
}

/** Matches the words of a text against what the viewer may see. Undefined if none of them could be a name. */
export async function findInText(text: FreeText, view: View): Promise<TextSubject | undefined> {
  const isBare = ({ kind, claim, namespace }: TextName) => !kind && !claim && !namespace;
  const unlikely = text.names.filter(({ certainty }) => certainty === 'unlikely');
  const words = text.names.filter((name) => !unlikely.includes(name));
  const namespaces = [
    ...new Set(words.filter((name) => isBare(name) && isNamespace(name.name, view)).map(({ name }) => name)),
  ];
  const names = words.filter((name) => !(isBare(name) && namespaces.includes(name.name)));
  const placed = (name: TextName) => ({
    ...name,
    namespace: name.namespace ?? (namespaces.length === 1 ? namespaces[0] : undefined),
  });

  const literal = unlikely.length > 0 && choose(await matchesOf(unlikely, namespaces, view), view);
  if (literal) return literal;
  const [first] = names;
  if (first && names.every(({ name, namespace }) => name === first.name && namespace === first.namespace)) {
    // A lone name is read as a typed one is: it may be a prefix, or have a typo.
    const query = placed(first);
    const isWord = first.certainty !== 'sure' && !query.namespace && /^[a-z]+$/.test(query.name);
    return { is: 'name', query, guess: isWord && prefixMatches(query, view).length === 0 };
  }
  // Beside a name that is sure, the other words of an alert are not what it is about, even if it is gone.
  const likeliest = preferring(names, ({ certainty }) => certainty === 'sure');
  const found = choose(await matchesOf(likeliest, namespaces, view), view);
  if (found) return found;
  if (first?.certainty === 'sure') return { is: 'name', query: placed(first) };
  if (text.namespace) return { is: 'namespace', namespace: text.namespace };
  if (namespaces[0]) return { is: 'name', query: { name: namespaces[0], exact: true } };
  const marked = names.find((name) => !isBare(name)) ?? names.find(({ name }) => name.includes('-'));
  return marked && { is: 'name', query: marked, guess: true };
}
