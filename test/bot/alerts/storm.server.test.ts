import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from 'vitest';
import { startBot } from '../../support/bot.js';
import { startControlPlane } from '../../support/control-plane.js';
import { deployment, node } from '../../support/objects.js';
import { startRedis } from '../../support/redis.js';
import { CHANNELS, startSlack, textOf } from '../../support/slack/stand-in.js';

const SLOW = { timeout: 240_000, interval: 250 };
const range = (length) => [...Array(length).keys()];

let plane, redis, slack, bot;

beforeAll(async () => {
  [plane, redis] = await Promise.all([startControlPlane(), startRedis()]);
});

afterAll(async () => {
  await Promise.all([plane?.stop(), redis?.stop()]);
});

beforeEach(async () => {
  slack = await startSlack({ patienceMs: 15_000 });
});

afterEach(async () => {
  await bot?.kill();
  await slack.stop();
  expect(slack.violations).toEqual([]);
});

async function start(alerts) {
  const config = { alerts: { channel: CHANNELS.alerts, pendingFor: '1s', ...alerts } };
  bot = await startBot({ slack, kubeconfig: plane.kubeconfig, redisUrl: redis.url, config });
}

/** Marks pods as running once they are bound, a few at a time: the kubelet stand-in would send all 2,000 at once. */
async function runPodsIn(namespace) {
  const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
  const pods = (fieldSelector) => plane.admin.list('v1', 'Pod', { namespace, fieldSelector });
  await expect.poll(async () => (await pods('spec.nodeName=')).length, { ...SLOW, interval: 2000 }).toBe(0);
  const waiting = await pods('status.phase=Pending');
  const runSome = async () => {
    while (waiting.length > 0) await plane.admin.patch(waiting.pop(), { status }, { subresource: 'status' });
  };
  await Promise.all(range(8).map(runSome));
}

const gauge = async (name) => {
  const lines = (await bot.metrics()).split('\n').filter((line) => line.startsWith(`why_pending_${name}`));
  return lines.reduce((sum, line) => sum + Number(line.split(' ').at(-1)), 0);
};

test('constant churn leaves only its history behind', { timeout: 400_000 }, async () => {
  await start({ reopenWithin: '1s', digest: { after: 1, within: '1s' } });
  const keys = async () => (await redis.command('KEYS', '*')) as string[];
  const records = async () => (await keys()).filter((key) => /:(incidents|threads)\./.test(key));
  // Besides the history, only a few fixed keys of each queue and process may stay; a job's own keys come and go.
  const strays = async () =>
    (await keys()).filter(
      (key) => !/:(meta|id|events|marker|stalled-check)$|:(heartbeats|gateways|probe|history)\b/.test(key),
    );

  const pods = (round) =>
    range(10).map((index) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { namespace: 'churn', name: `pod-${round}-${index}` },
      spec: { nodeSelector: { pool: 'none' }, containers: [{ name: 'main', image: 'example.test/app:1' }] },
    }));
  for (const round of range(3)) {
    await plane.admin.apply(pods(round));
    await expect.poll(() => bot.logs().match(/incident opened/g)?.length, SLOW).toBe(10 * (round + 1));
    expect(await records()).not.toEqual([]);
    await Promise.all(pods(round).map((pod) => plane.admin.delete(pod)));
  }

  await expect.poll(strays, SLOW).toEqual([]);
  expect((await keys()).filter((key) => key.includes(':record:history'))).toHaveLength(30);
  expect(await gauge('watched_workloads')).toBe(0);
  expect(await gauge('stuck_pods')).toBe(0);
  expect(slack.messages().map(({ text }) => text)).toEqual(
    slack.messages().map(() => expect.stringMatching(/^Resolved.*deleted/)),
  );
});

test('2,000 pods of 200 workloads on three causes give at most five messages, all resolved', {
  timeout: 600_000,
}, async () => {
  const pool = (name, options = {}) =>
    range(2).map((index) => node(`${name}-${index}`, { pods: 400, labels: { pool: name }, ...options }));
  await plane.admin.apply(pool('cordoned', { cordoned: true }), pool('tainted', { taints: ['repair=yes:NoSchedule'] }));
  await start({});
  const pools = ['cordoned', 'tainted', 'absent'];
  await plane.admin.apply(
    range(200).map((index) =>
      deployment(`storm/app-${index}`, { replicas: 10, nodeSelector: { pool: pools[index % 3] } }),
    ),
  );

  const total = (pattern) =>
    slack.messages().reduce((sum, { text }) => sum + Number(pattern.exec(text)?.[1].replace(',', '') ?? 0), 0);
  await expect.poll(() => total(/([\d,]+) pods Pending for/), SLOW).toBe(2000);
  await expect.poll(() => gauge('stuck_pods'), SLOW).toBe(2000);
  expect(slack.messages().length).toBeLessThanOrEqual(5);

  await slack.developer.command('storm/deploy/app-199', CHANNELS.team);
  await slack.waitForMessage(
    (message) => message.channel === CHANNELS.team && textOf(message).includes('storm/app-199'),
  );

  for (const one of pool('cordoned')) await plane.admin.patch(one, { spec: { unschedulable: false, taints: [] } });
  for (const one of pool('tainted')) await plane.admin.patch(one, { spec: { taints: [] } });
  await plane.admin.apply(pool('absent'));
  await runPodsIn('storm');

  await expect
    .poll(() => slack.messages().flatMap(({ text }) => (text.startsWith('Resolved') ? [] : text)), SLOW)
    .toEqual([]);
  const recovered = () =>
    total(/, (\d+) recovered/) + slack.messages().filter(({ text }) => /recovered after/.test(text)).length;
  await expect.poll(recovered, SLOW).toBe(200);
  expect(slack.messages().length).toBeLessThanOrEqual(5);
});
