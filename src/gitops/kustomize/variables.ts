import { type Difference, isRecord } from '../../model/difference.js';
import type { ObjectField } from '../../model/source.js';
import type { Draft } from '../draft.js';

/* Flux's substitution of variables, which runs on kustomize's output. */

const VARIABLE = /(\$?)\$\{(\w+)(?::?[=-]([^}]*))?\}/g;
const DISABLED = /kustomize\.toolkit\.fluxcd\.io\/substitute: *["']?disabled/;

function mapOf(draft: Draft, field: ObjectField): Record<string, unknown> {
  const map = draft.fieldValue(field);
  return isRecord(map) ? map : {};
}

/** A variable that is not known here, such as one from a Secret, stays as it is written. */
export function substitute(output: string, variables: readonly ObjectField[], draft: Draft): string {
  const values = new Map(variables.flatMap((field) => Object.entries(mapOf(draft, field))));
  const replace = (whole: string, escaped: string, name: string, fallback?: string) =>
    escaped ? whole.slice(1) : String(values.get(name) || (fallback ?? whole));
  return output
    .split(/^(?=---$)/m)
    .map((document) => (DISABLED.test(document) ? document : document.replace(VARIABLE, replace)))
    .join('');
}

/** Changes a variable that holds the field's old value, or the part of it that changes. */
export function editsOfVariables(
  variables: readonly ObjectField[],
  { before, after }: Difference,
  draft: Draft,
): (() => Draft)[] {
  if (typeof before !== 'string' || typeof after !== 'string') return [];
  return variables.toReversed().flatMap((field) =>
    Object.entries(mapOf(draft, field)).flatMap(([name, value]) => {
      const start = value ? before.lastIndexOf(String(value)) : -1;
      const [head, tail] = [before.slice(0, start), before.slice(start + String(value).length)];
      if (start < 0 || !after.startsWith(head) || !after.endsWith(tail)) return [];
      return [() => draft.withField(field, after.slice(head.length, after.length - tail.length), [name])];
    }),
  );
}
