import type { V1ResourceAttributes } from '@kubernetes/client-node';
import type { ListQuery } from '../../model/lookup.js';
import type { RawObject } from '../../model/raw.js';
import type { ObjectRef } from '../../model/reference.js';
import { type KubeVersion, kubeVersion } from '../../model/version.js';
import type { ConnectOptions } from '../kubeconfig/kubeconfig.js';
import { isSecret, metadataOf } from '../objects.js';
import { Discovery, pathOf } from './discovery.js';
import { ApiError, hasStatus } from './error.js';
import { listEach } from './streams.js';
import { type Identity, type Request, Transport } from './transport.js';

const metadataAs = (kind: string) => `application/json;as=${kind};g=meta.k8s.io;v=v1`;
const LOOKUP_SILENCE_MS = 20_000;
/** A dozen diagnoses may each hold such a list at once. */
const MAX_LOOKUP_BYTES = 24 * 2 ** 20;
/** Admission webhooks may take this long. */
const WRITE_SILENCE_MS = 35_000;

type ApiTarget = ObjectRef & { readonly subresource?: string };

interface WriteOptions {
  /** Runs validation and admission, and stores nothing. */
  readonly dryRun?: boolean;
  readonly fieldManager?: string;
}

/**
 * One API server, as one identity. Every method rejects only with an `ApiError`. An apiVersion may be `group/*`.
 * A write is never sent twice, unless the server has said that it did not act (401, 429).
 */
export class Client {
  #kubeVersion: Promise<KubeVersion> | undefined;

  constructor(
    readonly transport: Transport,
    readonly discovery = new Discovery(transport),
    private readonly identity?: Identity,
  ) {}

  get server(): string {
    return this.transport.context.server.origin;
  }

  /** The namespace of the kubeconfig's context or of the ServiceAccount, else `default`. */
  get namespace(): string {
    return this.transport.context.namespace;
  }

  /** The same server, by impersonation. */
  as(identity: Identity): Client {
    return new Client(this.transport, this.discovery, identity);
  }

  async version(): Promise<string> {
    const version = (await this.#json<{ gitVersion?: unknown } | null>({ path: '/version' }))?.gitVersion;
    if (typeof version !== 'string') throw this.transport.garbled();
    return version;
  }

  /** Read once. A server that does not tell has an unknown version. */
  kubeVersion(): Promise<KubeVersion> {
    this.#kubeVersion ??= this.version().then(kubeVersion, (error) =>
      hasStatus(error, 403, 404) ? kubeVersion(undefined) : Promise.reject(error),
    );
    return this.#kubeVersion;
  }

  /** A Secret comes as metadata only. An absent object, or a kind that is not installed, gives status 404. */
  async get<T extends RawObject>(target: ApiTarget): Promise<T> {
    const path = await this.#pathOf(target, false);
    if (!isSecret(target)) return this.#json<T>({ path });
    const { metadata } = await this.#json<T>({ path, accept: metadataAs('PartialObjectMetadata') });
    return metadataOf({ apiVersion: 'v1', kind: target.kind, metadata }) as T;
  }

  async list<T extends RawObject>(query: ListQuery & { readonly fieldSelector?: string }): Promise<T[]> {
    const { namespace, labelSelector, fieldSelector } = query;
    const metadataOnly = query.metadataOnly || isSecret(query);
    const options = {
      namespace,
      query: { labelSelector, fieldSelector },
      identity: this.identity,
      silenceMs: LOOKUP_SILENCE_MS,
      maxBytes: MAX_LOOKUP_BYTES,
      ...(metadataOnly && { accept: metadataAs('PartialObjectMetadataList') }),
    };
    const objects: RawObject[] = [];
    try {
      await listEach(this.transport, await this.discovery.resolve(query), options, (object) => {
        objects.push(metadataOnly ? metadataOf(object) : object);
      });
    } catch (error) {
      if (hasStatus(error, 404) && error.reason !== 'NoSuchKind') this.discovery.forget(query);
      throw error;
    }
    return objects as T[];
  }

  /** The target's name matters only with a subresource, such as a pod's `eviction`. */
  async create<T extends RawObject>(target: ApiTarget, body: object, options: WriteOptions = {}): Promise<T> {
    const path = target.subresource
      ? await this.#pathOf(target, true)
      : pathOf(await this.discovery.resolve(target, true), target.namespace);
    return this.#write({ method: 'POST', path, body }, options);
  }

  /** A JSON Patch. A failed `test` gives status 422. */
  async patch<T extends RawObject>(target: ApiTarget, body: readonly object[], options: WriteOptions = {}): Promise<T> {
    return this.#write({ method: 'PATCH', path: await this.#pathOf(target, true), body }, options);
  }

  /** Gives status 409 if the object has been replaced by another of the same name. */
  async delete(target: ObjectRef, { uid, dryRun }: { uid: string; dryRun?: boolean }): Promise<void> {
    // With a body, the server ignores the options in the query.
    const body = { preconditions: { uid }, propagationPolicy: 'Background', ...(dryRun && { dryRun: ['All'] }) };
    await this.#write({ method: 'DELETE', path: await this.#pathOf(target, true), body }, {});
  }

  /** Whether this identity may do it; with `subject`, whether that one may. */
  async can(resourceAttributes: V1ResourceAttributes, subject?: Identity): Promise<boolean> {
    const kind = subject ? 'SubjectAccessReview' : 'SelfSubjectAccessReview';
    const review = await this.#json<{ status?: { allowed?: boolean } }>({
      method: 'POST',
      path: `/apis/authorization.k8s.io/v1/${kind.toLowerCase()}s`,
      body: { apiVersion: 'authorization.k8s.io/v1', kind, spec: { resourceAttributes, ...subject } },
    });
    return review.status?.allowed === true;
  }

  async log(pod: ObjectRef, query: Request['query']): Promise<string> {
    const path = await this.#pathOf({ ...pod, subresource: 'log' }, false);
    return this.transport.text({ path, query, accept: '*/*', identity: this.identity, once: true });
  }

  /** Aborts what is in flight, for this identity and those made by `as`. */
  close(): void {
    this.transport.close();
  }

  async #pathOf(target: ApiTarget, exact: boolean): Promise<string> {
    const resource = await this.discovery.resolve(target, exact);
    if (resource.namespaced && !target.namespace) {
      throw new ApiError(`A ${target.kind} cannot be found without its namespace.`, 400, 'BadRequest');
    }
    return pathOf(resource, target.namespace, target.name, target.subresource);
  }

  #write<T>(request: Request, { dryRun, fieldManager }: WriteOptions): Promise<T> {
    return this.#json({ ...request, query: { dryRun: dryRun && 'All', fieldManager }, silenceMs: WRITE_SILENCE_MS });
  }

  #json<T>(request: Request): Promise<T> {
    return this.transport.json({ ...request, identity: this.identity });
  }
}

/** Reads the kubeconfig and dials nothing yet. Throws an `InputError` if there is no usable context. */
export function connect(options: ConnectOptions = {}): Client {
  return new Client(new Transport(options));
}
