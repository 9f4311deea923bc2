import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { launchBot, startBot } from '../../support/bot.js';
import { startControlPlane } from '../../support/control-plane.js';
import { deployment, node } from '../../support/objects.js';
import { startProxy } from '../../support/proxy.js';
import { startRedis } from '../../support/redis.js';
import { CHANNELS, controlsOf, startSlack, textOf, USERS } from '../../support/slack/stand-in.js';
import { waitFor } from '../../support/wait.js';

let plane;
let redis;
let proxy;

beforeAll(async () => {
  [plane, redis] = await Promise.all([startControlPlane(), startRedis()]);
  proxy = await startProxy(plane.url);
  await plane.admin.apply(
    [
      node('n1', { labels: { pool: 'high-mem' } }),
      deployment('shop/checkout', { replicas: 2, nodeSelector: { pool: 'highmem' } }),
    ].map(({ metadata: { name, namespace, labels }, ...object }) => ({
      ...object,
      metadata: { name, namespace, labels },
    })),
  );
  await waitFor('the scheduler to refuse the pods', async () => {
    const pods = await plane.admin.pods('shop');
    return pods.filter((pod) => pod.status.conditions?.[0]?.reason === 'Unschedulable').length === 2;
  });
});
afterAll(() => Promise.all([plane?.stop(), redis?.stop(), proxy?.stop()]));

describe.each(['socket', 'http'])('in %s mode', (mode) => {
  let slack;
  let bot;
  const config = {
    alerts: { channel: CHANNELS.alerts, pendingFor: '1s' },
    remediation: { operators: [{ slackUsers: [USERS.operator], kubernetesGroups: ['why-pending:platform'] }] },
  };
  const alert = () => slack.waitForControl('snooze', 'shop/checkout');

  beforeAll(async () => {
    await redis.flush();
    slack = await startSlack({ patienceMs: 15_000 });
    bot = await startBot({
      slack,
      mode,
      config,
      kubeconfig: plane.kubeconfigFor({ url: proxy.url }),
      redisUrl: redis.url,
    });
  });
  afterAll(async () => {
    await bot?.kill();
    await slack.stop();
    expect(slack.violations).toEqual([]);
  });

  test('a pasted line is answered with the fix, its detail, and a link to the alert', async () => {
    const { ts } = await alert();
    const [pod] = await plane.admin.pods('shop');
    await slack.developer.command(`kubectl describe pod ${pod.metadata.name} —namespace shop`, CHANNELS.team);
    const brief = await waitFor('the answer', () => slack.messages(CHANNELS.team)[0], { detail: slack.transcript });
    expect(textOf(brief)).toMatch(/`shop\/checkout`: 2 pods Pending[\s\S]*Fix, passed simulation[\s\S]*high-mem/);
    expect(textOf(brief)).toContain(`${ts.replace('.', '')}|an alert thread>`);
    const [apply] = controlsOf(brief);
    expect(apply.action_id).toBe('apply_fix');
    expect(apply.confirm.text.text).toMatch(/^Deployment shop\/checkout in \w+: .*high-mem/);
    await expect.poll(() => slack.thread(brief).map(textOf).join()).toContain('The scheduler agrees');
  });

  test('a pod that has been replaced resolves to its workload', async () => {
    const [pod] = await plane.admin.pods('shop');
    await plane.admin.delete(pod);
    await waitFor('the cache to notice', async () => {
      const { responses } = await slack.developer.command(`shop/${pod.metadata.name} --private`);
      return textOf(await waitFor('the answer', () => responses[0])).includes('so this is about its Deployment');
    });
  });

  test("an alert's buttons claim, snooze and re-check it, and the snooze can be listed and lifted", async () => {
    const message = await alert();
    await slack.developer.click(message, 'claim');
    await expect.poll(() => textOf(message)).toContain(`<@${USERS.developer}>`);
    await slack.operator.click(message, 'snooze', '8h');
    await expect.poll(() => textOf(message)).toMatch(/snoozed/i);
    await slack.operator.command('snoozes');
    const list = await slack.waitForMessage(
      (each) => each.visibleTo === USERS.operator && /Snoozed until/.test(textOf(each)),
    );
    expect(textOf(list)).toMatch(/shop\/checkout[\s\S]*Snoozed until <!date/);
    await slack.operator.click(list, 'unsnooze');
    await expect.poll(() => textOf(list)).toContain('No alert');
    await expect.poll(() => textOf(message)).not.toMatch(/snoozed/i);
    const rechecks = async () =>
      /jobs_total\{job="[\w-]*recheck[\w-]*",outcome="done"\} (\d+)/.exec(await bot.metrics())?.[1];
    expect(await rechecks()).toBeUndefined();
    await slack.developer.click(message, 'recheck');
    await expect.poll(rechecks).toBe('1');
    await slack.operator.mention('', message);
    await expect.poll(() => slack.thread(message).map(textOf).join()).toMatch(/pods? Pending for/);
  });

  if (mode !== 'http') return;

  test('an oversized or unsigned request is refused', async () => {
    const post = async (body) => (await fetch(`${bot.url}/slack/events`, { method: 'POST', body })).status;
    expect([await post('text=all'), await post('x'.repeat(1_100_000))]).toEqual([401, 413]);
  });

  test('while the API server is away, a question gets the reason and a list says that it is out of date', async () => {
    await proxy.refuse();
    const reply = async (text) => {
      const { responses } = await slack.developer.command(`${text} --private`);
      return textOf(await waitFor('the answer', () => responses[0]));
    };
    await expect
      .poll(() => reply('all'), { interval: 3000 })
      .toMatch(/`shop\/checkout`[\s\S]*Not checked: .*out of date/);
    expect(await reply('shop/checkout')).toMatch(/^[^\n]*API server[^\n]*\.$/);
  });

  test('while Redis is down, a command gets an error and help still works', async () => {
    await redis.down();
    await slack.operator.command('shop/checkout');
    await slack.waitForMessage((message) => message.visibleTo === USERS.operator && /Redis/.test(message.text));
    await slack.operator.command('help');
    await slack.waitForMessage('*Usage*');
  });
});

test.each([
  ['SLACK_BOT_TOKEN', 'xoxb-not-the-one'],
  ['SLACK_APP_TOKEN', 'xapp-not-the-one'],
])('a wrong %s ends the bot with a sentence that names it', async (variable, token) => {
  const slack = await startSlack();
  const bot = await launchBot({ slack, kubeconfig: plane.kubeconfig, env: { [variable]: token } });
  expect(await bot.exited).toBe(1);
  await slack.stop();
  expect(bot.logs()).toContain(`Slack refused ${variable} (invalid_auth)`);
  expect(bot.logs()).not.toMatch(new RegExp(`${token}|\\n\\s+at `));
});
