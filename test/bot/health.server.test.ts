import { renameSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, test } from 'vitest';
import { refuse, startFront } from '../cluster/fault-front.js';
import { launchBot, startBot } from '../support/bot.js';
import { startControlPlane } from '../support/control-plane.js';
import { node, object, podSpec } from '../support/objects.js';
import { freePort, LOOPBACK, listenOnLoopback } from '../support/ports.js';
import { startRedis } from '../support/redis.js';
import { savedClusters } from '../support/saved-cluster.js';
import { CHANNELS, startSlack, textOf } from '../support/slack/stand-in.js';
import { waitFor } from '../support/wait.js';

const ALERTS = { channel: CHANNELS.alerts, pendingFor: '1s', blindFor: '1s' };
const readiness = async (bot) => (await fetch(`${bot.url}/readyz`)).text();
const linesWith = (bot, text) =>
  bot
    .logs()
    .split('\n')
    .filter((line) => text.test(line));

async function statusOf(slack) {
  const { responses } = await slack.developer.command('status');
  return textOf(await waitFor('the status', () => responses[0]));
}

let plane;
beforeAll(async () => {
  plane = await startControlPlane({ controllers: false });
  await plane.admin.apply(node('n1'));
});
afterAll(() => plane?.stop());

/** Each gives how to begin and end it, what the bot then says, and whether the channel can be told. */
const FAULTS = {
  'Redis is full': ({ redis }) => ({
    begin: () => redis.command('CONFIG', 'SET', 'maxmemory', '1'),
    end: () => redis.command('CONFIG', 'SET', 'maxmemory', '0'),
    says: /is full/,
  }),
  'Redis is read-only': ({ redis }) => ({
    begin: async () => redis.command('REPLICAOF', LOOPBACK, String(await freePort())),
    end: () => redis.command('REPLICAOF', 'NO', 'ONE'),
    says: /is read-only/,
  }),
  'Redis refuses scripts': ({ redis }) => ({
    begin: () => redis.command('ACL', 'SETUSER', 'default', '-@scripting'),
    end: () => redis.command('ACL', 'SETUSER', 'default', '+@scripting'),
    says: /refuses scripts/,
  }),
  // Permissions would not stop root.
  'the data folder cannot be written': ({ dataDir }) => ({
    begin() {
      renameSync(dataDir, `${dataDir}.away`);
      writeFileSync(dataDir, '');
    },
    end() {
      rmSync(dataDir);
      renameSync(`${dataDir}.away`, dataDir);
    },
    says: /data folder .* cannot be used/,
  }),
  'reads are throttled': ({ front }) => ({
    begin: () =>
      Object.assign(front, { intercept: ({ url }, response) => !url.includes('watch=') && refuse(response, 429) }),
    end: () => Object.assign(front, { intercept: undefined }),
    says: /is overloaded/,
  }),
  'the bot token is dead': ({ slack }) => ({
    begin: () => slack.deadTokens.set(slack.botToken, 'token_revoked'),
    end: () => slack.deadTokens.clear(),
    says: /token_revoked/,
    mute: true,
  }),
};

describe.concurrent('never silently down', () => {
  test.for(Object.keys(FAULTS))(
    'while %s, everything says so, and the alert follows',
    async (name, { expect, onTestFinished }) => {
      const namespace = `fault-${Object.keys(FAULTS).indexOf(name)}`;
      const dataDir = join(plane.folder, namespace);
      const [slack, front, redis] = await Promise.all([
        startSlack({ patienceMs: 30_000 }),
        startFront(plane),
        name.startsWith('Redis') ? startRedis({ sharded: name.includes('full') }) : undefined,
      ]);
      let calls = 0;
      const monitor = createServer((_, response) => response.end(String(++calls)));
      const env = { WHY_PENDING_HEARTBEAT_URL: `http://${LOOPBACK}:${await listenOnLoopback(monitor)}/secret-path` };
      const config = {
        alerts: { ...ALERTS, routes: [{ namespaces: [namespace] }, { pendingFor: '1h', refusedFor: '1h' }] },
      };
      const bot = await startBot({
        slack,
        config,
        env,
        dataDir,
        redisUrl: redis?.url,
        kubeconfig: plane.kubeconfigFor({ url: front.url }),
      });
      onTestFinished(async () => {
        await bot.kill();
        await Promise.all([slack.stop(), front.stop(), redis?.stop(), monitor.close()]);
      });
      await expect.poll(() => calls).toBeGreaterThan(0);
      const { begin, end, says, mute } = FAULTS[name]({ slack, front, redis, dataDir });

      await begin();
      await plane.admin.apply(
        object('v1', 'Pod', `${namespace}/stuck`, { spec: podSpec({ nodeSelector: { pool: 'none' } }) }),
      );
      await expect.poll(() => readiness(bot)).toMatch(says);
      await expect.poll(bot.metrics).toContain('why_pending_healthy 0');
      const callsBefore = calls;
      await expect.poll(() => statusOf(slack), { interval: 2500 }).toMatch(says);
      const notice = mute
        ? undefined
        : await slack.waitForMessage((message) => !message.visibleTo && says.test(message.text));
      if (!name.includes('throttled')) await expect.poll(bot.metrics).toContain(`namespace="${namespace}"} 1`);
      expect(linesWith(bot, says)).toHaveLength(1);
      expect(calls).toBe(callsBefore);

      await end();
      await bot.ready();
      await slack.waitForMessage(`${namespace}/stuck`);
      await expect.poll(() => calls).toBeGreaterThan(callsBefore);
      if (notice) await expect.poll(() => notice.text).toMatch(/^Over|watched again/);
      expect(slack.messages().filter(({ text }) => !text.includes('/stuck'))).toHaveLength(mute ? 0 : 1);
      expect(bot.logs()).not.toContain('secret-path');
      expect(slack.violations).toEqual([]);
    },
  );
});

describe.concurrent('the socket', () => {
  const config = { clusters: savedClusters([node('n1')]), alerts: ALERTS };

  test('a refused app token is named, and the bot reconnects once it works again', async ({
    expect,
    onTestFinished,
  }) => {
    const slack = await startSlack({ patienceMs: 30_000 });
    const bot = await startBot({ slack, config });
    onTestFinished(() => bot.kill().then(slack.stop));
    slack.deadTokens.set(slack.appToken, 'invalid_auth');
    slack.delivery.dropSockets();
    await slack.waitForMessage(/do not arrive\. Slack refused SLACK_APP_TOKEN \(invalid_auth\)/);
    expect(await readiness(bot)).toContain('SLACK_APP_TOKEN');
    slack.deadTokens.clear();
    await bot.ready();
    expect(await statusOf(slack)).toContain('in view');
  });

  test('a second installation is noticed, and a second replica is not', async ({ expect, onTestFinished }) => {
    const [slack, redis] = await Promise.all([startSlack({ patienceMs: 30_000 }), startRedis()]);
    const bots = await Promise.all([1, 2].map(() => startBot({ slack, config, redisUrl: redis.url })));
    onTestFinished(() =>
      Promise.all(bots.map((bot) => bot.kill())).then(() => Promise.all([slack.stop(), redis.stop()])),
    );
    expect(await statusOf(slack)).not.toContain('Another installation');

    bots.push(await startBot({ slack, config }));
    await slack.waitForMessage(
      (message) => !message.visibleTo && /Another installation.* 2 connections more/.test(message.text),
    );
    expect(bots.map((bot) => linesWith(bot, /Another installation/).length)).toEqual([0, 0, 1]);
    await expect.poll(() => statusOf(slack)).toContain('Another installation');
    await expect.poll(() => slack.delivery.socketCount).toBe(3);
  });
});

test('a default channel that the bot is not in fails the probe', async ({ expect, onTestFinished }) => {
  const slack = await startSlack();
  const bot = await launchBot({
    slack,
    config: { clusters: savedClusters([node('n1')]), alerts: { channel: CHANNELS.unjoined } },
  });
  onTestFinished(() => bot.kill().then(slack.stop));
  await expect.poll(() => readiness(bot)).toContain('/invite @why-pending');
});
