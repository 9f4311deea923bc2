export type Path = readonly (string | number)[];

export interface Difference {
  readonly path: Path;
  /** Undefined for a field that is absent. */
  readonly before: unknown;
  readonly after: unknown;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function fieldOf(value: unknown, key: string | number): unknown {
  return typeof value === 'object' && value !== null && Object.hasOwn(value, key)
    ? (Reflect.get(value, key) ?? undefined)
    : undefined;
}

export function valueAt(value: unknown, path: Path): unknown {
  return path.reduce(fieldOf, value);
}

export function keysOfEither(...records: object[]): string[] {
  return [...new Set(records.flatMap((record) => Object.keys(record)))];
}

/** Where two JSON values differ, as deep as possible. A list that changes length differs as a whole. */
export function differences(before: unknown, after: unknown, path: Path = []): Difference[] {
  if (same(before, after)) return [];
  const below = (key: string | number) => differences(fieldOf(before, key), fieldOf(after, key), [...path, key]);
  if (isRecord(before) && isRecord(after)) return keysOfEither(before, after).flatMap(below);
  if (Array.isArray(before) && Array.isArray(after) && before.length === after.length) {
    return before.flatMap((_, index) => below(index));
  }
  return [{ path, before, after }];
}

/** Whether there are no differences. */
export function same(a: unknown, b: unknown): boolean {
  if (a === b) return true;
  const sameAt = (key: string | number) => same(fieldOf(a, key), fieldOf(b, key));
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((_, index) => sameAt(index));
  const absentFromA = (key: string) => fieldOf(a, key) === undefined && fieldOf(b, key) !== undefined;
  return isRecord(a) && isRecord(b) && Object.keys(a).every(sameAt) && !Object.keys(b).some(absentFromA);
}

/** The fields of a pod spec that decide where it can run. Their values are never secret. */
const PLACEMENT_FIELDS = new Set<string | number>([
  'nodeSelector',
  'nodeName',
  'affinity',
  'tolerations',
  'topologySpreadConstraints',
  'resources',
  'priorityClassName',
  'schedulerName',
]);

/** For a path within a pod template. */
export function concernsPlacement([section, field = '', , inContainer]: Path): boolean {
  const isContainer = field === 'containers' || field === 'initContainers';
  return section === 'spec' && (isContainer ? inContainer === 'resources' : PLACEMENT_FIELDS.has(field));
}
