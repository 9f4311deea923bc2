import { meets, parseSelector } from '../model/labels.js';
import type { ListQuery } from '../model/lookup.js';
import type { RawObject } from '../model/raw.js';
import { groupOf } from '../model/reference.js';

export interface ObjectType {
  readonly apiVersion: string;
  readonly kind: string;
}

/** Names a kind whatever its version: `Pod`, `Deployment.apps`. */
export function typeKey({ apiVersion, kind }: ObjectType): string {
  const group = groupOf(apiVersion);
  return group ? `${kind}.${group}` : kind;
}

export function isSecret(type: ObjectType): boolean {
  return typeKey(type) === 'Secret';
}

/** A Secret keeps its type, where a saved file has it. It loses its annotations, since kubectl copies the data into one. */
export function metadataOf(object: RawObject): RawObject {
  const { apiVersion, kind } = object;
  const { annotations, managedFields: _, ...metadata } = object.metadata;
  if (!isSecret(object)) return { apiVersion, kind, metadata: annotations ? { ...metadata, annotations } : metadata };
  return { apiVersion, kind, metadata, ...('type' in object && { type: object.type }) };
}

/** Answers a list query from objects of its kind. A malformed selector matches nothing. */
export function select(objects: Iterable<RawObject>, { namespace, labelSelector = '', metadataOnly }: ListQuery) {
  const requirements = parseSelector(labelSelector);
  const selected = [...objects].filter(
    ({ metadata }) =>
      (!namespace || metadata.namespace === namespace) &&
      requirements?.every((requirement) => meets(metadata.labels, requirement)),
  );
  return metadataOnly ? selected.map(metadataOf) : selected;
}
