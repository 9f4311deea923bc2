import { createHash } from 'node:crypto';
import { differences, type Path, valueAt } from '../../model/difference.js';
import type { RawObject } from '../../model/raw.js';
import { refOf } from '../../model/reference.js';
import type { PatchOperation, Step } from '../pipeline/diagnosis.js';
import { canBeUndone, isResize } from './mutability.js';
import type { Action } from './plan.js';

const pointer = (path: Path) =>
  path.map((key) => `/${String(key).replaceAll('~', '~0').replaceAll('/', '~1')}`).join('');

/** A position means nothing once the list is reordered, so the names of the items on the way are tested too. */
function namesOnTheWay(path: Path, from: RawObject): PatchOperation[] {
  return path.flatMap((key, index): PatchOperation[] => {
    const name = [...path.slice(0, index + 1), 'name'];
    const value = typeof key === 'number' ? valueAt(from, name) : undefined;
    return value === undefined ? [] : [{ op: 'test', path: pointer(name), value }];
  });
}

/** A JSON Patch that applies only to this very object, and only while the fields that it changes are as they were. */
export function guardedPatch(from: RawObject, to: RawObject): PatchOperation[] {
  const changes = differences(from, to);
  const tests: PatchOperation[] = [
    ...(from.metadata.uid ? [{ op: 'test', path: '/metadata/uid', value: from.metadata.uid } as const] : []),
    ...changes.flatMap(({ path }) => namesOnTheWay(path, from)),
    ...changes.map(({ path, before }) => ({ op: 'test', path: pointer(path), value: before ?? null }) as const),
  ];
  const writes = changes.map(({ path, before, after }): PatchOperation => {
    if (after === undefined) return { op: 'remove', path: pointer(path) };
    return { op: before === undefined ? 'add' : 'replace', path: pointer(path), value: after };
  });
  return [...new Map(tests.map((test) => [test.path, test])).values(), ...writes];
}

export function stepOf(action: Action): Step {
  if (action.verb === 'create') return { verb: 'create', target: refOf(action.object), body: action.object };
  if (action.verb === 'delete')
    return { verb: 'delete', target: refOf(action.object), uid: action.object.metadata.uid ?? '' };
  const { before, after } = action;
  return {
    verb: 'patch',
    target: { ...refOf(before), ...(isResize(action) ? { subresource: 'resize' } : {}) },
    patchType: 'json',
    body: guardedPatch(before, after),
    ...(canBeUndone(action) ? { inverse: guardedPatch(after, before) } : {}),
  };
}

export function fingerprint(value: unknown): string {
  return createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 32);
}
