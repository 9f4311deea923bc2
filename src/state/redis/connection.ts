import { Redis, type RedisOptions } from 'ioredis';
import { StateUnavailableError } from '../errors.js';

export const KEY_PREFIX = 'why-pending';
const DEADLINE_MS = 2500;
const START_WAIT_MS = 5000;

const reconnectDelay = (attempt: number) => Math.min(100 * attempt, 1000);

/** The connection for records and enqueueing. It fails fast, and never holds a command back to send it later. */
export class RedisConnection {
  readonly redis: Redis;
  readonly #address: string;
  #problem: string | undefined;

  constructor(
    private readonly url: string,
    warn: (message: string) => void,
  ) {
    const { hostname, port } = new URL(url);
    this.#address = `${hostname}:${port || 6379}`;
    this.redis = this.another({
      enableOfflineQueue: false,
      autoResendUnfulfilledCommands: false,
      maxRetriesPerRequest: 0,
      socketTimeout: 2 * DEADLINE_MS,
    });
    let wasReady = false;
    this.redis.on('ready', () => {
      wasReady = true;
      this.#problem = undefined;
    });
    this.redis.on('error', (error: NodeJS.ErrnoException) => {
      const isFirstFailure = wasReady && this.#problem === undefined;
      this.#problem = error.code ?? error.message;
      if (isFirstFailure) warn(this.#unavailable().message);
    });
  }

  another(options: RedisOptions): Redis {
    return new Redis(this.url, {
      connectTimeout: DEADLINE_MS,
      retryStrategy: reconnectDelay,
      // After a failover, the old primary refuses writes until we connect afresh.
      reconnectOnError: (error) => error.message.includes('READONLY'),
      ...options,
    });
  }

  async ready(): Promise<void> {
    if (this.redis.status !== 'ready') {
      await this.#within(START_WAIT_MS, new Promise((resolve) => this.redis.once('ready', resolve)));
    }
  }

  async call<T>(command: (redis: Redis) => Promise<T>): Promise<T> {
    if (this.redis.status !== 'ready') throw this.#unavailable();
    return this.#within(DEADLINE_MS, command(this.redis));
  }

  #within<T>(deadlineMs: number, work: Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      // The extra turn lets in a reply that arrived while this process was busy.
      const timer = setTimeout(() => setImmediate(() => reject(this.#unavailable())), deadlineMs);
      work.then(resolve, (error: Error) => reject(this.#unavailable(error))).finally(() => clearTimeout(timer));
    });
  }

  #unavailable(cause?: Error): StateUnavailableError {
    const refusal = cause?.name === 'ReplyError' ? cause.message : undefined;
    const problem = refusal ?? this.#problem ?? 'no answer';
    if (/NOAUTH|WRONGPASS/.test(problem)) {
      return new StateUnavailableError(`Redis at ${this.#address} refused the user name or password in REDIS_URL.`);
    }
    const verdict = refusal ? 'refused a command' : 'cannot be reached';
    return new StateUnavailableError(`Redis at ${this.#address} ${verdict} (${problem.slice(0, 120)}).`, { cause });
  }
}
