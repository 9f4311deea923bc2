import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from 'vitest';
import { startFront } from '../cluster/fault-front.js';
import { startBot } from '../support/bot.js';
import { startControlPlane } from '../support/control-plane.js';
import { startKubelet, waitingStatus } from '../support/kubelet.js';
import { deployment, node, object, pod } from '../support/objects.js';
import { startRedis } from '../support/redis.js';
import { CHANNELS, startSlack, textOf } from '../support/slack/stand-in.js';

const NOWHERE = { nodeSelector: { pool: 'none' } };
const PATIENT = { timeout: 120_000, interval: 250 };

let plane, redis, slack, bot;
let created = [];

beforeAll(async () => {
  [plane, redis] = await Promise.all([startControlPlane(), startRedis()]);
  await plane.admin.apply(node('n1'));
});

afterAll(() => Promise.all([plane?.stop(), redis?.stop()]));

beforeEach(async () => {
  slack = await startSlack({ patienceMs: 30_000 });
});

afterEach(async () => {
  await bot?.kill();
  await Promise.all([slack.stop(), redis.flush(), ...created.map((one) => plane.admin.delete(one))]);
  created = [];
  expect(slack.violations).toEqual([]);
});

async function start({ alerts = {}, ...config } = {}, options = {}) {
  const settings = { ...config, alerts: { channel: CHANNELS.alerts, pendingFor: '1s', ...alerts } };
  bot = await startBot({ slack, kubeconfig: plane.kubeconfig, redisUrl: redis.url, config: settings, ...options });
}

async function create(...objects) {
  created.push(...objects);
  for (const each of objects) await plane.admin.apply(each);
}

test('a million replicas get their alert under a 512 MiB heap, and so does another team', async ({
  onTestFinished,
}) => {
  onTestFinished(startKubelet(plane.admin, { startupMs: 0 }).stop);
  const quota = object('v1', 'ResourceQuota', 'huge/budget', { spec: { hard: { pods: '3' } } });
  await create(quota);
  await plane.admin.waitFor(quota, ({ status }) => status?.used);
  await start({}, { env: { NODE_OPTIONS: '--max-old-space-size=512' } });
  await create(deployment('huge/million', { replicas: 1_000_000 }), deployment('shop/api', NOWHERE));
  await slack.waitForMessage(/huge\/million[\s\S]*budget/);
  await slack.waitForMessage(/shop\/api/);
  expect((await fetch(`${bot.url}/readyz`)).status).toBe(200);
});

test('a diagnosis whose read never ends fails alone', { timeout: 300_000 }, async ({ onTestFinished }) => {
  const front = await startFront(plane);
  onTestFinished(front.stop);
  // A byte now and then keeps the read from timing out.
  front.intercept = ({ url }, response) => {
    if (!url.includes('/slow/events') || url.includes('watch=')) return false;
    const drip = setInterval(() => response.write(' '), 2000);
    return response.on('close', () => clearInterval(drip));
  };
  await create(deployment('slow/api', NOWHERE), deployment('shop/web', NOWHERE));
  await start({ alerts: { pendingFor: '1h' } }, { kubeconfig: plane.kubeconfigFor({ url: front.url }) });
  await expect.poll(() => plane.admin.pods('slow')).toHaveLength(1);

  await slack.developer.command('slow/deploy/api', CHANNELS.team);
  await expect.poll(() => front.seen.join()).toContain('/slow/events');
  await slack.operator.command('shop/deploy/web', CHANNELS.team);
  await slack.waitForMessage(/shop\/web.*Pending/);
  const told = () => slack.developer.ephemerals.map(textOf).join();
  expect(told()).not.toContain('stopped');
  await expect.poll(told, PATIENT).toContain('The diagnosis was stopped, because it takes more than 60 seconds.');
  expect(bot.logs()).toContain('The diagnosis was stopped');
});

test('waves of short incidents share one digest', { timeout: 300_000 }, async () => {
  await start({ alerts: { digest: { after: 2, within: '10m' } } });
  const resolved = () => bot.logs().split('incident resolved').length - 1;
  for (const wave of [1, 2, 3, 4]) {
    const pods = [1, 2, 3].map((index) => pod(`waves/w${wave}-${index}`, { ...NOWHERE, status: undefined }));
    await plane.admin.apply(pods);
    await expect.poll(() => slack.messages().map(textOf).join(), PATIENT).toContain(`w${wave}-3`);
    await Promise.all(pods.map((each) => plane.admin.delete(each)));
    await expect.poll(resolved, PATIENT).toBe(3 * wave);
  }
  expect(slack.messages().length).toBeLessThanOrEqual(3);
});

test("a hidden namespace's name is withheld inside a longer word", async () => {
  const plain = pod('shop/mounting', { on: 'n1' });
  const message = 'cannot open /var/lib/azebra-okapi-pvc-1, %2Fazebra%2Fokapi or AZEBRA';
  await create(deployment('azebra/okapi'), { ...plain, status: waitingStatus(plain, 'CreateContainerError', message) });
  await start({
    alerts: { pendingFor: '1h' },
    access: { rules: [{ channels: [CHANNELS.team], namespaces: ['shop'] }] },
  });
  const answerIn = async (channel) => {
    await slack.developer.command('shop/mounting', channel);
    await expect.poll(() => slack.messages(channel).flatMap(slack.thread)).not.toEqual([]);
    return JSON.stringify(slack.messages(channel).flatMap((parent) => [parent, ...slack.thread(parent)]));
  };
  expect(await answerIn(CHANNELS.alerts)).toContain('azebra-okapi-pvc-1');
  const restricted = await answerIn(CHANNELS.team);
  expect(restricted).toContain('cannot open');
  expect(restricted).not.toMatch(/azebra|okapi/i);
});
