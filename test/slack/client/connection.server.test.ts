import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { launchBot, startBot } from '../../support/bot.js';
import { startEgressProxy } from '../../support/egress-proxy.js';
import { savedClusters } from '../../support/saved-cluster.js';
import { startSlack } from '../../support/slack/stand-in.js';

const config = { clusters: savedClusters() };
let slack, proxy, bot;

beforeEach(async () => {
  [slack, proxy] = await Promise.all([startSlack({ patienceMs: 15_000 }), startEgressProxy()]);
});
afterEach(async () => {
  await bot?.kill();
  await Promise.all([slack.stop(), proxy.stop()]);
});

test('the socket, the Web API and response URLs all go through the proxy', async () => {
  bot = await startBot({ slack, config, env: { HTTP_PROXY: proxy.url } });
  await slack.developer.command('help');
  await slack.developer.command('shop/api');
  await slack.waitForMessage(/^Detail/);
  expect(proxy.requests).toContain('GET /socket');
  expect(proxy.requests).toContainEqual(expect.stringMatching(/^POST \/response\//));
  await expect.poll(() => proxy.requests.length - slack.calls.length).toBe(1);
  expect(bot.logs()).not.toContain('letmethrough');
});

test('doctor takes the same way, and NO_PROXY exempts a host', async () => {
  const doctor = async (env) => (await launchBot({ slack, config, env }, 'doctor')).exited;
  expect(await doctor({ http_proxy: proxy.url, NO_PROXY: '127.0.0.1' })).toBe(0);
  expect(proxy.requests).toEqual([]);
  expect(await doctor({ http_proxy: proxy.url.replace('http://', '') })).toBe(0);
  expect(proxy.requests).toContain('POST /api/auth.test');
});

test('a proxy that is no URL is named', async () => {
  bot = await launchBot({ slack, config, env: { HTTPS_PROXY: 'ftp://127.0.0.1' } });
  expect(await bot.exited).toBe(1);
  expect(bot.logs()).toMatch(/^HTTPS_PROXY must be a URL/);
});

test('the socket outlasts a pause of the process, and is opened once after a drop or a refresh', async () => {
  const opened = () => slack.calls.filter(({ method }) => method === 'apps.connections.open').length;
  async function expectAnswerAfter(opens) {
    await expect.poll(() => [opened(), slack.delivery.socketCount]).toEqual([opens, 1]);
    const { responses } = await slack.developer.command('help');
    await expect.poll(() => responses).toHaveLength(1);
  }
  bot = await startBot({ slack, config });
  await sleep(2000);
  process.kill(bot.pid, 'SIGSTOP');
  await sleep(6000);
  process.kill(bot.pid, 'SIGCONT');
  await expectAnswerAfter(1);
  slack.delivery.refreshSockets();
  await expectAnswerAfter(2);
  slack.delivery.dropSockets();
  await expectAnswerAfter(3);
  expect(bot.logs()).not.toMatch(/pong|Another installation/);
});
