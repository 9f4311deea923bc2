import type { z } from 'zod';
import type { Lookup } from '../../model/lookup.js';
import { found } from '../../model/lookup.js';
import type { ObjectRef } from '../../model/reference.js';
import type { Text } from '../../model/text.js';
import { NOTHING, plain, say } from '../../model/text.js';

/** A repository's address may carry credentials. */
export function sourceAt(repository: string | undefined, path: string | undefined): Text {
  if (!repository) return path ? say`at ${path} in its source` : plain('in its source');
  return say`in ${repository.replace(/\/\/[^/]*@/, '//').replace(/\?.*/, '')}${path ? say` at ${path}` : NOTHING}`;
}

export async function readAs<T>(schema: z.ZodType<T>, ref: ObjectRef, lookup: Lookup): Promise<T | undefined> {
  return schema.safeParse(found(await lookup.get(ref))).data;
}
