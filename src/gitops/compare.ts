import { applyPatch, structuredPatch } from 'diff';
import { type Difference, fieldOf, isRecord, keysOfEither, type Path, same } from '../model/difference.js';
import { tryParseQuantity } from '../model/quantity.js';
import type { RawObject } from '../model/raw.js';
import { groupOf } from '../model/reference.js';
import { isBlank, isCollection, listAt, stringAt } from './values.js';

/** What kustomize appends to the name of a generated ConfigMap or Secret. It changes with the content. */
const CONTENT_HASH = /-[bcdfghkmt2456789]{10}$/;
const QUANTITY_MAPS = new Set<unknown>(['requests', 'limits', 'hard']);
/** Where an empty map says something: a selector of everything, or a kind of volume. */
const EMPTY_MATTERS = /^((?!node)\w*Selector|selector|emptyDir)$/;

/** A value without the distinctions that the API server does not keep, such as `1` against `1000m`. */
export function canonical(value: unknown, path: Path = []): unknown {
  if (QUANTITY_MAPS.has(path.at(-2)) && value !== undefined && !isCollection(value)) {
    const nanos = tryParseQuantity(String(value ?? 0));
    return nanos === undefined ? value : `${nanos}n`;
  }
  // A null in a map of strings is stored as an empty string.
  if (value === null) return path.at(-2) === 'nodeSelector' ? '' : undefined;
  if (typeof value === 'string') return value.replace(CONTENT_HASH, '');
  if (!isCollection(value)) return value;
  if (Array.isArray(value)) {
    return value.length > 0 ? value.map((item, index) => canonical(item, [...path, index]) ?? {}) : undefined;
  }
  const fields = Object.entries(value)
    .map(([key, field]) => [key, canonical(field, [...path, key])])
    .filter(([key, field]) => field !== undefined && !(field === '' && /^(value|operator|effect)$/.test(String(key))));
  return fields.length > 0 || EMPTY_MATTERS.test(String(path.at(-1))) ? Object.fromEntries(fields) : undefined;
}

export const alike = (a: unknown, b: unknown, path: Path = []) => same(canonical(a, path), canonical(b, path));

export const withoutHash = (name: string) => name.replace(CONTENT_HASH, '');

/** The rendered object that stands for a live one. One that names no namespace may be in any. */
export function counterpartOf(live: RawObject, rendered: readonly RawObject[]): RawObject | undefined {
  const namesakes = rendered.filter(
    ({ apiVersion, kind, metadata }) =>
      kind === live.kind &&
      groupOf(apiVersion ?? '') === groupOf(live.apiVersion ?? '') &&
      withoutHash(metadata.name) === withoutHash(live.metadata.name),
  );
  return (
    namesakes.findLast(({ metadata }) => metadata.namespace === live.metadata.namespace) ??
    namesakes.findLast(({ metadata }) => !metadata.namespace || !live.metadata.namespace)
  );
}

const nameOfItem = (item: unknown) => stringAt(item, 'name') ?? stringAt(fieldOf(item, 'metadata'), 'name');

/** Whether every item has a name of its own, as containers do. */
export function areNamed(items: readonly unknown[]): boolean {
  return new Set(items.map(nameOfItem).filter(Boolean)).size === items.length;
}

export const namesakeIn = (items: readonly unknown[], item: unknown) =>
  items.find((other) => nameOfItem(other) === nameOfItem(item));

/**
 * Makes the change from `before` to `after` in a third value, which need not hold all that they do: the live object's
 * change in its manifest, or a manifest's in a patch. Items with names are found by name.
 */
export class Transfer {
  /** Where the third value did not hold what was changed; `after` is what it held instead. */
  readonly conflicts: Difference[] = [];

  /** `removed` stands in for a field that goes: a merge patch needs a null there. */
  constructor(private readonly removed: null | undefined = undefined) {}

  into(value: unknown, before: unknown, after: unknown, path: Path = []): unknown {
    if (same(before, after)) return value;
    const all = [value, before, after].filter((each) => each !== undefined && each !== null);
    if (all.every(isRecord) && !(after === undefined && this.removed === null)) {
      return this.#intoMap(value, before, after, path);
    }
    if (all.every(Array.isArray) && after !== undefined)
      return this.#intoList(value, listAt(before), listAt(after), path);
    if (alike(value, before, path)) return after ?? this.removed;
    this.conflicts.push({ path, before, after: value });
    return this.#intoText(value, before, after) ?? after ?? this.removed;
  }

  #intoMap(value: unknown, before: unknown, after: unknown, path: Path): unknown {
    const fields = new Map(Object.entries(value ?? {}));
    for (const key of keysOfEither(before ?? {}, after ?? {})) {
      if (same(fieldOf(before, key), fieldOf(after, key))) continue;
      const field = this.into(fieldOf(value, key), fieldOf(before, key), fieldOf(after, key), [...path, key]);
      if (field === undefined) fields.delete(key);
      else fields.set(key, field);
    }
    return after === undefined && fields.size === 0 ? undefined : Object.fromEntries(fields);
  }

  #intoList(value: unknown, before: unknown[], after: unknown[], path: Path): unknown {
    const items = listAt(value);
    if (
      [items, before, after].every(areNamed) &&
      before.length === after.length &&
      before.every((item) => namesakeIn(after, item))
    ) {
      const changed = after.filter((item) => !same(item, namesakeIn(before, item)));
      const stubs = changed.filter((item) => !namesakeIn(items, item)).map((item) => ({ name: nameOfItem(item) }));
      return [...items, ...stubs].map((item, index) =>
        this.into(item, namesakeIn(before, item), namesakeIn(after, item), [...path, index]),
      );
    }
    if (items.length === before.length && before.length === after.length) {
      return items.map((item, index) => this.into(item, before[index], after[index], [...path, index]));
    }
    if (!alike(items, before, path)) this.conflicts.push({ path, before, after: value });
    // Kept items stay as the third value spells them.
    return after.map((item) => items.find((own) => alike(own, item)) ?? item);
  }

  /** Text of several lines, such as embedded YAML, takes the changed lines only. */
  #intoText(value: unknown, before: unknown, after: unknown): string | undefined {
    if (typeof value !== 'string' || typeof before !== 'string' || typeof after !== 'string') return undefined;
    if (!before.includes('\n')) return undefined;
    return applyPatch(value, structuredPatch('', '', before, after, '', '', { context: 0 })) || undefined;
  }
}

/** The fields that a rendered object sets and the live one does not have so. The server's own additions do not count. */
export function driftOf(rendered: unknown, live: unknown, path: Path = []): Path[] {
  if (isBlank(rendered) || alike(rendered, live, path)) return [];
  if (isRecord(rendered)) {
    return Object.entries(rendered).flatMap(([key, field]) => driftOf(field, fieldOf(live, key), [...path, key]));
  }
  if (!Array.isArray(rendered)) return rendered === false && live === undefined ? [] : [path];
  const other = (item: unknown, index: number) =>
    areNamed(rendered) ? namesakeIn(listAt(live), item) : listAt(live)[index];
  return rendered.flatMap((item, index) => driftOf(item, other(item, index), [...path, index]));
}
