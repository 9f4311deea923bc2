import { randomUUID } from 'node:crypto';
import { accessSync, constants, existsSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Environment } from '../config/schema/environment.js';
import { StateUnavailableError } from '../state/errors.js';
import { Connection, KEY_PREFIX } from '../state/redis/connection.js';
import { type Finding, fail, ok, warn } from './finding.js';

/** BullMQ's least. */
const OLDEST_REDIS = 5;

function judgeRedis(info: string): Finding[] {
  const field = (name: string) => new RegExp(`^${name}:(\\S+)`, 'm').exec(info)?.[1];
  const version = field('redis_version');
  const policy = field('maxmemory_policy');
  const findings = [ok(`Redis ${version ?? 'of an unknown version'} answers and accepts writes.`)];
  if (Number.parseInt(version ?? '', 10) < OLDEST_REDIS) {
    findings.push(fail('This Redis is too old for the job queue.', 'Use Redis 6.2 or later.'));
  }
  if (field('cluster_enabled') === '1') {
    findings.push(fail('This Redis runs in cluster mode, which the bot does not speak.', 'Use one primary.'));
  }
  const mend = 'Set maxmemory-policy to noeviction in redis.conf, or in your provider’s settings.';
  if (policy === 'noeviction') findings.push(ok('Redis evicts nothing.'));
  else if (policy) findings.push(fail(`Redis may evict jobs and records: its policy is ${policy}.`, mend));
  else findings.push(warn('The eviction policy was not checked: Redis does not report it.', mend));
  return findings;
}

async function checkRedis(url: string): Promise<Finding[]> {
  const connection = new Connection(url, () => undefined);
  try {
    await connection.ready();
    await connection.call((redis) => redis.set(`${KEY_PREFIX}:doctor:${randomUUID()}`, '', 'PX', 1000));
    return judgeRedis(await connection.call((redis) => redis.info().catch(() => '')));
  } catch (error) {
    if (!(error instanceof StateUnavailableError)) throw error;
    return [fail(error.message, 'Point REDIS_URL at a running primary, as in redis://:password@host:6379.')];
  } finally {
    connection.redis.disconnect();
  }
}

/** The folder is not opened: a running bot may own it. */
function checkFolder(folder: string): Finding {
  let nearest = folder;
  while (!existsSync(nearest)) nearest = dirname(nearest);
  const mend = 'Set WHY_PENDING_DATA_DIR to a writable folder, or set REDIS_URL.';
  if (!statSync(nearest).isDirectory()) return fail(`The data folder cannot be made: ${nearest} is a file.`, mend);
  try {
    accessSync(nearest, constants.W_OK);
  } catch {
    return fail(`The data folder ${folder} cannot be written.`, mend);
  }
  return ok(`Without REDIS_URL, one process keeps its records in ${folder}.`);
}

export async function checkState(env: Environment): Promise<Finding[]> {
  return env.REDIS_URL ? checkRedis(env.REDIS_URL) : [checkFolder(resolve(env.WHY_PENDING_DATA_DIR))];
}
