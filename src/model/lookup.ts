import type { ApiResource } from './api-resource.js';
import type { ClusterEvent } from './event.js';
import type { RawObject } from './raw.js';
import type { ObjectRef } from './reference.js';
import type { Gap } from './snapshot.js';

/** `missing` is a fact: the object does not exist, or the kind is not installed. `unknown` is the lack of one. */
export type Read<T> =
  | { readonly status: 'found'; readonly value: T }
  | { readonly status: 'missing' }
  | { readonly status: 'unknown'; readonly gap: Gap };

export interface ListQuery {
  /** `group/*` stands for whichever version the cluster prefers; a get takes that too. */
  readonly apiVersion: string;
  readonly kind: string;
  /** Without it, the whole cluster. */
  readonly namespace?: string;
  readonly labelSelector?: string;
  /** Only apiVersion, kind and metadata. Secrets are never read any other way, and never with their annotations. */
  readonly metadataOnly?: boolean;
}

export interface EventQuery {
  /** Events about cluster-scoped objects are in `default`. */
  readonly namespace: string;
  readonly kind?: string;
  readonly name?: string;
}

export interface AccessQuery {
  readonly serviceAccount: { readonly namespace: string; readonly name: string };
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
}

/** The long tail of a cluster, read on demand. No method rejects: a failure is an `unknown`. */
export interface Lookup {
  get<T extends RawObject>(ref: ObjectRef): Promise<Read<T>>;
  list<T extends RawObject>(query: ListQuery): Promise<Read<T[]>>;
  /** Newest first. */
  events(query: EventQuery): Promise<Read<ClusterEvent[]>>;
  allows(query: AccessQuery): Promise<Read<boolean>>;
  /** The last lines of a container's log, from its previous run if it has restarted. */
  logTail(pod: ObjectRef, container: string): Promise<Read<string[]>>;
  /** The kinds that are known to be served, in one API group or in all but the core one. */
  resources?(group?: string): Promise<ApiResource[]>;
}

export function found<T>(read: Read<T>): T | undefined {
  return read.status === 'found' ? read.value : undefined;
}
