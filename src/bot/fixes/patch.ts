import { isDeepStrictEqual } from 'node:util';
import type { PatchOperation } from '../../engine/index.js';
import { valueAt } from '../../model/difference.js';

/** What a JSON Pointer names. Null stands for an absent field, as in the API server's own `test`. */
function valueAtPointer(document: unknown, pointer: string): unknown {
  const path = pointer.split('/').map((key) => key.replaceAll('~1', '/').replaceAll('~0', '~'));
  return valueAt(document, path.slice(1)) ?? null;
}

const testOf = (document: unknown, path: string): PatchOperation => ({
  op: 'test',
  path,
  value: valueAtPointer(document, path),
});

export function testsHold(patch: readonly PatchOperation[], document: unknown): boolean {
  return patch.every(
    ({ op, path, value }) => op !== 'test' || isDeepStrictEqual(valueAtPointer(document, path), value ?? null),
  );
}

/** Tests by which a patch can be recognised in an object, from the result of its dry run. */
export function tracesOf(patch: readonly PatchOperation[], result: unknown): PatchOperation[] {
  // Adding or removing an item shifts the others, so the whole list is the trace.
  const paths = patch
    .filter(({ op }) => op !== 'test')
    .map(({ op, path }) => (op === 'replace' ? path : path.replace(/\/(-|\d+)$/, '')));
  return [...new Set(['/metadata/uid', ...paths])].map((path) => testOf(result, path));
}

/** An inverse that expects the new values as the server will store them: it rewrites `2000m` as `2`, and adds defaults. */
export function expecting(inverse: readonly PatchOperation[], result: unknown): PatchOperation[] {
  return inverse.map((operation) => (operation.op === 'test' ? testOf(result, operation.path) : operation));
}
