interface Cache<Key, Value> {
  has(key: Key): boolean;
  get(key: Key): Value | undefined;
  set(key: Key, value: Value): unknown;
}

export function getOrCompute<Key, Value>(cache: Cache<Key, Value>, key: Key, compute: (key: Key) => Value): Value {
  const known = cache.get(key);
  if (known !== undefined || cache.has(key)) return known as Value;
  const value = compute(key);
  cache.set(key, value);
  return value;
}

/** Computes once for each object. The argument must never be edited, as records, lists and contexts are not. */
export function memoize<Key extends object, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const cache = new WeakMap<Key, Value>();
  return (key) => getOrCompute(cache, key, compute);
}
