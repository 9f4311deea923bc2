import { afterAll, beforeAll, describe, test } from 'vitest';
import { StateUnavailableError } from '../../src/state/errors.js';
import { openState } from '../../src/state/state.js';
import { freePort } from '../support/ports.js';
import { startProxy } from '../support/proxy.js';
import { startRedis } from '../support/redis.js';
import { describeContract } from './contract.js';

const QUEUE = { cluster: 'prod', lane: 'commands' } as const;

let redis;
beforeAll(async () => {
  redis = await startRedis({ password: 'correct-horse' });
});
afterAll(() => redis?.stop());

describe('the contract', () =>
  describeContract(
    (warn) => openState({ redisUrl: redis.url, warn }),
    () => redis.flush(),
  ));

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
