import { afterAll, beforeAll, expect, it } from 'vitest';
import { launchBot } from '../support/bot.js';
import { startControlPlane } from '../support/control-plane.js';
import { startProxy } from '../support/proxy.js';
import { grantGroup, impersonationRules, kubeconfigWith, OPERATOR_RULES, READ_RULES } from '../support/rbac.js';
import { startRedis } from '../support/redis.js';
import { CHANNELS, startSlack, USERS } from '../support/slack/stand-in.js';

const GROUP = 'why-pending:platform';
const operator = (group, more = {}) => ({ slackUsers: [USERS.operator], kubernetesGroups: [group], ...more });
const sound = { alerts: { channel: CHANNELS.alerts }, remediation: { operators: [operator(GROUP)] } };

let plane;
let redis;
let slack;

beforeAll(async () => {
  [plane, redis, slack] = await Promise.all([
    startControlPlane({ scheduler: false, controllers: false }),
    startRedis({ password: 'not-to-be-printed' }),
    startSlack(),
  ]);
  await grantGroup(plane, GROUP, OPERATOR_RULES);
});

afterAll(() => Promise.all([plane?.stop(), redis?.stop(), slack?.stop()]));

async function doctor(options) {
  const run = await launchBot({ slack, redisUrl: redis.url, config: sound, ...options }, 'doctor');
  return { code: await run.exited, output: run.logs() };
}

it('finds nothing wrong with the rights that the bot is meant to have', async () => {
  const kubeconfig = await kubeconfigWith(plane, 'sound', [...READ_RULES, ...impersonationRules(GROUP)]);
  const { code, output } = await doctor({ kubeconfig });
  expect(output).toContain(`${GROUP} may patch Deployments in every namespace.`);
  expect(output).toContain('Found no failures and no warnings.');
  expect(code).toBe(0);
});

it('gives advice for missing rights, unmapped operators and an evicting Redis', async () => {
  const without = (resource) => READ_RULES.filter(({ resources }) => !resources.includes(resource));
  const rules = [
    ...without('nodes').filter((rule) => without('leases').includes(rule)),
    { apiGroups: [''], resources: ['pods', 'nodes'], verbs: ['get', 'list'] },
    ...impersonationRules('why-pending:unbound'),
  ];
  const operators = [operator(GROUP), operator('why-pending:unbound', { namespaces: ['shop'] })];
  await redis.command('CONFIG', 'SET', 'maxmemory-policy', 'allkeys-lru');
  const { code, output } = await doctor({
    kubeconfig: await kubeconfigWith(plane, 'short', rules),
    config: { ...sound, remediation: { operators } },
  });
  expect(output).toMatch(/FAIL .*may not watch pods, nodes.*\n.*resources: \[pods, nodes\], verbs: \[watch\]/);
  expect(output).toMatch(/warn .*leases.*\n.*"coordination.k8s.io"/);
  expect(output).toMatch(/FAIL {2}The bot cannot act as why-pending:platform.*\n.*impersonate/);
  expect(output).toMatch(/FAIL {2}why-pending:unbound may not patch Deployments in shop\.\n.*Bind/);
  expect(output).toMatch(/FAIL .*allkeys-lru.*\n.*noeviction/);
  expect(output).toContain('Found 4 failures and 1 warning.');
  expect(code).toBe(1);
});

it('reports an unreachable API server and a wrong Redis password, without the password', async () => {
  const proxy = await startProxy(plane.url);
  await proxy.refuse();
  const { code, output } = await doctor({
    kubeconfig: plane.kubeconfigFor({ url: proxy.url }),
    redisUrl: redis.url.replace('not-to', 'never-to'),
  });
  expect(output).toMatch(/FAIL .*refused the connection.*\n.*KUBECONFIG/);
  expect(output).toMatch(/FAIL .*refused the user name or password/);
  expect(output).not.toContain('to-be-printed');
  expect(code).toBe(1);
});

it('names the key and line of a bad config', async () => {
  const { code, output } = await doctor({ config: 'alerts:\n  pendingFor: soon\n' });
  expect(output).toMatch(/FAIL .*line 2.*pendingFor/);
  expect(code).toBe(1);
});

it('fails a Redis user who may not run scripts', async () => {
  await redis.command('ACL', 'SETUSER', 'plain', 'on', 'nopass', '~*', '+@all', '-@scripting');
  const { output } = await doctor({ redisUrl: redis.url.replace('//:', '//plain:') });
  expect(output).toMatch(/FAIL .*refuses scripts/);
});
