import { expect, test } from 'vitest';
import { deployment, pod, statefulSet, withPods } from '../../support/objects.js';
import { CHANNELS, controlsOf, textOf, USERS } from '../../support/slack/stand-in.js';
import { namespaces, SHOP, startRig } from './rig.js';

const HEADLINE = '*`shop/checkout`: 3 pods Pending for 14 minutes*';
const labels = (message) => controlsOf(message).map(({ label }) => label);

test('the answer is a short message in the channel, with the detail in its thread', async () => {
  const { ask } = await startRig();
  const [brief, detail, ...rest] = await ask('shop/checkout-r1-0');
  expect(textOf(brief)).toContain(HEADLINE);
  expect(textOf(brief)).toMatch(/Fix, passed simulation[\s\S]*\+\s+pool: high-mem/);
  expect(textOf(brief)).toContain('12:00 UTC> · `node-selector-unmatched`');
  expect(brief.text).toMatch(/^shop\/checkout: 3 pods Pending for 14 minutes\. .*pool=highmem/);
  expect(labels(brief)).toEqual(['Re-check', 'All nodes']);
  expect([brief.visibleTo, brief.thread_ts, detail.thread_ts, rest]).toEqual([undefined, undefined, brief.ts, []]);
  expect(textOf(detail)).toMatch(/\*Why\*[\s\S]*\*Nodes\*\n• 2 nodes: [\s\S]*kubectl/);
});

test('where the bot is not in the channel, the answer comes whole, with how to invite it', async () => {
  const { ask } = await startRig();
  for (const [channel, visibleTo] of [[CHANNELS.unjoined], [CHANNELS.hidden, USERS.developer]]) {
    const [whole, ...rest] = await ask('shop/checkout', channel);
    expect(textOf(whole)).toMatch(/3 pods Pending[\s\S]*\*Why\*[\s\S]*\/invite @why-pending/);
    expect([whole.visibleTo, rest]).toEqual([visibleTo, []]);
  }
});

test('--private answers only the asker, and so does its Re-check', async () => {
  const { ask, after, slack, clock } = await startRig();
  const [whole] = await ask('shop/checkout --private');
  clock.time += 5000;
  await after(() => slack.developer.click(whole, 'recheck'));
  expect(slack.messages()).toEqual([]);
  expect(slack.developer.ephemerals.map(({ earlier }) => earlier.length)).toEqual([1]);
});

test('names resolve to what was meant', async () => {
  const more = [
    namespaces('jobs'),
    pod('jobs/nightly'),
    pod('shop/db-10'),
    withPods(statefulSet('shop/db'), [null]),
    withPods(deployment('shop/cart-v2'), ['n1']),
  ];
  const { ask } = await startRig({ clusters: { default: [SHOP, more] } });
  const cases = [
    ['checkout', HEADLINE],
    ['deploy/checkout', HEADLINE],
    ['shop/chec', 'This is the only match for `chec`.'],
    ['shop/checkout-7d9f8b-x2k4q', 'There is no pod `checkout-7d9f8b-x2k4q` now, so this is about its Deployment.'],
    ['cart-v2-7d9f8b-x2k4q', '`shop/cart-v2`*\nThe Deployment is not stuck'],
    ['db-7', '`shop/db`: 1 pod Pending'],
    ['db-1', 'so this is about its StatefulSet'],
    ['jobs/nightly', '`jobs/nightly`: Pending'],
    ['quiet/idle', 'it is running on `n2` and ready'],
    ['shop/chekcout', 'There is no pod or workload `chekcout` in `shop`. The nearest:\n`shop/checkout`'],
    ['shpo/checkout', 'There is no namespace `shpo`. Similar namespace: `shop`.'],
    ['billing/cart', '`shop/cart`\nDeployment, nothing Pending'],
    ['-n nowhere', 'There is no namespace `nowhere`.'],
  ];
  for (const [text, expected] of cases) expect(textOf((await ask(`${text} --private`))[0]), text).toContain(expected);
});

test('several matches give a private picker, and the pick is answered in the channel', async () => {
  const { ask, after, slack } = await startRig();
  const [picker] = await ask('check');
  expect(picker.visibleTo).toBe(USERS.developer);
  expect(textOf(picker)).toMatch(/has 2 matches[\s\S]*`shop\/checkout`[\s\S]*`billing\/checkout-ledger`/);
  const [brief] = await after(() => slack.developer.click(picker, 'pick'));
  expect(slack.messages()).toEqual([brief]);
  expect(textOf(brief)).toContain(HEADLINE);
});

test('a namespace, or all, lists what is stuck by cause', async () => {
  const twin = withPods(deployment('shop/search', { nodeSelector: { pool: 'highmem' } }), [null]);
  const { ask } = await startRig({ clusters: { default: [SHOP, twin] } });
  const [all] = await ask('all');
  expect(textOf(all)).toContain('Stuck in the cluster: 5 pods of 3 workloads.');
  expect(textOf(all)).toContain(
    '*Node selector unmatched*\n`shop/checkout` and `shop/search`: 4 pods stuck for up to 14 minutes',
  );
  expect(textOf((await ask('billing'))[0])).toContain('Stuck in `billing`: 1 pod of 1 workload.');
  expect(textOf((await ask('quiet'))[0])).toContain('Nothing is stuck in `quiet`.');
});

test('a mention does the same in a thread, once, and alone means what the thread is about', async () => {
  const { ask, after, slack, finished } = await startRig();
  const [brief] = await ask('shop/checkout');
  const [reply] = await after(() => slack.developer.mention('billing/checkout-ledger', brief, { deliveries: 2 }));
  expect(reply.thread_ts).toBe(brief.ts);
  expect(textOf(reply)).toMatch(/`billing\/checkout-ledger`[\s\S]*\*Why\*/);
  await slack.developer.mention('', brief);
  await slack.waitForMessage((message) => message.thread_ts === brief.ts && textOf(message).includes(HEADLINE));
  expect(finished.length).toBeGreaterThan(1);
  expect(slack.thread(brief).filter((message) => message.bot_id && message.text.includes('ledger'))).toHaveLength(1);
});

test('Re-check edits the answer and its detail in place', async () => {
  const { ask, after, slack, clock } = await startRig();
  const [brief, detail] = await ask('shop/checkout');
  clock.time += 5000;
  expect(await after(() => slack.operator.click(brief, 'recheck'))).toEqual([]);
  expect(textOf(brief)).toContain('Re-checked by operator.');
  expect(detail.earlier).toHaveLength(1);
});

test('All nodes opens a modal with every verdict', async () => {
  const { ask, after, slack } = await startRig();
  const [brief] = await ask('shop/checkout');
  await after(() => slack.operator.click(brief, 'all_nodes'));
  expect(textOf(slack.operator.modal)).toMatch(/\*2 nodes:\* `n1` and `n2`\n• .*pool=highmem.* \(NodeAffinity\)/);
});

test("--cluster, or else the channel's default, picks the cluster", async () => {
  const { ask, reply } = await startRig({
    clusters: { prod: SHOP, dev: [namespaces('shop'), pod('shop/lonely')] },
    config: { clusters: [{ name: 'prod' }, { name: 'dev', context: 'kind-dev', channels: [CHANNELS.team] }] },
  });
  const cluster = async (...asked) => /Cluster `(\w+)`/.exec(textOf((await ask(...asked))[0]))[1];
  expect(await cluster('shop')).toBe('prod');
  expect(await cluster('shop', CHANNELS.team)).toBe('dev');
  expect(await cluster('shop/checkout --cluster PROD', CHANNELS.team)).toBe('prod');
  expect(await cluster('kubectl get pods -n shop --context kind-dev')).toBe('dev');
  expect(await reply('shop --cluster moon')).toBe('There is no cluster `moon`; the bot knows `prod`, `dev`.');
});

test('help, status and bad input are answered privately by the gateway', async () => {
  const { reply } = await startRig({ config: { limits: { commandsPerMinute: 3 } } });
  expect(await reply('help')).toContain('--private');
  expect(await reply('')).toMatch(/^Name a pod or a workload\.\n\*Usage\*/);
  expect(await reply('%%%')).toMatch(/^`%%%` is not a Kubernetes name\.\n\*Usage\*/);
  expect(await reply('x'.repeat(1001))).toContain('That is 1001 characters, and a command may have 1000');
  expect(await reply('status')).toBe('Cluster `default`: in view, with 2 nodes and 4 Pending pods.');
  expect(await reply('snoozes')).toContain('No alert');
  expect(await reply('audit')).toMatch(/^No /);
  expect(await reply('shop/checkout')).toMatch(
    /^That is more than 3 requests in a minute; try again in \d+ seconds\.$/,
  );
});
