import type { Storage, WindowCount } from '../storage.js';
import type { RedisConnection } from './connection.js';

/** KEYS: record, the collection's index. ARGV: id, expected, next, ttl. No record is empty, so '' stands for none. */
const SWAP = `
if (redis.call('GET', KEYS[1]) or '') ~= ARGV[2] then return 0 end
if ARGV[3] == '' then
  redis.call('DEL', KEYS[1])
  redis.call('ZREM', KEYS[2], ARGV[1])
  return 1
end
local time = redis.call('TIME')
local now, ttl = time[1] * 1000 + math.floor(time[2] / 1000), tonumber(ARGV[4])
redis.call('SET', KEYS[1], ARGV[3], 'PX', ARGV[4])
redis.call('ZREMRANGEBYSCORE', KEYS[2], 0, now - 1000)
redis.call('ZADD', KEYS[2], now + ttl, ARGV[1])
if redis.call('PTTL', KEYS[2]) < ttl then redis.call('PEXPIRE', KEYS[2], ARGV[4]) end
return 1`;

/** KEYS: a collection's index, whose scores are times of expiry. ARGV: the least life left, the most ids. */
const IDS = `
local time = redis.call('TIME')
local now = time[1] * 1000 + math.floor(time[2] / 1000)
local ids = redis.call('ZREVRANGEBYSCORE', KEYS[1], '+inf', now + ARGV[1], 'LIMIT', 0, ARGV[2])
return {ids, redis.call('ZCOUNT', KEYS[1], now, '+inf')}`;

const RENEW = `
if redis.call('GET', KEYS[1]) ~= ARGV[1] then return 0 end
return redis.call('PEXPIRE', KEYS[1], ARGV[2])`;

const INCREMENT = `
local count = redis.call('INCR', KEYS[1])
if count == 1 then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end
return {count, redis.call('PTTL', KEYS[1])}`;

/** Does what a record or a job needs: a script that writes to two keys. */
const PROBE = `for _, key in ipairs(KEYS) do redis.call('SET', key, '', 'PX', 1000) end`;

/** A worker may be refused a command that the probe does not use. It tries again every second. */
const REFUSAL_LASTS_MS = 2000;

/** A key per record, so that Redis expires it, and a sorted set per collection, so that a list scans nothing. */
export class RedisStorage implements Storage {
  constructor(
    private readonly connection: RedisConnection,
    private readonly prefix: string,
  ) {}

  async get(collection: string, id: string): Promise<string | undefined> {
    return (await this.connection.call((redis) => redis.get(this.#key('record', collection, id)))) ?? undefined;
  }

  async swap(collection: string, id: string, expected: string | undefined, next: string | undefined, ttlMs: number) {
    const values = [id, expected ?? '', next ?? '', Math.ceil(ttlMs)];
    return (await this.#run(SWAP, [this.#key('record', collection, id), this.#key('index', collection)], values)) === 1;
  }

  async ids(collection: string, lifeMs: number, most = -1) {
    const [ids, total] = (await this.#run(IDS, [this.#key('index', collection)], [Math.floor(lifeMs), most])) as [
      string[],
      number,
    ];
    return { ids, total };
  }

  async getMany(collection: string, ids: readonly string[]): Promise<(string | undefined)[]> {
    const texts = await this.connection.call((redis) =>
      redis.mget(ids.map((id) => this.#key('record', collection, id))),
    );
    return texts.map((text) => text ?? undefined);
  }

  async acquire(lease: string, holder: string, ttlMs: number): Promise<boolean> {
    return (
      (await this.connection.call((redis) => redis.set(this.#key('lease', lease), holder, 'PX', ttlMs, 'NX'))) === 'OK'
    );
  }

  async renew(lease: string, holder: string, ttlMs: number): Promise<boolean> {
    return (await this.#run(RENEW, [this.#key('lease', lease)], [holder, ttlMs])) === 1;
  }

  async increment(counter: string, windowMs: number): Promise<WindowCount> {
    const reply = await this.#run(INCREMENT, [this.#key('counter', counter)], [Math.ceil(windowMs)]);
    const [count, resetsInMs] = reply as [number, number];
    return { count, resetsInMs };
  }

  async checkWritable(): Promise<void> {
    await this.#run(PROBE, [this.#key('probe', 'a'), this.#key('probe', 'b')], []);
    const { refusal } = this.connection;
    if (refusal && performance.now() - refusal.at < REFUSAL_LASTS_MS) throw this.connection.unavailable(refusal.error);
  }

  #key(...parts: string[]): string {
    return [this.prefix, ...parts].join(':');
  }

  #run(script: string, keys: string[], values: (string | number)[]): Promise<unknown> {
    return this.connection.call((redis) => redis.eval(script, keys.length, ...keys, ...values));
  }
}
