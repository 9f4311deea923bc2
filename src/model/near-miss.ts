import { distance } from 'fastest-levenshtein';

const squash = (name: string) => name.toLowerCase().replace(/[-_./]/g, '');

function isTransposition(a: string, b: string): boolean {
  const first = [...a].findIndex((character, index) => character !== b[index]);
  return first >= 0 && b === a.slice(0, first) + a[first + 1] + a[first] + a.slice(first + 2);
}

/** How unlike two names are, from 0 for case and punctuation alone; undefined when neither is a typo for the other. */
export function typoDistance(written: string, actual: string): number | undefined {
  const [a, b] = [squash(written), squash(actual)];
  if (a === b) return 0;
  const [shorter, longer] = written.length < actual.length ? [written, actual] : [actual, written];
  const edits = isTransposition(a, b) ? 1 : distance(a, b);
  if (shorter.length >= 4 && edits <= (shorter.length >= 8 ? 2 : 1)) return edits;
  const affixed = ['-', '.', '/'].some((mark) => longer.startsWith(shorter + mark) || longer.endsWith(mark + shorter));
  return affixed && shorter.length >= 3 ? 3 : undefined;
}

/** The candidates that `written` could be a typo for, likeliest first. */
export function nearMisses(written: string, candidates: Iterable<string>): { name: string; distance: number }[] {
  return [...new Set(candidates)]
    .flatMap((name) => {
      const distance = name === written ? undefined : typoDistance(written, name);
      return distance === undefined ? [] : [{ name, distance }];
    })
    .sort((a, b) => a.distance - b.distance || a.name.localeCompare(b.name));
}

/** The one likeliest candidate. A tie gives none, since a fix must not pick by chance. */
export function nearestMiss(written: string, candidates: Iterable<string>): string | undefined {
  const [best, next] = nearMisses(written, candidates);
  return best && best.distance !== next?.distance ? best.name : undefined;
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
