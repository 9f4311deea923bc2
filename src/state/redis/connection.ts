import { isIP } from 'node:net';
import { Redis, type RedisOptions } from 'ioredis';
import { StateUnavailableError } from '../errors.js';

const DEADLINE_MS = 2500;
const START_WAIT_MS = 5000;

/** What Redis's refusals mean, worded alike whichever command met them. */
const REFUSALS: [RegExp, string][] = [
  [/NOAUTH|WRONGPASS/, 'refused the user name or password in REDIS_URL.'],
  [/\bOOM\b/, 'is full: raise its maxmemory.'],
  [/\bREADONLY\b/, 'is read-only: REDIS_URL must name the primary.'],
  [/\bMISCONF\b/, 'refuses writes because it cannot save to its disk.'],
  [
    /\bNOPERM\b|unknown command .eval/i,
    'refuses scripts or keys that the bot needs: allow its user @scripting, and the keys *why-pending*.',
  ],
  [/^(MOVED|ASK) /, 'redirects to other shards: REDIS_URL must be one endpoint that serves them all.'],
];

const reconnectDelay = (attempt: number) => Math.min(100 * attempt, 1000);

/** The connection for records and enqueueing. It fails fast, and never holds a command back to send it later. */
export class RedisConnection {
  readonly redis: Redis;
  readonly #address: string;
  readonly #tls: RedisOptions['tls'];
  #problem: string | undefined;
  /** The latest command that Redis refused a worker. */
  refusal: { readonly error: Error; readonly at: number } | undefined;

  constructor(private readonly url: string) {
    const { protocol, hostname, port } = new URL(url);
    // ioredis sends no server name by itself, and some providers route by it.
    if (protocol === 'rediss:') this.#tls = isIP(hostname.replace(/[[\]]/g, '')) ? {} : { servername: hostname };
    this.#address = `${hostname}:${port || 6379}`;
    this.redis = this.another({
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      maxRetriesPerRequest: 0,
      socketTimeout: 2 * DEADLINE_MS,
    });
    this.redis.on('ready', () => {
      this.#problem = undefined;
    });
    this.redis.on('error', (error: NodeJS.ErrnoException) => {
      this.#problem = error.code ?? error.message;
    });
  }

  another(options: RedisOptions): Redis {
    return new Redis(this.url, {
      connectTimeout: DEADLINE_MS,
      retryStrategy: reconnectDelay,
      // After a failover, the old primary refuses writes until we connect afresh.
      reconnectOnError: ({ message }) => {
        if (message.includes('READONLY')) this.#problem = message;
        return message.includes('READONLY');
      },
      ...(this.#tls && { tls: this.#tls }),
      ...options,
    });
  }

  async ready(): Promise<void> {
    if (this.redis.status !== 'ready') {
      await this.#within(START_WAIT_MS, new Promise((resolve) => this.redis.once('ready', resolve)));
    }
  }

  /** The fields of INFO; none where that command is forbidden. */
  async info(): Promise<Record<string, string | undefined>> {
    const text = await this.call((redis) => redis.info().catch(() => ''));
    return Object.fromEntries([...text.matchAll(/^(\w+):(\S+)/gm)].map(([, name, value]) => [name, value]));
  }

  async call<T>(command: (redis: Redis) => Promise<T>): Promise<T> {
    if (this.redis.status !== 'ready') throw this.unavailable();
    return this.#within(DEADLINE_MS, command(this.redis));
  }

  #within<T>(deadlineMs: number, work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      // The extra turn lets in a reply that arrived while this process was busy.
      const timer = setTimeout(() => setImmediate(() => reject(this.unavailable())), deadlineMs);
      work.then(resolve, (error: Error) => reject(this.unavailable(error))).finally(() => clearTimeout(timer));
    });
  }

  /** Words a failed command, or else the state of the connection. */
  unavailable(cause?: Error): StateUnavailableError {
    const refusal = cause?.name === 'ReplyError' ? cause.message : undefined;
    const problem = refusal ?? this.#problem ?? 'no answer';
    const unknown = `${refusal ? 'refused a command' : 'cannot be reached'} (${problem.slice(0, 120)}).`;
    const clause = REFUSALS.find(([pattern]) => pattern.test(problem))?.[1] ?? unknown;
    return new StateUnavailableError(`Redis at ${this.#address} ${clause}`, { cause });
  }
}
