import { typoDistance } from '../../../model/near-miss.js';
import type { Toleration } from '../../../model/raw.js';
import { getOrCompute, memoize } from '../../../util/memo.js';
import { prepareFilters } from '../../filters/index.js';
import type { CauseContext } from '../../pipeline/context.js';
import { shortfallOf } from '../shortfall.js';
import { unmatchedSelector } from '../unmatched-selector.js';
import { type AdmittedField, admittedFields } from './admitted.js';
import type { Author } from './author.js';
import { unknownAuthor } from './mutators.js';
import { amountIn, type FieldChange, fieldId, isQuantity, setField } from './pod-fields.js';

/** Some admitted fields, and their one author. */
export interface Blame {
  readonly author: Author;
  readonly fields: readonly AdmittedField[];
}

export async function byAuthor(fields: readonly AdmittedField[], context: CauseContext): Promise<Blame[]> {
  const groups = new Map<Author | undefined, AdmittedField[]>();
  for (const field of fields) getOrCompute(groups, field.author, (): AdmittedField[] => []).push(field);
  return Promise.all(
    [...groups].map(async ([author, own]) => ({ author: author ?? (await unknownAuthor(context, own)), fields: own })),
  );
}

/** Whether the change is to this field. A toleration is also mended by adding the one that it was meant to be. */
export function touches(change: FieldChange, field: AdmittedField, isCorrection: boolean): boolean {
  if (fieldId(change) === fieldId(field)) return true;
  if (!isCorrection || change.section !== 'tolerations' || field.section !== 'tolerations' || !field.author)
    return false;
  const keyOf = ({ value }: FieldChange) => (value as Toleration | undefined)?.key ?? '';
  return typoDistance(keyOf(change), keyOf(field)) !== undefined;
}

function couldBlock(field: AdmittedField, context: CauseContext): boolean {
  if (field.section === 'tolerations') return field.value === undefined;
  if (!isQuantity(field)) return field.section !== 'schedulerName' && field.value !== undefined;
  const isLacking = shortfallOf(context)?.nearest.blockers.some(
    (blocker) => blocker.reason === 'insufficient' && blocker.resource === field.key,
  );
  return isLacking === true && amountIn(field) > amountIn({ key: field.key, value: field.before });
}

function fitsWithout(fields: readonly AdmittedField[], { pod, snapshot }: CauseContext): boolean {
  const spec = structuredClone(pod.spec);
  for (const field of fields) setField(spec, { ...field, value: field.before });
  return snapshot.nodes.some(prepareFilters({ ...pod, spec }, snapshot).fits);
}

/** The admitted fields that block the pod: a label that no node has, and a least set without which it would fit. */
export const blockingFields = memoize(async (context: CauseContext): Promise<AdmittedField[]> => {
  if (context.placement.all.length === 0 || context.placement.fitting.length > 0) return [];
  const suspects = (await admittedFields(context)).filter((field) => couldBlock(field, context));
  const impossible = unmatchedSelector(context)?.impossible ?? [];
  const unmet = suspects.filter(({ section, key, value }) =>
    impossible.some((requirement) =>
      section === 'nodeSelector'
        ? requirement.key === key
        : key === 'nodeAffinity' && JSON.stringify(value).includes(JSON.stringify(requirement.key)),
    ),
  );
  if (suspects.length === 0 || !fitsWithout(suspects, context)) return unmet;
  // Fields are let off one by one, the smallest requests first, for as long as undoing the rest still makes the pod fit.
  const sizeOf = (field: AdmittedField) => (isQuantity(field) ? Number(amountIn(field)) : 0);
  let blocking = suspects.toSorted((a, b) => sizeOf(a) - sizeOf(b));
  for (const field of blocking) {
    await context.giveWay();
    const rest = blocking.filter((other) => other !== field);
    if (rest.length > 0 && !unmet.includes(field) && fitsWithout(rest, context)) blocking = rest;
  }
  return blocking;
});
