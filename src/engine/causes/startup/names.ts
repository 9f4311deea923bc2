import { found } from '../../../model/lookup.js';
import { nearestMiss, nearMisses } from '../../../model/near-miss.js';
import type { ObjectRef } from '../../../model/reference.js';
import { kinded, onlyFor, say, type Text } from '../../../model/text.js';
import type { CauseContext } from '../../pipeline/context.js';

const FEW_NAMESPACES = 12;

/** The names of a core kind in a namespace; undefined where they cannot be listed. */
export async function namesOf(
  context: CauseContext,
  kind: string,
  namespace = context.namespace,
): Promise<string[] | undefined> {
  const objects = found(await context.lookup.list({ apiVersion: 'v1', kind, namespace, metadataOnly: true }));
  return objects?.map(({ metadata }) => metadata.name);
}

/** A forgotten `--namespace` leaves an object in `default`. Other namespaces are tried only where they are few. */
export async function namesakeWords(context: CauseContext, missing: ObjectRef): Promise<Text | undefined> {
  const { snapshot } = context;
  if (snapshot.lacks('Namespace')) return undefined;
  const all = snapshot.tables.namespaces.all().map(({ name }) => name);
  const others = all.filter(
    (name) => name !== missing.namespace && (all.length <= FEW_NAMESPACES || name === 'default'),
  );
  const lists = await Promise.all(others.map((other) => namesOf(context, missing.kind, other)));
  const namespace = others.find((_, index) => lists[index]?.includes(missing.name));
  return namespace
    ? onlyFor(
        namespace,
        say`There is ${kinded({ ...missing, namespace })}, but a pod can only use those in its own namespace.`,
      )
    : undefined;
}

/** Kustomize's ten characters, which have no vowels, or a hexadecimal digest. */
const HASH_SUFFIX = /-([bcdfghkmt24-9]{10}|(?=[a-f]*\d)[a-f\d]{7,})$/;

export interface SimilarNames {
  /** Likeliest first. */
  readonly all: string[];
  /** Set only when one stands out. */
  readonly likeliest: string | undefined;
  /** They differ from the written name by a generator's hash alone. */
  readonly hashed: boolean;
}

export function similarNames(written: string, existing: readonly string[]): SimilarNames {
  const stem = (name: string) => name.replace(HASH_SUFFIX, '');
  const generated = existing.filter((name) => name !== written && stem(name) === stem(written));
  if (generated.length > 0) {
    return { all: generated, likeliest: generated.length === 1 ? generated[0] : undefined, hashed: true };
  }
  const all = nearMisses(written, existing).map(({ name }) => name);
  const nearest = nearestMiss(written, existing);
  // `db-1` and `db-2` are two things, not two spellings of one.
  const isOtherNumber = nearest?.replace(/\d+/g, '#') === written.replace(/\d+/g, '#');
  return { all, likeliest: isOtherNumber ? undefined : nearest, hashed: false };
}
