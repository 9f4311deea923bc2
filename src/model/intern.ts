const GENERATION_SIZE = 2048;

/** Remembers only the recent results, so memory stays flat under churn. */
function recentResults<T>(size = GENERATION_SIZE): (key: string, make: (key: string) => T) => T {
  let recent = new Map<string, T>();
  let older = new Map<string, T>();
  return (key, make) => {
    const known = recent.get(key);
    if (known !== undefined) return known;
    const result = older.get(key) ?? make(key);
    if (recent.size >= size) [older, recent] = [recent, new Map()];
    recent.set(key, result);
    return result;
  };
}

export function memoizeRecent<T>(compute: (text: string) => T, size?: number): (text: string) => T {
  const resultFor = recentResults<T>(size);
  return (text) => resultFor(text, compute);
}

/** Whether two values of plain data are equal. It is quick when their parts are shared. */
export function isSameData(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b || Array.isArray(a) !== Array.isArray(b)) return false;
  let unmatched = 0;
  for (const key in a) {
    if (!(key in b && isSameData(a[key as keyof object], b[key as keyof object]))) return false;
    unmatched++;
  }
  for (const _ in b) unmatched--;
  return unmatched === 0;
}

/**
 * Returns a function that gives equal values one shared copy. Replicas are listed next to each other, so most values
 * equal the last one and need no key.
 */
export function interner<T>(keyOf: (value: T) => string): (value: T) => T {
  const resultFor = recentResults<T>();
  let last: T | undefined;
  return (value) => {
    if (!isSameData(value, last)) last = resultFor(keyOf(value), () => value);
    return last as T;
  };
}

export const NONE: readonly never[] = Object.freeze([]);
