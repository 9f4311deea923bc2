import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, beforeEach, expect, test } from 'vitest';
import { launchBot, startBot } from '../support/bot.js';
import { startControlPlane } from '../support/control-plane.js';
import { startKubelet } from '../support/kubelet.js';
import { deployment, node, withPods } from '../support/objects.js';
import { startProxy } from '../support/proxy.js';
import { startRedis } from '../support/redis.js';
import { CHANNELS, startSlack, textOf } from '../support/slack/stand-in.js';

const ALERTS = { channel: CHANNELS.alerts, pendingFor: '1s', blindFor: '1s', digest: { after: 20 } };

let plane, redis, kubelet, slack;
let bots = [];
let workloads = [];

beforeAll(async () => {
  [plane, redis] = await Promise.all([startControlPlane(), startRedis()]);
  kubelet = startKubelet(plane.admin);
  await plane.admin.apply(node('n1'));
});

afterAll(async () => {
  kubelet?.stop();
  await Promise.all([plane?.stop(), redis?.stop()]);
});

beforeEach(async () => {
  slack = await startSlack({ history: true, patienceMs: 15_000 });
});

afterEach(async () => {
  await Promise.all([...bots.map((bot) => bot.kill()), ...workloads.map((one) => plane.admin.delete(one))]);
  [bots, workloads] = [[], []];
  await Promise.all([slack.stop(), redis.flush()]);
  expect(slack.violations).toEqual([]);
});

async function start(options = {}, launch = startBot) {
  const bot = await launch({
    slack,
    kubeconfig: plane.kubeconfig,
    redisUrl: redis.url,
    config: { alerts: ALERTS },
    ...options,
  });
  bots.push(bot);
  return bot;
}

/** Each lacks a label of its own, so that no two share a root. */
async function breakOne(name, annotations = {}) {
  const workload = deployment(`shop/${name}`, { nodeSelector: { [name]: 'yes' }, annotations });
  workloads.push(workload);
  await plane.admin.apply(workload);
}

const cure = (name) => plane.admin.patch(node('n1'), { metadata: { labels: { [name]: 'yes' } } });
const alertsOn = (name, channel?) => slack.messages(channel).filter(({ text }) => text.includes(`shop/${name}`));
const texts = (messages) => messages.map(({ text }) => text);
const status = async (bot, path) => (await fetch(bot.url + path)).status;

async function expectOneThreadThatResolves(name, channel?) {
  await expect.poll(() => alertsOn(name, channel).flatMap(slack.thread)).not.toEqual([]);
  await cure(name);
  await expect
    .poll(() => texts(alertsOn(name, channel).flatMap((parent) => [parent, ...slack.thread(parent)])))
    .toEqual([/^Resolved.*recovered/, /^Detail/, /^Resolved.*recovered/].map((text) => expect.stringMatching(text)));
}

test('one bot rides out the faults of Slack and Redis', { timeout: 400_000 }, async () => {
  const bot = await start();
  slack.delivery.dropSockets();

  // A refusal, an error, and an error after the post had landed.
  slack.faults.fail('chat.postMessage', { status: 429, retryAfter: 1 });
  slack.faults.fail('chat.postMessage', { status: 503 });
  slack.faults.fail('chat.postMessage', { landed: true, connection: 'hang' });
  slack.faults.fail('chat.update', { status: 500 });
  await breakOne('flaky');
  await expectOneThreadThatResolves('flaky');
  const [refused, next] = slack.calls.filter(({ method }) => method === 'chat.postMessage');
  expect(next.at - refused.at).toBeGreaterThanOrEqual(1000);
  expect(await bot.metrics()).toContain(
    'why_pending_slack_errors_total{method="chat.postMessage",error="ratelimited"} 1',
  );
  await expect.poll(() => slack.delivery.socketCount).toBe(1);

  // An outage, then a restart with its data.
  await breakOne('kept');
  await expect.poll(() => alertsOn('kept').flatMap(slack.thread)).toHaveLength(1);
  await redis.down();
  await slack.developer.command('shop/deploy/kept', CHANNELS.team);
  await expect.poll(() => slack.developer.ephemerals.map(textOf).join()).toMatch(/Redis/);
  expect([await status(bot, '/healthz'), await status(bot, '/readyz')]).toEqual([200, 503]);
  await redis.up();
  await bot.ready();
  await expectOneThreadThatResolves('kept');

  // A flush.
  await breakOne('flushed');
  await expect.poll(() => alertsOn('flushed').flatMap(slack.thread)).toHaveLength(1);
  await redis.flush();
  await expect.poll(() => alertsOn('flushed')).toHaveLength(2);
  await slack.operator.click(alertsOn('flushed')[0], 'claim');
  await slack.waitForMessage(/no longer on record; Re-check/);

  expect(await bot.stop()).toBe(0);
  for (const secret of [slack.botToken, slack.appToken, plane.adminToken]) expect(bot.logs()).not.toContain(secret);
});

test('kill -9 at each post of opening a thread, then SIGTERM, loses and repeats nothing', {
  timeout: 400_000,
}, async () => {
  const steps = [false, true].flatMap((isReply) => [false, true].map((landed) => ({ isReply, landed })));
  const held = steps.map(({ isReply, landed }, index) => {
    const channel = slack.workspace.addChannel(`C0STEP${index}`);
    const when = (args) => args.channel === channel && Boolean(args.thread_ts) === isReply;
    return { name: `step-${index}`, channel, ...slack.faults.pause('chat.postMessage', { landed, when }) };
  });
  const doomed = await start();
  for (const { name, channel } of held) await breakOne(name, { 'why-pending/channel': channel });
  await Promise.all(held.map(({ reached }) => reached));
  await doomed.kill();
  for (const { drop } of held) drop();

  const [first, second] = await Promise.all([start(), start()]);
  await Promise.all(held.map(({ name, channel }) => expectOneThreadThatResolves(name, channel)));

  // A rolling restart, with an alert and an answer half sent. Either replica may be sending them, so both must go.
  const sending = [CHANNELS.alerts, CHANNELS.team].map((channel) =>
    slack.faults.pause('chat.postMessage', { when: (args) => args.channel === channel }),
  );
  await breakOne('rolling');
  await sending[0].reached;
  await slack.developer.command('shop/deploy/rolling', CHANNELS.team);
  await sending[1].reached;
  const exits = Promise.all([first.stop(), second.stop()]);
  await expect.poll(() => [first, second].every((bot) => bot.logs().includes('draining'))).toBe(true);
  for (const { release } of sending) release();
  expect(await exits).toEqual([0, 0]);
  expect(alertsOn('rolling')).toHaveLength(1);
  expect(alertsOn('rolling', CHANNELS.team)).toHaveLength(1);
  expect(await redis.command('KEYS', '*:lease:*')).toEqual([]);
});

test('a gateway serves two workers, and tells once of a blind cluster and a silent one', {
  timeout: 400_000,
}, async () => {
  const saved = join(plane.folder, 'edge.json');
  const items = [node('edge-1'), ...withPods(deployment('shop/far', { nodeSelector: { far: 'yes' } }), [null])];
  writeFileSync(saved, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
  const config = {
    alerts: ALERTS,
    clusters: [{ name: 'prod' }, { name: 'edge', files: [saved], channels: [CHANNELS.team] }],
  };
  const proxy = await startProxy(plane.url);
  const worker = (name, options = {}) =>
    start({
      config,
      env: { WHY_PENDING_ROLE: 'worker', WHY_PENDING_CLUSTERS: name, SLACK_APP_TOKEN: undefined },
      ...options,
    });
  const [edge] = await Promise.all([
    worker('edge'),
    worker('prod', { kubeconfig: plane.kubeconfigFor({ url: proxy.url }) }),
  ]);
  await start({ config, kubeconfig: undefined, env: { WHY_PENDING_ROLE: 'gateway' } });
  expect(slack.delivery.socketCount).toBe(1);

  await slack.waitForMessage(/shop\/far.*\(cluster edge\)/);
  await slack.developer.command('shop/deploy/far', CHANNELS.team);
  await expect.poll(() => alertsOn('far', CHANNELS.team)).toHaveLength(1);
  await edge.kill();

  await breakOne('near');
  await slack.waitForMessage(/shop\/near.*\(cluster prod\)/);
  await slack.developer.command('shop/deploy/near --cluster prod', CHANNELS.team);
  await expect.poll(() => alertsOn('near', CHANNELS.team)).toHaveLength(1);

  await proxy.refuse();
  const blind = await slack.waitForMessage(/cluster prod has been unreadable/);
  await cure('near');
  await slack.waitForMessage(/No worker for the cluster edge/);
  expect(textOf(alertsOn('near')[0])).toMatch(/Pending for[\s\S]*may be out of date/);
  await proxy.restore();
  await expect.poll(() => alertsOn('near')[0].text).toMatch(/^Resolved/);
  await expect.poll(() => blind.text).toMatch(/watched again/);
  expect(texts(slack.messages()).filter((text) => !text.includes('shop/'))).toHaveLength(2);
  await proxy.stop();
});

test('a start that cannot work ends with a sentence', async () => {
  const cases = [
    [{ env: { SLACK_BOT_TOKEN: 'xoxb-wrong-token' } }, /^Slack refused SLACK_BOT_TOKEN \(invalid_auth\)/m],
    [{ env: { SLACK_BOT_TOKEN: undefined } }, /^SLACK_BOT_TOKEN is missing/m],
    [{ config: 'alerts:\n  pendingFor: soon\n' }, /config.yaml, line 2: `alerts.pendingFor` must be a duration/],
  ] as const;
  await Promise.all(
    cases.map(async ([options, sentence]) => {
      const bot = await start(options, launchBot);
      expect(await bot.exited).toBe(1);
      expect(bot.logs()).toMatch(sentence);
      expect(bot.logs()).not.toMatch(/\n\s+at |wrong-token/);
    }),
  );
});
