import { setMaxListeners } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import { pipeline, type Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { createGunzip } from 'node:zlib';
import { PatchStrategy } from '@kubernetes/client-node/dist/patch.js';
import { yieldIfBusy } from '../../util/yield.js';
import { type Credential, Credentials } from '../kubeconfig/credentials.js';
import { type ConnectOptions, type KubeContext, resolveContext } from '../kubeconfig/kubeconfig.js';
import { isLoopback } from '../kubeconfig/proxy.js';
import { ApiError } from './error.js';
import { networkError, statusError } from './failure.js';

export interface Identity {
  readonly user: string;
  readonly groups?: readonly string[];
  readonly extra?: Readonly<Record<string, readonly string[]>>;
}

export interface Request {
  readonly method?: 'POST' | 'PATCH' | 'DELETE';
  readonly path: string;
  readonly query?: Readonly<Record<string, string | number | boolean | undefined>>;
  readonly accept?: string;
  readonly body?: unknown;
  readonly identity?: Identity | undefined;
  /** How long the server may stay silent, before its answer or within it. */
  readonly silenceMs?: number;
  /** The caller has its own back-off. */
  readonly once?: boolean;
  /** Asks for no compression if the server is near, where unpacking would take longer than it saves. */
  readonly bulk?: boolean;
}

export interface Response {
  readonly contentType: string;
  /** Must be read to its end or left with `break`. It yields the event loop every few milliseconds. */
  readonly body: AsyncIterable<Buffer>;
}

const DEFAULT_SILENCE_MS = 15_000;
const RETRY_DELAYS_MS = [100, 500];
const MAX_RETRY_AFTER_MS = 5000;
const CHUNK = 128 * 1024;
/** A server is near if it has once answered within this time. Loopback gets longer, and a tunnel still fails the test. */
const NEAR_MS = { network: 5, loopback: 20 };

function impersonation({ user, groups = [], extra = {} }: Identity): http.OutgoingHttpHeaders {
  const extras = Object.entries(extra).map(([key, values]) => [`impersonate-extra-${encodeURIComponent(key)}`, values]);
  return { 'impersonate-user': user, 'impersonate-group': [...groups], ...Object.fromEntries(extras) };
}

/** HTTP to one API server: credentials, time-outs and the retries that are safe. */
export class Transport {
  readonly context: KubeContext;
  /** The subject of a sentence about the server. */
  readonly label: string;
  readonly #credentials: Credentials;
  readonly #closing = new AbortController();
  #quickestAnswerMs = Number.POSITIVE_INFINITY;

  constructor(options: ConnectOptions) {
    this.context = resolveContext(options);
    const { server, cluster } = this.context;
    this.label = `The API server at ${server.origin}${cluster.proxyUrl ? ', or the proxy before it,' : ''}`;
    this.#credentials = new Credentials(this.context, options);
    setMaxListeners(0, this.#closing.signal);
  }

  get isNear(): boolean {
    return this.#quickestAnswerMs < NEAR_MS[isLoopback(this.context.server) ? 'loopback' : 'network'];
  }

  close(): void {
    this.#closing.abort();
    this.#credentials.agent?.destroy();
  }

  async text(request: Request): Promise<string> {
    return text((await this.open(request)).body);
  }

  async json<T>(request: Request): Promise<T> {
    const body = await this.text(request);
    try {
      return JSON.parse(body);
    } catch {
      throw this.garbled();
    }
  }

  garbled(): ApiError {
    return new ApiError(`${this.label} sent an answer that is cut short or is not from Kubernetes.`, 0, 'Garbled');
  }

  async open(request: Request): Promise<Response> {
    for (let attempt = 0; ; attempt++) {
      try {
        return await this.#authenticated(request);
      } catch (thrown) {
        const error = networkError(this.label, thrown);
        const delay = RETRY_DELAYS_MS[attempt];
        const mayRepeat = !request.method && (error.status >= 500 || /^E(CONNRESET|PIPE)$/.test(error.reason));
        if (request.once || delay === undefined || !(mayRepeat || error.status === 429)) throw error;
        await sleep(Math.min(error.retryAfterMs ?? delay, MAX_RETRY_AFTER_MS));
      }
    }
  }

  async #authenticated(request: Request): Promise<Response> {
    const credential = await this.#credentials.get();
    try {
      return await this.#send(request, credential);
    } catch (error) {
      if (!(error instanceof ApiError && error.status === 401 && (await this.#credentials.renew(credential)))) {
        throw error;
      }
      return this.#send(request, await this.#credentials.get());
    }
  }

  async #send(request: Request, { authorization, options }: Credential): Promise<Response> {
    // After an outage every watch connects at once, and each handshake takes milliseconds.
    if (Object.keys(options.agent.freeSockets).length === 0) await yieldIfBusy();
    const outgoing = (this.context.server.protocol === 'https:' ? https : http).request(this.#urlOf(request), {
      ...options,
      method: request.method,
      headers: { ...this.#headersOf(request), ...(authorization && { authorization }) },
      signal: this.#closing.signal,
      ...{ highWaterMark: CHUNK },
    });
    let abandon: (error: Error) => void = noop;
    const silence = setTimeout(() => {
      const error = Object.assign(new Error('silence'), { code: 'ETIMEDOUT' });
      abandon(error);
      outgoing.destroy(error);
      // If this connection has gone dead, the idle ones probably have too.
      for (const socket of Object.values(options.agent.freeSockets).flat()) socket?.destroy();
    }, request.silenceMs ?? DEFAULT_SILENCE_MS);
    let sentAt = performance.now();
    // A new connection's handshakes do not count.
    outgoing.on('finish', () => {
      if (!outgoing.reusedSocket) sentAt = performance.now();
    });
    const incoming = await new Promise<http.IncomingMessage>((resolve, reject) => {
      abandon = reject;
      outgoing.on('response', resolve).on('error', reject);
      outgoing.end(request.body === undefined ? undefined : JSON.stringify(request.body));
    }).catch((error) => {
      clearTimeout(silence);
      throw error;
    });
    this.#quickestAnswerMs = Math.min(this.#quickestAnswerMs, performance.now() - sentAt);
    abandon = (error) => incoming.destroy(error);
    const { statusCode = 0, headers } = incoming;
    const zipped = headers['content-encoding'] === 'gzip';
    const stream = zipped ? pipeline(incoming, createGunzip({ chunkSize: CHUNK }), noop) : incoming;
    const body = this.#chunks(stream, silence);
    if (statusCode < 300) return { contentType: headers['content-type'] ?? '', body };
    const status = await text(body).then(JSON.parse).catch(noop);
    throw statusError(this.label, status, statusCode, headers['retry-after']);
  }

  async *#chunks(stream: Readable, silence: NodeJS.Timeout): AsyncGenerator<Buffer> {
    try {
      for await (const chunk of stream) {
        silence.refresh();
        await yieldIfBusy();
        yield chunk;
        // A streamed list comes an item at a time. Within a turn they pile up, and are then handled as one chunk.
        if (chunk.length < CHUNK) await nextTurn();
      }
    } catch (error) {
      throw networkError(this.label, error);
    } finally {
      clearTimeout(silence);
    }
  }

  #urlOf({ path, query = {} }: Request): URL {
    const url = new URL(this.context.server);
    url.pathname = url.pathname.replace(/\/$/, '') + path;
    for (const [name, value] of Object.entries(query)) if (value) url.searchParams.set(name, String(value));
    return url;
  }

  #headersOf({ method, accept = 'application/json', body, identity, bulk }: Request): http.OutgoingHttpHeaders {
    const { cluster, user } = this.context;
    const own = user.impersonateUser && {
      user: user.impersonateUser,
      groups: user['as-groups'],
      extra: user['as-user-extra'],
    };
    const acting = identity ?? own;
    return {
      accept,
      'user-agent': 'why-pending',
      ...(!cluster['disable-compression'] && !(bulk && this.isNear) && { 'accept-encoding': 'gzip' }),
      ...(body !== undefined && {
        'content-type': method === 'PATCH' ? PatchStrategy.JsonPatch : 'application/json',
        'content-length': Buffer.byteLength(JSON.stringify(body)),
      }),
      ...(acting && impersonation(acting)),
    };
  }
}

function noop(): undefined {}
