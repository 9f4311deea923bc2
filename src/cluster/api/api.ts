import type { ListQuery } from '../../model/lookup.js';
import type { RawObject } from '../../model/raw.js';
import type { ObjectRef } from '../../model/reference.js';

export type ApiTarget = ObjectRef & { readonly subresource?: string };

export interface Identity {
  readonly user: string;
  readonly groups?: readonly string[];
  readonly extra?: Readonly<Record<string, readonly string[]>>;
}

export interface WriteOptions {
  /** Runs validation and admission, and stores nothing. */
  readonly dryRun?: boolean;
  readonly fieldManager?: string;
}

export interface DeleteOptions {
  /** The delete fails with 409 if the object has been replaced by another of the same name. */
  readonly uid: string;
  readonly dryRun?: boolean;
  readonly propagationPolicy?: 'Background' | 'Foreground' | 'Orphan';
}

export interface Access {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly subresource?: string;
  readonly namespace?: string;
  readonly name?: string;
}

/**
 * One API server, as one identity. Every method rejects only with an `ApiError` (./error.ts). An apiVersion may be
 * `group/*`. A write is never sent twice, unless the server has said that it did not act (401, 429).
 */
export interface Api {
  /** The server's URL. */
  readonly server: string;
  /** The namespace of the kubeconfig's context or of the ServiceAccount, else `default`. */
  readonly namespace: string;
  /** The same server, by impersonation. */
  as(identity: Identity): Api;
  /** Such as `v1.34.3`. */
  version(): Promise<string>;
  /** A Secret comes as metadata only. Rejects with status 404 for an absent object, or a kind that is not installed. */
  get<T extends RawObject>(target: ApiTarget): Promise<T>;
  list<T extends RawObject>(query: ListQuery & { readonly fieldSelector?: string }): Promise<T[]>;
  /** The target's name matters only with a subresource, such as a pod's `eviction`. */
  create<T extends RawObject>(target: ApiTarget, body: object, options?: WriteOptions): Promise<T>;
  /** A JSON Patch. A failed `test` gives status 422. */
  patch<T extends RawObject>(target: ApiTarget, operations: readonly object[], options?: WriteOptions): Promise<T>;
  delete(target: ObjectRef, options: DeleteOptions): Promise<void>;
  /** Whether this identity may do it; with `subject`, whether that one may, which needs create on subjectaccessreviews. */
  can(access: Access, subject?: Identity): Promise<boolean>;
  /** Closes idle connections and aborts what is in flight, for this identity and those made by `as`. */
  close(): void;
}
