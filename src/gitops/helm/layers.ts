import { fieldOf, isRecord, type Path, same, valueAt } from '../../model/difference.js';
import type { ObjectField } from '../../model/source.js';
import { kinded, say, type Text } from '../../model/text.js';
import type { Draft } from '../draft.js';
import { GitOpsError } from '../error.js';
import { formatPath, isBlank, isCollection, withValue } from '../values.js';
import type { Checkout } from '../workspace/checkout.js';
import { type AliasPolicy, editYaml } from '../yaml/edit.js';
import { readDocuments } from '../yaml/read.js';

/** Where a release would rather be edited, best first. */
export const PREFERENCE = ['own file', 'inline', 'own chart', 'new inline', 'shared file', 'shared chart'] as const;

/** One place that gives a release values. */
export interface Layer {
  /** Undefined for one that only ever holds the keys that it has now. */
  readonly preference?: (typeof PREFERENCE)[number];
  /** Its keys are not known, so it may override any layer below it. */
  readonly isOpaque?: boolean;
  /** A parameter's. */
  readonly onlyKey?: Path;
  /** To be shown if it is edited. */
  readonly notes?: readonly Text[];
  /** `lower` is the merge of the layers below. */
  values(draft: Draft, lower: unknown): unknown;
  /** What helm is given; without it, the values as JSON. */
  text?(draft: Draft): string;
  /** Undefined removes the key. */
  set(draft: Draft, key: Path, value: unknown, aliases: AliasPolicy): Draft;
}

function valuesIn(text: string, name: string, at: Path = [0]): unknown {
  const values = valueAt(readDocuments(text, name), at) ?? {};
  if (!isRecord(values)) throw new GitOpsError(say`${name} holds no map of values.`);
  return values;
}

/** `at` is for values within a larger document, such as a kustomization's. */
export function fileLayer(
  checkout: Checkout,
  file: string,
  traits: Pick<Layer, 'preference' | 'notes'>,
  at?: Path,
): Layer {
  const textOf = (draft: Draft) => draft.textOf(checkout, file) ?? '';
  return {
    ...traits,
    values: (draft) => valuesIn(textOf(draft), checkout.nameOf(file), at),
    text: at ? undefined : textOf,
    set: (draft, key, value, aliases) =>
      draft.withText(checkout, file, editYaml(textOf(draft), [...(at ?? [0]), ...key], value, aliases), [
        formatPath(key),
      ]),
  };
}

export function inlineLayer(field: ObjectField): Layer {
  const held = valueAt(field.object, field.path);
  const preference = isBlank(held) ? 'new inline' : 'inline';
  if (typeof held !== 'string') {
    return {
      preference,
      values: (draft) => draft.fieldValue(field) ?? {},
      set: (draft, key, value) => draft.withField(field, value, key),
    };
  }
  const text = (draft: Draft) => String(draft.fieldValue(field));
  return {
    preference,
    text,
    values: (draft) => valuesIn(text(draft), `${field.object.kind} ${field.object.metadata.name}`),
    set: (draft, key, value, aliases) => draft.withField(field, editYaml(text(draft), [0, ...key], value, aliases)),
  };
}

/** `a.b\.c[0].d`, as `helm --set` reads it. */
export function parseKey(key: string): Path {
  return [...key.matchAll(/\[(\d+)\]|((?:\\.|[^.[\\])+)/g)].map(([, index, name = '']) =>
    index === undefined ? name.replace(/\\(.)/g, '$1') : Number(index),
  );
}

function typed(text: string): unknown {
  if (/^\{.*\}$/.test(text)) return text.slice(1, -1).split(',').map(typed);
  if (/^(true|false|null)$/i.test(text)) return JSON.parse(text.toLowerCase());
  return /^(0|-?[1-9]\d{0,14})$/.test(text) ? Number(text) : text;
}

export function parameterLayer(key: string, field: ObjectField, isString = false): Layer {
  const path = parseKey(key);
  const list = path.findIndex((step) => typeof step === 'number');
  return {
    onlyKey: path,
    values(draft, lower) {
      const text = draft.fieldValue(field);
      if (text === undefined) return {};
      // A parameter changes one item of a list, where a values file would replace the list.
      const kept = list < 0 ? {} : withValue({}, path.slice(0, list), valueAt(lower, path.slice(0, list)));
      return withValue(kept, path, isString ? String(text) : typed(String(text)));
    },
    set(draft, written, value) {
      if (same(written, path) && !isCollection(value)) {
        const entry = { ...field, path: field.path.slice(0, -1) };
        if (value !== undefined) return draft.withField(field, String(value));
        if (field.path.at(-1) === 'value') return draft.withField(entry, undefined);
      }
      throw new GitOpsError(say`The parameter ${key} of ${kinded(field.object)} cannot hold this change.`);
    },
  };
}

/** Values that cannot be edited. `known` has those that can be told. */
export function readOnlyLayer(what: Text, known?: unknown): Layer {
  return {
    isOpaque: known === undefined,
    values: () => known ?? {},
    set(_, key) {
      throw new GitOpsError(say`${formatPath(key)} comes from ${what}, which cannot be edited here.`);
    },
  };
}

export const isEncrypted = (values: unknown) => fieldOf(fieldOf(values, 'sops'), 'mac') !== undefined;
