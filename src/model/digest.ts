/** Something worked out from the records under one index value, which an overlay keeps up without going over them all. */
export interface Digest<T, Value> {
  /** Digests of one id give the same value. */
  readonly id: string;
  of(records: readonly T[]): Value;
  /** A record may be among both those that have gone and those that have come. `value` must not be edited. */
  update(value: Value, gone: readonly T[], come: readonly T[]): Value;
}

/** The list after some records have come, and some have gone. */
export function updated<T>(records: readonly T[], gone: readonly T[], come: readonly T[]): readonly T[] {
  const joined = come.length > 0 ? records.concat(come) : records;
  if (gone.length === 0) return joined;
  const owed = new Map<T, number>();
  for (const record of gone) owed.set(record, (owed.get(record) ?? 0) + 1);
  return joined.filter((record) => {
    const times = owed.get(record);
    if (times) owed.set(record, times - 1);
    return !times;
  });
}

/** The records that `select` keeps. */
export function selection<T>(id: string, select: (records: readonly T[]) => readonly T[]): Digest<T, readonly T[]> {
  return {
    id,
    of: select,
    update: (records, gone, come) => updated(records, gone.length > 0 ? select(gone) : gone, select(come)),
  };
}
