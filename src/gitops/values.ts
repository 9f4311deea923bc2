import { fieldOf, isRecord, type Path } from '../model/difference.js';

/** A copy with the value at the path, or without the field for undefined. */
export function withValue(root: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  if (value === undefined && !isRecord(root) && !Array.isArray(root)) return root;
  const below = withValue(fieldOf(root, key), rest, value);
  if (typeof key === 'number') {
    return (Array.isArray(root) ? root : []).toSpliced(key, 1, ...(below === undefined ? [] : [below]));
  }
  const entries = Object.entries({ ...(isRecord(root) ? root : {}), [key]: below });
  return Object.fromEntries(entries.filter(([, field]) => field !== undefined));
}

/** Maps merge, and anything else replaces, as Helm does with its values files. */
export function mergeValues(lower: unknown, upper: unknown): unknown {
  if (!isRecord(lower) || !isRecord(upper)) return upper === undefined ? lower : upper;
  const merged = Object.entries(upper).map(([key, value]) => [key, mergeValues(fieldOf(lower, key), value)]);
  return { ...lower, ...Object.fromEntries(merged) };
}

export interface ValueEntry {
  readonly path: Path;
  readonly value: unknown;
}

/** The value and everything within it, parents first. */
export function entriesIn(value: unknown, path: Path = []): ValueEntry[] {
  const children = Array.isArray(value) ? [...value.entries()] : isRecord(value) ? Object.entries(value) : [];
  return [{ path, value }, ...children.flatMap(([key, child]) => entriesIn(child, [...path, key]))];
}

export const isCollection = (value: unknown): value is object => typeof value === 'object' && value !== null;

export const isBlank = (value: unknown) =>
  value === undefined || value === null || value === '' || (isCollection(value) && Object.keys(value).length === 0);

export const listAt = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

export const stringAt = (value: unknown, key: string) => {
  const field = fieldOf(value, key);
  return typeof field === 'string' ? field : undefined;
};

export const isWithin = (path: Path, parent: Path) => parent.every((key, index) => path[index] === key);

/** `controller.tolerations[0].key` */
export function formatPath(path: Path): string {
  const step = (key: string | number) =>
    typeof key === 'number' ? `[${key}]` : key.includes('.') ? `["${key}"]` : `.${key}`;
  return path.map(step).join('').replace(/^\./, '');
}
