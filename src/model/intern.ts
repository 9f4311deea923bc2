const GENERATION_SIZE = 2048;

/**
 * Returns a function that gives equal values one shared copy. It remembers only the recent ones, so memory stays flat
 * under churn; replicas are listed next to each other and still share.
 */
export function interner<T>(keyOf: (value: T) => string): (value: T) => T {
  let recent = new Map<string, T>();
  let older = new Map<string, T>();
  return (value) => {
    const key = keyOf(value);
    const known = recent.get(key);
    if (known !== undefined) return known;
    const shared = older.get(key) ?? value;
    if (recent.size >= GENERATION_SIZE) [older, recent] = [recent, new Map()];
    recent.set(key, shared);
    return shared;
  };
}

export const NONE: readonly never[] = Object.freeze([]);
