import type { RawObject } from './raw.js';

export interface ObjectRef {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

/** The controller that an object's ownerReferences name. It shares the object's namespace. */
export interface Owner {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
}

export function refOf(object: RawObject | ObjectRef): ObjectRef {
  const { namespace, name } = 'metadata' in object ? object.metadata : object;
  const { apiVersion, kind } = object;
  return namespace ? { apiVersion, kind, namespace, name } : { apiVersion, kind, name };
}

export function podRef(pod: { namespace: string; name: string }): ObjectRef {
  return { apiVersion: 'v1', kind: 'Pod', namespace: pod.namespace, name: pod.name };
}

export function nodeRef(name: string): ObjectRef {
  return { apiVersion: 'v1', kind: 'Node', name };
}

/** The key of a record in its table: `namespace/name`, or the bare name of a cluster-scoped object. */
export function keyOf(namespace: string | undefined, name: string): string {
  return namespace ? `${namespace}/${name}` : name;
}

/** Tells objects of all kinds apart. */
export function identityOf(ref: Omit<ObjectRef, 'apiVersion'>): string {
  return `${ref.kind}/${keyOf(ref.namespace, ref.name)}`;
}

export function groupOf(apiVersion: string): string {
  return apiVersion.includes('/') ? apiVersion.slice(0, apiVersion.indexOf('/')) : '';
}

export function namespaceOf(object: RawObject): string {
  return object.metadata.namespace ?? 'default';
}

export function controllerOf(object: RawObject): Owner | undefined {
  const owner = object.metadata.ownerReferences?.find((reference) => reference.controller);
  return owner && { apiVersion: owner.apiVersion, kind: owner.kind, name: owner.name, uid: owner.uid };
}
