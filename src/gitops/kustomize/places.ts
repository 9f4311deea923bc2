import { fieldOf, type Path, valueAt } from '../../model/difference.js';
import type { ObjectField } from '../../model/source.js';
import type { Draft } from '../draft.js';
import { formatPath, listAt } from '../values.js';
import type { Checkout } from '../workspace/checkout.js';
import { type AliasPolicy, editYaml } from '../yaml/edit.js';
import { documentsIn } from '../yaml/read.js';

/** A value that can be rewritten: a document in a file, a field of an Application, or YAML in a string of either. */
export interface Editable {
  readonly value: unknown;
  /** `keys` is what to call the change; without it, the path. */
  set(path: Path, value: unknown, aliases: AliasPolicy, keys?: readonly string[]): Draft;
}

export function documentsOfFile(draft: Draft, checkout: Checkout, listed: string): Editable[] {
  const file = checkout.resolve(checkout.nameOf(listed));
  const text = draft.textOf(checkout, file) ?? '';
  return documentsIn(text).map((value, index) => ({
    value,
    set: (path, to, aliases, keys = [formatPath(path)]) =>
      draft.withText(checkout, file, editYaml(text, [index, ...path], to, aliases), keys),
  }));
}

export function placeOfField(draft: Draft, field: ObjectField): Editable {
  return { value: draft.fieldValue(field), set: (path, value) => draft.withField(field, value, path) };
}

export function placeWithin(place: Editable, at: Path): Editable {
  return { value: valueAt(place.value, at), set: (path, ...rest) => place.set([...at, ...path], ...rest) };
}

function documentsOfText(place: Editable, at: Path): Editable[] {
  const text = valueAt(place.value, at);
  if (typeof text !== 'string') return [];
  return documentsIn(text).map((value, index) => ({
    value,
    set: (path, to, aliases, keys) => place.set(at, editYaml(text, [index, ...path], to, aliases), aliases, keys),
  }));
}

/** The patches that are written out in a kustomization. */
export function inlinePatchesOf(settings: Editable): Editable[] {
  return ['patchesStrategicMerge', 'patches', 'patchesJson6902'].flatMap((key) =>
    listAt(fieldOf(settings.value, key)).flatMap((entry, index) =>
      documentsOfText(settings, typeof entry === 'string' ? [key, index] : [key, index, 'patch']),
    ),
  );
}
