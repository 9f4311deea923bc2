import { interner } from '../../model/intern.js';
import type { Metadata, RawObject } from '../../model/raw.js';

/** An object's identity, labels and owners, with the whole of it as JSON outside the heap. */
type Packed = RawObject & { readonly json?: Buffer };

const shareLabels = interner<Metadata['labels']>((labels) => JSON.stringify(labels) ?? '');
const shareOwners = interner<Metadata['ownerReferences']>((owners) => JSON.stringify(owners) ?? '');

/** A parser's strings are views of the whole text, and would keep it in memory. */
export const detached = <T>(value: T): T => JSON.parse(JSON.stringify(value));

export function pack(object: RawObject): RawObject {
  const { namespace, name, uid, labels, ownerReferences } = object.metadata;
  const { apiVersion, kind, ...metadata } = detached({
    apiVersion: object.apiVersion,
    kind: object.kind,
    namespace,
    name,
    uid,
    labels,
    ownerReferences,
  });
  const packed: Packed = {
    apiVersion,
    kind,
    metadata: {
      ...metadata,
      labels: shareLabels(metadata.labels),
      ownerReferences: shareOwners(metadata.ownerReferences),
    },
    json: Buffer.from(JSON.stringify(object)),
  };
  return packed;
}

/** The whole object, with what has been filled in since it was packed. Any other object is returned as it is. */
export function unpack<T extends RawObject>(object: T): T {
  const { json, metadata } = object as Packed;
  if (!Buffer.isBuffer(json)) return object;
  const whole = JSON.parse(json.toString());
  for (const key of ['namespace', 'ownerReferences'] as const) if (metadata[key]) whole.metadata[key] = metadata[key];
  return whole;
}
