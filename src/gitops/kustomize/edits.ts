import { stringify } from 'yaml';
import { differences, fieldOf, isRecord, type Path, same, valueAt } from '../../model/difference.js';
import type { RawObject } from '../../model/raw.js';
import { alike, Transfer, withoutHash } from '../compare.js';
import type { Draft } from '../draft.js';
import type { Goal } from '../goal.js';
import { changedKeys } from '../manifests.js';
import { entriesIn, isWithin, listAt, stringAt } from '../values.js';
import type { AliasPolicy } from '../yaml/edit.js';
import type { Editable } from './places.js';

/* The edits that might reach a goal in a kustomization. Which of them does is left to the proof. */

export type EditAttempt = (aliases: AliasPolicy) => Draft;

/** Prefixes and suffixes are added later, and a patch with a target may carry any name. */
export function mayDescribe(value: unknown, { kind, metadata }: RawObject, anyName = false): boolean {
  const name = stringAt(fieldOf(value, 'metadata'), 'name');
  if (stringAt(value, 'kind') !== kind) return anyName && isRecord(fieldOf(value, 'spec')) && !name;
  return anyName || (name !== undefined && (metadata.name.includes(name) || name.includes('${')));
}

/** A variable in the document is there on purpose, and is not written over. */
function overwritesVariable(before: unknown, after: unknown): boolean {
  return differences(before, after).some((change) =>
    entriesIn(change.before).some(
      ({ value }) => typeof value === 'string' && !value.includes('\n') && value.includes('${'),
    ),
  );
}

/** Changes a resource or a merge patch. `holds` says whether it has the old values itself. */
export function editsOfDocument(
  place: Editable,
  goal: Goal,
  isPatch: boolean,
): { holds: boolean; attempts: EditAttempt[] } {
  const transfers = (isPatch ? [undefined, null] : [undefined]).map((removed) => new Transfer(removed));
  const attempts = transfers
    .map((transfer) => transfer.into(place.value, goal.rendered, goal.wanted))
    .filter((changed) => !overwritesVariable(place.value, changed))
    .map(
      (changed): EditAttempt =>
        (aliases) =>
          place.set([], changed, aliases, changedKeys(goal)),
    );
  return { holds: transfers[0]?.conflicts.length === 0, attempts };
}

const pointerTo = (path: Path) =>
  path.map((key) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');

/** Changes the operations of a JSON patch that set the goal's fields. */
export function editsOfOperations(place: Editable, goal: Goal): EditAttempt[] {
  const { rendered, wanted, fields } = goal;
  const places = fields.flatMap(({ path }) => path.map((_, index) => path.slice(0, index + 1)));
  const operations = listAt(place.value).flatMap((operation) => {
    const [pointer, value] = [stringAt(operation, 'path'), fieldOf(operation, 'value')];
    const at = places.find(
      (path) =>
        pointer === pointerTo(path) ||
        (pointer === `${pointerTo(path.slice(0, -1))}/-` && alike(value, valueAt(rendered, path), path)),
    );
    if (!at || !isRecord(operation) || value === undefined) return [operation];
    const changed = new Transfer().into(value, valueAt(rendered, at), valueAt(wanted, at), at);
    return changed === undefined ? [] : [{ ...operation, value: changed }];
  });
  if (same(operations, place.value) || overwritesVariable(place.value, operations)) return [];
  return [(aliases) => place.set([], operations, aliases, changedKeys(goal))];
}

function parseImage(image: string) {
  const [, name = image, tag, digest] = /^(.+?)(?::([\w][\w.-]*))?(?:@(.+))?$/.exec(image) ?? [];
  return { name, tag, digest };
}

/** Changes the `images` or `replicas` entry that sets the goal's field. */
export function editsOfTransformers(settings: Editable, { fields, rendered }: Goal): EditAttempt[] {
  const [field] = fields;
  if (!field || !fields.every(({ after }) => same(after, field.after))) return [];
  const entries = (key: string) => [...listAt(fieldOf(settings.value, key)).entries()];
  const setting = (path: Path, value: unknown): EditAttempt[] => [(aliases) => settings.set(path, value, aliases)];
  if (isWithin(field.path, ['spec', 'replicas'])) {
    return entries('replicas').flatMap(([index, entry]) =>
      rendered.metadata.name.includes(stringAt(entry, 'name') ?? '')
        ? setting(['replicas', index, 'count'], field.after)
        : [],
    );
  }
  if (field.path.at(-1) !== 'image') return [];
  const [old, image] = [parseImage(String(field.before)), parseImage(String(field.after))];
  return entries('images').flatMap(([index, entry]) => {
    // Argo CD writes an entry as `name=image`, or as the image alone.
    if (typeof entry === 'string') {
      const lead = entry.slice(0, entry.indexOf('=') + 1);
      const renames = !lead && image.name !== old.name;
      return parseImage(entry.slice(lead.length)).name === old.name
        ? setting(['images', index], `${renames ? `${old.name}=` : lead}${field.after}`)
        : [];
    }
    if (!isRecord(entry) || (entry.newName ?? entry.name) !== old.name) return [];
    const changed = new Transfer().into(
      entry,
      { newName: old.name, newTag: old.tag, digest: old.digest },
      { newName: image.name, newTag: image.tag, digest: image.digest },
    );
    return setting(['images', index], changed);
  });
}

/** Adds a patch: a merge patch, which reads best, or else a JSON patch, which works for any kind. */
export function newPatches(settings: Editable, goal: Goal, names: readonly string[]): EditAttempt[] {
  const { rendered, wanted } = goal;
  const { apiVersion, kind, metadata } = rendered;
  const operations = differences(rendered, wanted).flatMap(({ path, before, after }) => [
    ...namesOnTheWay(rendered, path),
    after === undefined
      ? { op: 'remove', path: pointerTo(path) }
      : { op: before === undefined ? 'add' : 'replace', path: pointerTo(path), value: after },
  ]);
  const patches = listAt(fieldOf(settings.value, 'patches'));
  const targets = [...new Set([...names, withoutHash(metadata.name)])].map((name) => ({ kind, name }));
  return [...targets, ...targets.map((target) => ({ ...target, namespace: metadata.namespace }))].flatMap((target) => {
    const merge = new Transfer(null).into({ apiVersion, kind, metadata: { name: target.name } }, rendered, wanted);
    return [merge, operations].map((body): EditAttempt => {
      const patch = stringify(body, { lineWidth: 0, compat: 'yaml-1.1', aliasDuplicateObjects: false }).trimEnd();
      return (aliases) => settings.set(['patches'], [...patches, { target, patch }], aliases, changedKeys(goal));
    });
  });
}

/** A position means nothing once the base is reordered, so the patch then fails instead of changing another item. */
function namesOnTheWay(object: RawObject, path: Path) {
  return path.flatMap((key, index) => {
    const name = [...path.slice(0, index + 1), 'name'];
    const value = typeof key === 'number' ? valueAt(object, name) : undefined;
    return value === undefined ? [] : [{ op: 'test', path: pointerTo(name), value }];
  });
}
