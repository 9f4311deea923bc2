import { Records } from '../records.js';
import { RedisConnection } from './connection.js';
import { RedisJobs } from './jobs.js';
import { RedisStorage } from './storage.js';

export async function openRedis(url: string, warn: (message: string) => void) {
  const connection = new RedisConnection(url, warn);
  // Each queue listens to it.
  connection.redis.setMaxListeners(0);
  try {
    await connection.ready();
    const memory = await connection.call((redis) => redis.info('memory').catch(() => ''));
    const policy = /^maxmemory_policy:(\S+)/m.exec(memory)?.[1] ?? 'noeviction';
    if (policy !== 'noeviction')
      warn(`Redis may evict jobs and records: set maxmemory-policy to noeviction, not ${policy}.`);
  } catch (error) {
    connection.redis.disconnect();
    throw error;
  }
  const jobs = new RedisJobs(connection, warn);
  return {
    records: new Records(new RedisStorage(connection), warn),
    jobs,
    async close() {
      jobs.close();
      connection.redis.disconnect();
    },
  };
}
