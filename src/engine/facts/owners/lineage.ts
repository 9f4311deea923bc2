import { found, type Lookup, type Read } from '../../../model/lookup.js';
import type { RawObject } from '../../../model/raw.js';
import { groupOf, identityOf, type ObjectRef, refOf } from '../../../model/reference.js';
import { isCustomKind } from './top-owner.js';

const MAX_GENERATIONS = 5;

export interface Ancestor {
  readonly ref: ObjectRef;
  readonly read: Read<RawObject>;
}

/** `strimzi.io`, of both `core.strimzi.io` and `kafka.strimzi.io`. */
export const vendorOf = ({ apiVersion }: { apiVersion: string }) => groupOf(apiVersion).split('.').slice(-2).join('.');

/**
 * The object that this one is generated from. Some operators do not mark themselves as the controller, so a lone custom
 * owner counts too, unless it only ties the lifetime of one operator's resource to another's.
 */
export function parentOf(object: RawObject): ObjectRef | undefined {
  const { ownerReferences = [], namespace } = object.metadata;
  const [only, ...others] = ownerReferences;
  const isRelated = only && isCustomKind(only) && (!isCustomKind(refOf(object)) || vendorOf(only) === vendorOf(object));
  const owner =
    ownerReferences.find(({ controller }) => controller) ?? (isRelated && others.length === 0 ? only : undefined);
  return owner && refOf({ ...owner, namespace });
}

/** An owner and those above it, nearest first. It ends with the first that cannot be read. */
export async function lineageFrom(first: ObjectRef | undefined, lookup: Lookup): Promise<Ancestor[]> {
  const lineage: Ancestor[] = [];
  for (let ref = first; ref && ref.kind !== 'Node' && lineage.length < MAX_GENERATIONS; ) {
    const read = await lookup.get(ref);
    const object = found(read);
    lineage.push({ ref: refOf(object ?? ref), read });
    ref = object && parentOf(object);
  }
  return lineage;
}

/** The objects that the top of a lineage has generated, level by level: the cousins of those in it. */
export async function descendantsIn(lineage: readonly ObjectRef[], lookup: Lookup): Promise<ObjectRef[]> {
  const levels = await Promise.all(
    lineage
      .slice(0, -1)
      .map(({ apiVersion, kind, namespace }) => lookup.list({ apiVersion, kind, namespace, metadataOnly: true })),
  );
  const family = new Map(lineage.map((ref) => [identityOf(ref), ref]));
  for (const object of levels.reverse().flatMap((read) => found(read) ?? [])) {
    const parent = parentOf(object);
    if (parent && family.has(identityOf(parent))) family.set(identityOf(refOf(object)), refOf(object));
  }
  return [...family.values()];
}
