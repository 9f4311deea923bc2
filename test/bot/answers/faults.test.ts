import { expect, test } from 'vitest';
import { answer } from '../../../src/bot/answers/answer.js';
import { PROGRESS } from '../../../src/bot/answers/request.js';
import { runJob } from '../../../src/bot/core/job.js';
import { textOf } from '../../support/slack/stand-in.js';
import { startRig } from './rig.js';

test('a redelivered job does not post again, even when its progress was not recorded', async () => {
  const { ask, slack, finished, workers, services } = await startRig();
  await ask('shop/checkout');
  const [delivery] = finished;
  await runJob([answer], workers.default, delivery);
  await services.records.of(PROGRESS).put(delivery.payload.origin.id, {});
  await runJob([answer], workers.default, delivery);
  expect(slack.workspace.messages).toHaveLength(2);
});

test('a post that fails after it has landed is found, and gets its thread', async () => {
  const { ask, slack } = await startRig();
  slack.faults.fail('chat.postMessage', { landed: true, connection: 'reset' });
  const [brief, detail, ...rest] = await ask('shop/checkout');
  expect([detail.thread_ts, rest]).toEqual([brief.ts, []]);
});

test.each([{ status: 429, retryAfter: 60 }, { status: 503 }])(
  'after %o the answer comes whole by its response_url',
  async (fault) => {
    const { ask, slack } = await startRig();
    slack.faults.fail('chat.postMessage', fault);
    const [whole, ...rest] = await ask('shop/checkout');
    expect(textOf(whole)).toContain('*Why*');
    expect([whole.visibleTo, rest]).toEqual([undefined, []]);
  },
);

test('a rate-limited detail is posted later, under the same answer', async () => {
  const { ask, slack } = await startRig({ history: false });
  slack.faults.fail('chat.postMessage', { status: 429, retryAfter: 1, when: (args) => args.thread_ts });
  const [brief, detail, ...rest] = await ask('shop/checkout');
  expect([detail.thread_ts, rest]).toEqual([brief.ts, []]);
});

test('while the cache loads, the person is told once and the answer follows', async () => {
  const { slack, workers } = await startRig();
  let checks = 0;
  workers.default.cluster.health = () => ({ ready: ++checks > 2, stale: checks <= 2 });
  await slack.developer.command('shop/checkout');
  await slack.waitForMessage('3 pods Pending');
  expect(slack.developer.ephemerals.map(textOf)).toEqual([
    'The bot is still reading the cluster `default`; the answer follows.',
  ]);
});

test('a cluster that cannot be read says why', async () => {
  const { ask, workers } = await startRig();
  workers.default.cluster.health = () => ({
    ready: false,
    stale: true,
    reason: 'The API server refused the connection.',
  });
  expect((await ask('shop/checkout')).map(textOf)).toEqual(['The API server refused the connection.']);
});

test('a silent worker is reported at once', async () => {
  const { reply, services, clock } = await startRig();
  await services.jobs.drain();
  clock.time += 180_000;
  expect(await reply('shop/checkout')).toContain(
    'No worker for the cluster `default` has been heard from for 3 minutes.',
  );
});

test('a worker that has only just died is reported after a while', async () => {
  const { reply, services } = await startRig();
  await services.jobs.drain();
  expect(await reply('shop/checkout')).toContain('No worker for the cluster `default` has taken this up yet.');
});

test('a fault in the bot gives one sentence, not its error', async () => {
  const { ask, workers } = await startRig();
  workers.default.cluster.pin = () => {
    throw new Error('billing/secret');
  };
  expect((await ask('shop/checkout')).map(textOf)).toEqual([
    expect.stringMatching(/^The bot ran into an error; its log has the reason under `[\w-]+`\.$/),
  ]);
});
