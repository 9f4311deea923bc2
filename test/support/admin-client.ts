import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { type WaitOptions, waitFor } from './wait.js';

// biome-ignore lint/suspicious/noExplicitAny: tests read and write any field of any kind
export type KubeObject = Record<string, any>;

/** A whole object, or just its address. The namespace defaults to `default`. */
export type Ref = KubeObject | { apiVersion: string; kind: string; namespace?: string; name: string };

const PATCH_TYPES = {
  merge: 'application/merge-patch+json',
  json: 'application/json-patch+json',
  strategic: 'application/strategic-merge-patch+json',
};

export class ApiError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

const ignoring =
  (...statuses: number[]) =>
  (error: unknown) => {
    if (error instanceof ApiError && statuses.includes(error.status)) return undefined;
    throw error;
  };

/** Sets up and inspects a test cluster. It shares no code with the product's client, so it can check that one. */
export class AdminClient {
  private readonly agent: Agent;
  private readonly resources = new Map<string, { name: string; namespaced: boolean }>();
  private readonly namespaces = new Map<string, Promise<void>>();

  constructor(
    private readonly url: string,
    private readonly token: string,
    ca: string,
  ) {
    this.agent = new Agent({ keepAlive: true, maxSockets: 64, ca });
  }

  /** Any call by path. Returns parsed JSON, or the text of another answer; throws `ApiError` from status 300 up. */
  async request(method: string, path: string, body?: unknown, contentType = 'application/json') {
    const response = await this.send(method, path, body, contentType);
    const answer = await text(response);
    const status = response.statusCode ?? 0;
    if (status >= 300) throw new ApiError(status, `${method} ${path}: ${status} ${answer.slice(0, 800)}`);
    return response.headers['content-type']?.includes('json') ? JSON.parse(answer) : answer;
  }

  /** Creates each object in turn, or merges it into the one that exists. Makes its namespace and writes its `status`. */
  async apply(...objects: (KubeObject | KubeObject[])[]): Promise<KubeObject> {
    let last: KubeObject = {};
    for (const object of objects.flat()) last = await this.applyOne(object);
    return last;
  }

  async get(ref: Ref): Promise<KubeObject | undefined> {
    return this.request('GET', await this.path(ref)).catch(ignoring(404));
  }

  /** Items carry `apiVersion` and `kind`. Without a namespace, lists all of them. */
  async list(apiVersion: string, kind: string, { namespace = '', ...selectors }: Record<string, string> = {}) {
    const path = await this.collection(apiVersion, kind, namespace);
    const { items } = await this.request('GET', `${path}?${new URLSearchParams(selectors)}`);
    return (items as KubeObject[]).map((item): KubeObject => ({ apiVersion, kind, ...item }));
  }

  pods(namespace = '', labelSelector = '') {
    return this.list('v1', 'Pod', { namespace, labelSelector });
  }

  /** An array is sent as a JSON Patch and anything else as a merge patch, unless `type` says otherwise. */
  async patch(ref: Ref, body: unknown, options: { type?: keyof typeof PATCH_TYPES; subresource?: string } = {}) {
    const { type = Array.isArray(body) ? 'json' : 'merge', subresource } = options;
    const path = (await this.path(ref)) + (subresource ? `/${subresource}` : '');
    return (await this.request('PATCH', path, body, PATCH_TYPES[type])) as KubeObject;
  }

  /** `options` are Kubernetes' DeleteOptions. An object that is already gone is no error. */
  async delete(ref: Ref, options: KubeObject = {}): Promise<void> {
    const body = { propagationPolicy: 'Background', ...options };
    await this.request('DELETE', await this.path(ref), body).catch(ignoring(404));
  }

  /** Waits until the object exists and satisfies `done`. */
  waitFor(ref: Ref, done: (object: KubeObject) => unknown = () => true, options?: WaitOptions) {
    const probe = async () => {
      const object = await this.get(ref);
      return object && done(object) ? object : undefined;
    };
    return waitFor(`${ref.kind} ${addressOf(ref).name} to satisfy ${done}`, probe, options);
  }

  /** Calls `seen` with every object of a kind, now and on each change, across API server restarts. Returns how to stop. */
  watch(apiVersion: string, kind: string, seen: (object: KubeObject, type: string) => void): () => void {
    let stopped = false;
    let response: IncomingMessage | undefined;
    const known = new Map<string, KubeObject>();
    const note = (object: KubeObject, type: string) => {
      if (type === 'DELETED') known.delete(object.metadata.uid);
      else known.set(object.metadata.uid, object);
      if (!stopped) seen(object, type);
    };
    const follow = async () => {
      response?.destroy();
      response = await this.send('GET', `${await this.collection(apiVersion, kind, '')}?watch=true`);
      if (stopped) return void response.destroy();
      // A new watch starts with what exists, and says nothing of what went since the last one broke off.
      const existing = new Set(
        (known.size > 0 ? await this.list(apiVersion, kind) : []).map(({ metadata }) => metadata.uid),
      );
      for (const [uid, object] of known) if (!existing.has(uid)) note(object, 'DELETED');
      for await (const line of createInterface({ input: response })) {
        const { type, object } = JSON.parse(line);
        if (object?.kind === kind) note(object, type);
      }
    };
    void (async () => {
      while (!stopped) {
        await follow().catch(() => undefined);
        await sleep(200, undefined, { ref: false });
      }
    })();
    return () => {
      stopped = true;
      response?.destroy();
    };
  }

  close(): void {
    this.agent.destroy();
  }

  private async applyOne(object: KubeObject): Promise<KubeObject> {
    const { namespace = 'default', name } = addressOf(object);
    if ((await this.resource(object.apiVersion, object.kind)).namespaced) await this.ensureNamespace(namespace);
    const collection = await this.collection(object.apiVersion, object.kind, namespace);
    const { uid: _uid, creationTimestamp: _created, resourceVersion: _version, ...metadata } = object.metadata;
    const body = { ...object, metadata };
    let created = true;
    const written = await this.request('POST', `${collection}?fieldValidation=Strict`, body).catch(async (error) => {
      // Validation and admission come before the check for a duplicate name, so any refusal may mean "exists".
      if (!name || !(await this.get(object))) throw error;
      created = false;
      return this.patch(object, body);
    });
    if (!object.status || (created && object.kind === 'Node')) return written;
    const withStatus = this.patch(written, { status: object.status }, { subresource: 'status' });
    return (await withStatus.catch(ignoring(404))) ?? written;
  }

  private ensureNamespace(name: string): Promise<void> {
    const create = (path: string, name: string) =>
      this.request('POST', path, { metadata: { name } }).catch(ignoring(409));
    const make = async () => {
      await create('/api/v1/namespaces', name);
      await create(`/api/v1/namespaces/${name}/serviceaccounts`, 'default');
    };
    if (!this.namespaces.has(name)) this.namespaces.set(name, make());
    return this.namespaces.get(name) as Promise<void>;
  }

  private async path(ref: Ref): Promise<string> {
    const { namespace = 'default', name } = addressOf(ref);
    return `${await this.collection(ref.apiVersion, ref.kind, namespace)}/${encodeURIComponent(name)}`;
  }

  private async collection(apiVersion: string, kind: string, namespace: string): Promise<string> {
    const { name, namespaced } = await this.resource(apiVersion, kind);
    return `${rootOf(apiVersion)}${namespaced && namespace ? `/namespaces/${namespace}` : ''}/${name}`;
  }

  /** Waits a little, because a custom resource is served some time after its definition is created. */
  private async resource(apiVersion: string, kind: string) {
    const key = `${apiVersion} ${kind}`;
    const discover = async () => {
      for (const resource of (await this.request('GET', rootOf(apiVersion))).resources) {
        if (!resource.name.includes('/')) this.resources.set(`${apiVersion} ${resource.kind}`, resource);
      }
      return this.resources.get(key);
    };
    return this.resources.get(key) ?? waitFor(`the API server to serve ${key}`, discover, { timeout: 20_000 });
  }

  private async send(method: string, path: string, body?: unknown, contentType = 'application/json') {
    const payload = body === undefined ? '' : JSON.stringify(body);
    const headers = {
      authorization: `Bearer ${this.token}`,
      'content-type': contentType,
      'content-length': Buffer.byteLength(payload),
    };
    const call = request(this.url + path, { method, headers, agent: this.agent }).on('error', () => undefined);
    const [response] = await once(call.end(payload), 'response');
    return response as IncomingMessage;
  }
}

function addressOf(ref: Ref): { namespace?: string; name: string } {
  return 'metadata' in ref ? ref.metadata : (ref as { name: string });
}

function rootOf(apiVersion: string): string {
  return apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
}
