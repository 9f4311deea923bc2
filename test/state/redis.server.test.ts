import { createServer } from 'node:tls';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { z } from 'zod';
import { StateUnavailableError } from '../../src/state/errors.js';
import { RedisConnection } from '../../src/state/redis/connection.js';
import { openState } from '../../src/state/state.js';
import { freePort, listenOnLoopback } from '../support/ports.js';
import { startProxy } from '../support/proxy.js';
import { startRedis } from '../support/redis.js';
import { describeContract } from './contract.js';

const QUEUE = { cluster: 'prod', lane: 'commands' } as const;

let redis, sharded;
beforeAll(async () => {
  [redis, sharded] = await Promise.all([startRedis({ password: 'correct-horse' }), startRedis({ sharded: true })]);
});
afterAll(() => Promise.all([redis?.stop(), sharded?.stop()]));

describe('the contract', () =>
  describeContract(
    (warn) => openState({ redisUrl: redis.url, warn }),
    () => redis.flush(),
  ));

describe('the contract, in cluster mode', () =>
  describeContract(
    (warn) => openState({ redisUrl: sharded.url, warn }),
    () => sharded.flush(),
  ));

test('records and queued jobs keep their keys, and are still found once Redis has been sharded', async ({ expect }) => {
  const NOTES = { name: 'notes', version: 1, schema: z.string(), ttlMs: 600_000 };
  const server = await startRedis();
  const before = await openState({ redisUrl: server.url });
  await before.records.of(NOTES).put('a', 'kept');
  await before.jobs.enqueue(QUEUE, 'waiting', { n: 1 }, { dedupeKey: 'one' });
  await before.jobs.enqueue(QUEUE, 'delayed', { n: 2 }, { delayMs: 500 });
  await before.close();
  expect(await server.command('GET', 'why-pending:record:notes.v1:a')).toBe('"kept"');

  await server.shard();
  const [after, replica] = await Promise.all([1, 2].map(() => openState({ redisUrl: server.url })));
  expect(await replica.records.of(NOTES).values()).toEqual(['kept']);
  expect(await server.command('PTTL', '{why-pending}:record:notes.v1:a')).toBeGreaterThan(0);
  expect(await server.command('KEYS', 'why-pending:*')).toEqual([]);
  await after.jobs.enqueue(QUEUE, 'duplicate', {}, { dedupeKey: 'one' });
  const seen = [];
  after.jobs.work(QUEUE, 1, async ({ name, payload }) => void seen.push([name, payload.n]));
  await expect
    .poll(() => seen.toSorted())
    .toEqual([
      ['delayed', 2],
      ['waiting', 1],
    ]);
  await after.jobs.drain();
  await Promise.all([after.close(), replica.close()]);
  await server.stop();
});

test('rediss:// sends the server’s name', async ({ expect }) => {
  const names = [];
  const front = createServer({
    SNICallback(name, done) {
      names.push(name);
      done(new Error('no certificate'));
    },
  });
  const connection = new RedisConnection(`rediss://localhost:${await listenOnLoopback(front)}`);
  await expect.poll(() => names).toContain('localhost');
  connection.redis.disconnect();
  front.close();
});

describe.concurrent('faults', () => {
  test('a wrong password or a closed port gets a sentence without the password', async ({ expect }) => {
    const port = await freePort();
    await Promise.all([
      expect(openState({ redisUrl: redis.url.replace('correct', 'wrong') })).rejects.toThrow(
        `Redis at 127.0.0.1:${redis.port} refused the user name or password in REDIS_URL.`,
      ),
      expect(openState({ redisUrl: `redis://:secret@127.0.0.1:${port}` })).rejects.toThrow(
        `Redis at 127.0.0.1:${port} cannot be reached (ECONNREFUSED).`,
      ),
    ]);
  });

  test.for([
    ['is full', ['CONFIG', 'SET', 'maxmemory', '1'], ['CONFIG', 'SET', 'maxmemory', '0']],
    ['refuses scripts', ['ACL', 'SETUSER', 'default', '-@scripting'], ['ACL', 'SETUSER', 'default', '+@scripting']],
  ])('a Redis that %s fails the check, is not hammered, and work resumes', async ([fault, begin, end], { expect }) => {
    const server = await startRedis();
    const warnings = [];
    const { records, jobs, close } = await openState({ redisUrl: server.url, warn: (line) => warnings.push(line) });
    await jobs.enqueue(QUEUE, 'before', {});
    await server.command(...begin);
    const [seen, startedAt] = [[], Date.now()];
    jobs.work(QUEUE, 1, async ({ name }) => void seen.push(name));
    await expect(records.checkWritable()).rejects.toThrow(fault);
    const refusals = async () => Number(/total_error_replies:(\d+)/.exec(await server.command('INFO', 'stats'))[1]);
    await expect.poll(refusals).toBeGreaterThan(2);
    expect(await refusals()).toBeLessThan(10 + (Date.now() - startedAt) / 200);
    expect(warnings).toEqual([]);

    await server.command(...end);
    await expect.poll(() => records.checkWritable()).toBeUndefined();
    await expect.poll(() => seen).toEqual(['before']);
    await jobs.drain();
    await close();
    await server.stop();
  });

  test.for(['refuse', 'hang'])(
    'an enqueue fails while connections %s, is not sent later, and work resumes',
    async (fault, { expect }) => {
      const proxy = await startProxy(redis.url);
      const { jobs, close } = await openState({ redisUrl: proxy.url });
      const queue = { ...QUEUE, cluster: fault };
      const seen = [];
      jobs.work(queue, 1, async ({ name }) => void seen.push(name));
      await jobs.enqueue(queue, 'before', {});
      await expect.poll(() => redis.command('EXISTS', `why-pending:queue:${fault}.commands:1`)).toBe(0);

      await proxy[fault]();
      await expect(jobs.enqueue(queue, 'during', {})).rejects.toThrow(StateUnavailableError);
      await proxy.restore();
      await expect.poll(() => jobs.enqueue(queue, 'after', {}).then(() => 'queued')).toBe('queued');
      await expect.poll(() => seen).toEqual(['before', 'after']);
      await jobs.drain();
      await close();
      await proxy.stop();
    },
  );
});
