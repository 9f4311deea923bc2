import { Records } from '../records.js';
import { RedisConnection } from './connection.js';
import { RedisJobs } from './jobs.js';
import { keyPrefixOf, movePlainKeys, SHARDED_PREFIX } from './key-prefix.js';
import { RedisStorage } from './storage.js';

async function stateOn(connection: RedisConnection, warn: (message: string) => void) {
  await connection.ready();
  const prefix = await keyPrefixOf(connection);
  const moved = prefix === SHARDED_PREFIX ? await movePlainKeys(connection) : 0;
  if (moved > 0) warn(`Redis is sharded, so ${moved} keys were moved under ${prefix}.`);
  const { maxmemory_policy: policy } = await connection.info();
  const evicts = policy !== undefined && policy !== 'noeviction';
  if (evicts) warn(`Redis may evict jobs and records: set maxmemory-policy to noeviction, not ${policy}.`);
  // BullMQ waits in whole seconds unless it reads the version, for which it needs INFO, and prints its own warnings.
  const jobs = new RedisJobs(connection, { prefix: `${prefix}:queue`, skipVersionCheck: !policy || evicts }, warn);
  return {
    records: new Records(new RedisStorage(connection, prefix), warn),
    jobs,
    async close() {
      jobs.close();
      connection.redis.disconnect();
    },
  };
}

export function openRedis(url: string, warn: (message: string) => void) {
  const connection = new RedisConnection(url);
  // Each queue listens to it.
  connection.redis.setMaxListeners(0);
  return stateOn(connection, warn).catch((error) => {
    connection.redis.disconnect();
    throw error;
  });
}
