import { setTimeout as sleep } from 'node:timers/promises';
import { StateUnavailableError } from '../errors.js';
import type { RedisConnection } from './connection.js';

const PLAIN = 'why-pending';
/** The braces put every key in one hash slot, so that a script may use several. */
export const SHARDED_PREFIX = `{${PLAIN}}`;

/** `done` once the plain keys have been moved, and `busy` for as long as a process is moving them. */
const MOVE_KEY = `${SHARDED_PREFIX}:moved`;
const MOVE_LEASE_MS = 10_000;

/** What keys start with. Providers hide sharding behind one endpoint and from INFO, so a script with two keys asks. */
export async function keyPrefixOf(connection: RedisConnection): Promise<string> {
  if ((await connection.info()).redis_mode === 'sentinel') {
    throw new StateUnavailableError('REDIS_URL names a Sentinel: give it an address that always leads to the primary.');
  }
  const crossesSlots = (error: Error) => (error.message.includes('CROSSSLOT') ? true : Promise.reject(error));
  const sharded = await connection.call((redis) =>
    redis.eval('return 1', 2, `${PLAIN}:a`, `${PLAIN}:b`).then(() => false, crossesSlots),
  );
  return sharded ? SHARDED_PREFIX : PLAIN;
}

/** RENAME cannot cross slots. A key is deleted only once its copy exists, so an interrupted move can be repeated. */
async function move(connection: RedisConnection, key: string): Promise<void> {
  const [dump, ttl] = await connection.call((redis) => Promise.all([redis.dumpBuffer(key), redis.pttl(key)]));
  if (!dump || ttl === -2 || ttl === 0) return;
  const target = SHARDED_PREFIX + key.slice(PLAIN.length);
  await connection.call((redis) => redis.restore(target, Math.max(0, ttl), dump, 'REPLACE'));
  await connection.call((redis) => redis.del(key));
}

/**
 * Brings along the records and jobs of a Redis that was sharded after the bot had used it. One process does so, once,
 * while the others wait. Returns how many keys it moved.
 */
export async function movePlainKeys(connection: RedisConnection): Promise<number> {
  for (;;) {
    if ((await connection.call((redis) => redis.get(MOVE_KEY))) === 'done') return 0;
    if (await connection.call((redis) => redis.set(MOVE_KEY, 'busy', 'PX', MOVE_LEASE_MS, 'NX'))) break;
    await sleep(200);
  }
  let [cursor, moved] = ['0', 0];
  do {
    const [next, keys] = await connection.call((redis) => redis.scan(cursor, 'MATCH', `${PLAIN}:*`, 'COUNT', 200));
    await Promise.all(keys.map((key) => move(connection, key)));
    await connection.call((redis) => redis.pexpire(MOVE_KEY, MOVE_LEASE_MS));
    [cursor, moved] = [next, moved + keys.length];
  } while (cursor !== '0');
  await connection.call((redis) => redis.set(MOVE_KEY, 'done'));
  return moved;
}
