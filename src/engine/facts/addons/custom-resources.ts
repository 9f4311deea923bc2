import { type ZodType, z } from 'zod';
import { found, type ListQuery, type Read } from '../../../model/lookup.js';
import type { RawObject } from '../../../model/raw.js';
import { type ObjectRef, refOf } from '../../../model/reference.js';
import { kinded, say } from '../../../model/text.js';
import type { CauseContext } from '../../pipeline/context.js';

/** A field that may be absent or null, as Go programs write empty lists and maps. */
export function orElse<T>(schema: ZodType<T>, fallback: NoInfer<T>): ZodType<T> {
  return schema.nullish().transform((value) => value ?? fallback);
}

/** An object that may be absent, and whose fields then take their own fallbacks. */
export function optionalObject<Shape extends z.ZodRawShape>(shape: Shape) {
  return z.preprocess((value) => value ?? {}, z.object(shape));
}

export const OptionalString = orElse(z.string(), '');
export const Quantities = orElse(z.record(z.string(), z.union([z.string(), z.number()])), {});

const Condition = z.object({
  type: z.string(),
  status: OptionalString,
  reason: OptionalString,
  message: OptionalString,
  lastTransitionTime: OptionalString,
});
export type Condition = z.infer<typeof Condition>;
export const Conditions = orElse(z.array(Condition), []);

export function conditionIs(conditions: readonly Condition[], type: string, status: 'True' | 'False') {
  return conditions.find((condition) => condition.type === type && condition.status === status);
}

/** A custom resource: the fields that its schema asked for, and what every object has. */
export type Custom<T> = T & { readonly ref: ObjectRef; readonly metadata: RawObject['metadata'] };

type Reader = Pick<CauseContext, 'lookup' | 'notChecked'>;

function parseCustom<T>(reader: Reader, object: RawObject, schema: ZodType<T>): Custom<T> | undefined {
  const { data } = schema.safeParse(object);
  if (data === undefined) reader.notChecked(say`${kinded(object)} has fields of an unexpected shape.`);
  return data === undefined ? undefined : { ...data, ref: refOf(object), metadata: object.metadata };
}

export async function getCustom<T>(reader: Reader, ref: ObjectRef, schema: ZodType<T>): Promise<Read<Custom<T>>> {
  const read = await reader.lookup.get(ref);
  if (read.status !== 'found') return read;
  const value = parseCustom(reader, read.value, schema);
  return value ? { status: 'found', value } : { status: 'unknown', gap: { kind: ref.kind, problem: 'unparsable' } };
}

/** `complete` is false when the list or one of its items could not be read. A kind that is not installed has no items. */
export async function listCustom<T>(reader: Reader, query: ListQuery, schema: ZodType<T>) {
  const read = await reader.lookup.list(query);
  const objects = found(read) ?? [];
  const items = objects.flatMap((object) => parseCustom(reader, object, schema) ?? []);
  return { items, complete: read.status !== 'unknown' && items.length === objects.length };
}
