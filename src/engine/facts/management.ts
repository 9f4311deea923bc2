import { z } from 'zod';
import type { Difference } from '../../model/difference.js';
import { found, type Lookup } from '../../model/lookup.js';
import type { RawObject } from '../../model/raw.js';
import type { ObjectRef } from '../../model/reference.js';
import type { DeclaredSource, Origin } from '../../model/source.js';
import { kinded, say, type Text } from '../../model/text.js';
import type { Manager } from '../pipeline/diagnosis.js';

/** What only the config can say about where objects come from. */
export interface OriginSettings {
  /** The names and addresses that Argo CD knows this cluster by, besides `in-cluster`. */
  readonly destinations?: readonly string[];
  /** Reads the cluster whose Argo CD deploys to this one. */
  readonly hub?: Lookup;
  /** The source that the config gives an object. */
  declared?(object: RawObject): DeclaredSource | undefined;
}

export interface Surroundings extends OriginSettings {
  readonly lookup: Lookup;
}

/** One tool's hold on an object. */
export interface Management {
  readonly tool: Manager['tool'];
  readonly origin: Origin;
  /** The Application or HelmRelease, whose own source is the place for a change to values that it holds. */
  readonly deployer?: RawObject;
  /** Where to make a change, for a tool that names no repository: "in its values". */
  readonly place?: Text;
  /** What becomes of a direct patch of these fields, as a sentence. */
  effectOn(changes: readonly Difference[]): { readonly selfHeals: boolean; readonly effect: Text };
}

export type Recogniser = (object: RawObject, surroundings: Surroundings) => Promise<Management | undefined>;

export async function readWith<T>(schema: z.ZodType<T>, ref: ObjectRef, lookup: Lookup) {
  const object = found(await lookup.get(ref));
  const content = schema.safeParse(object).data;
  return object && content ? { object, content } : undefined;
}

/** A field that is null, or not of its type, counts as absent. */
export const lenient = <T>(schema: z.ZodType<T>) => schema.optional().catch(undefined);
export const optionalText = lenient(z.string());

/** Whether a JSON pointer, which names a field to be ignored, takes in a change. */
export function isUnder({ path }: Difference, pointer: string): boolean {
  const keys = pointer.split('/').slice(1);
  return keys.every(
    (key, index) => key === '*' || key.replaceAll('~1', '/').replaceAll('~0', '~') === String(path[index]),
  );
}

/** `why-pending snapshot` puts a placeholder in the place of values and patches, which may hold secrets. */
export function hiddenInSnapshot(deployer: RawObject): Text | undefined {
  const isHidden = /"(values|valuesObject|parameters|patches|postRenderers|substitute)":"hidden-\d+"/.test(
    JSON.stringify(deployer),
  );
  return isHidden
    ? say`A snapshot leaves out the values and patches in ${kinded(deployer)}; use the cluster itself.`
    : undefined;
}

export const isAppliedBy = ({ metadata }: RawObject, name: RegExp, operation?: string) =>
  metadata.managedFields?.find(
    (entry) => name.test(entry.manager ?? '') && (!operation || entry.operation === operation),
  );
