import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Environment } from '../config/schema/environment.js';
import { StateUnavailableError } from '../state/errors.js';
import { RedisConnection } from '../state/redis/connection.js';
import { keyPrefixOf, SHARDED_PREFIX } from '../state/redis/key-prefix.js';
import { RedisStorage } from '../state/redis/storage.js';
import { type CheckResult, fail, ok, warn } from './check-result.js';

/** The oldest major version that BullMQ supports. */
const OLDEST_REDIS = 5;

function checkRedisInfo(info: Record<string, string | undefined>, sharded: boolean): CheckResult[] {
  const { redis_version: version, maxmemory_policy: policy } = info;
  const results = [ok(`Redis ${version ?? 'of an unknown version'} answers, runs scripts and accepts writes.`)];
  if (sharded) results.push(ok(`It is sharded, so all keys start with ${SHARDED_PREFIX} and share one slot.`));
  if (Number.parseInt(version ?? '', 10) < OLDEST_REDIS) {
    results.push(fail('This Redis is too old for the job queue.', 'Use Redis 6.2 or later.'));
  }
  const advice = 'Set maxmemory-policy to noeviction in redis.conf, or in your provider’s settings.';
  if (policy === 'noeviction') results.push(ok('Redis evicts nothing.'));
  else if (policy) results.push(fail(`Redis may evict jobs and records: its policy is ${policy}.`, advice));
  else results.push(warn('The eviction policy was not checked: Redis does not report it.', advice));
  return results;
}

async function checkRedis(url: string): Promise<CheckResult[]> {
  const connection = new RedisConnection(url);
  try {
    await connection.ready();
    const prefix = await keyPrefixOf(connection);
    await new RedisStorage(connection, prefix).checkWritable();
    return checkRedisInfo(await connection.info(), prefix === SHARDED_PREFIX);
  } catch (error) {
    if (!(error instanceof StateUnavailableError)) throw error;
    return [fail(error.message, 'Point REDIS_URL at a running primary, as in redis://:password@host:6379.')];
  } finally {
    connection.redis.disconnect();
  }
}

/** The folder is not opened: a running bot may own it. */
function checkFolder(folder: string): CheckResult {
  let nearest = folder;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  const advice = 'Set WHY_PENDING_DATA_DIR to a writable folder, or set REDIS_URL.';
  if (!statSync(nearest).isDirectory()) return fail(`The data folder cannot be made: ${nearest} is a file.`, advice);
  try {
    accessSync(nearest, constants.W_OK);
  } catch {
    return fail(`The data folder ${folder} cannot be written.`, advice);
  }
  return ok(`Without REDIS_URL, one process keeps its records in ${folder}.`);
}

export async function checkState(env: Environment): Promise<CheckResult[]> {
  return env.REDIS_URL ? checkRedis(env.REDIS_URL) : [checkFolder(resolve(env.WHY_PENDING_DATA_DIR))];
}
