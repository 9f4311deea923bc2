import { expect, test } from 'vitest';
import { deployment, object, pod, waiting, withPods } from '../../support/objects.js';
import { CHANNELS, controlsOf, FIRST_APP, textOf, USERS } from '../../support/slack/stand-in.js';
import { namespaces, SHOP, startRig } from './rig.js';

const HEADLINE = '`shop/checkout`: 3 pods Pending';
const crashing = { on: 'n1', status: waiting('CrashLoopBackOff', 'back-off', { phase: 'Running' }) };
const otherAppsAlert = ({ workspace }, channel = CHANNELS.alerts) =>
  workspace.post(channel, { text: 'Pod shop/checkout-r1-0 is not ready.' }, { user: USERS.operator });

test('answers claim only what was seen, and point onwards', async () => {
  const more = [
    namespaces('crashy'),
    withPods(deployment('crashy/worker', { replicas: 2 }), [crashing, crashing]),
    withPods(deployment('shop/storefront'), ['n1']),
    deployment('shop/off', { replicas: 0 }),
    object('v1', 'PersistentVolumeClaim', 'billing/data', { spec: {}, status: { phase: 'Pending' } }),
    pod('billing/saver', { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] }),
  ];
  const { ask } = await startRig({ clusters: { default: [SHOP, more] } });
  const cases = [
    ['storefront-api-proxy', 'There is no pod, workload or namespace `storefront-api-proxy`.'],
    ['crashy', 'No pod is Pending in `crashy`. Crashing or not ready: 2 pods of 1 workload.'],
    ['crashy/worker', '`crashy/worker`: 2 pods not ready'],
    ['shop/off', '`shop/off`: no pod is wanted now'],
    ['checkout shop', HEADLINE],
    ['checkout-r1-0 Pending', HEADLINE],
    ['what is wrong in billing?', 'Stuck in `billing`'],
    ['kubectl describe pvc data -n billing', 'This pod mounts the claim `data`.'],
    ['hlep', '`/why-pending help`'],
    ['list', '`/why-pending all`'],
    ['shop/nope', '`/why-pending -n shop` lists what is stuck there.'],
    ['good morning everyone', 'That names no pod or workload'],
  ];
  for (const [text, expected] of cases) expect(textOf((await ask(`${text} --private`))[0]), text).toContain(expected);
});

test('an incomplete cache proves no absence', async () => {
  const { ask, workers } = await startRig();
  const { cluster } = workers.default;
  const { snapshot } = cluster.pin();
  const lacking = new snapshot.constructor(snapshot.tables, snapshot.version, [
    { kind: 'Deployment', problem: 'forbidden' },
  ]);
  cluster.pin = () => ({ snapshot: lacking, release() {} });
  for (const text of ['shop/nope', 'nowhere/nope', 'quiet', '-n nowhere', 'good morning everyone']) {
    expect(textOf((await ask(text))[0]), text).toMatch(/^\*?The bot cannot tell whether/);
  }
});

test('what is not in this cluster is looked for in the others', async () => {
  const edge = [namespaces('shop', 'quiet'), withPods(deployment('shop/sessions'), [null])];
  const config = { clusters: [{ name: 'prod' }, { name: 'away' }, { name: 'edge' }] };
  const { slack, after } = await startRig({ clusters: { prod: SHOP, edge }, config });
  const said = async (text) =>
    textOf((await after(() => slack.developer.command(`${text} --private`), { job: false }))[0]);
  expect(await said('shop/sessions')).toMatch(
    /`shop\/sessions`: 1 pod Pending[\s\S]*Cluster `edge`[\s\S]*in cluster `prod` first/,
  );
  expect(await said('shop/nope')).toContain(
    'There is no pod or workload `nope` in `shop` in cluster `prod`. The bot looked in cluster `edge` too, and found nothing. The bot could not look through cluster `away`.',
  );
  expect(await said('quiet')).toMatch(/Nothing is stuck in `quiet` in cluster `prod`\.[\s\S]*cluster `edge` too/);
  expect(await said('shop/sessions --cluster prod')).toMatch(
    /^There is no pod or workload `sessions` in `shop` in cluster `prod`\.\n/,
  );
  expect(slack.developer.ephemerals).toHaveLength(4);
});

test('a cluster that the reader may not see is neither searched nor named', async () => {
  const access = { rules: [{ channels: [CHANNELS.team], namespaces: ['shop'], clusters: ['prod'] }] };
  const edge = [namespaces('shop'), withPods(deployment('shop/sessions'), [null])];
  const { slack, after } = await startRig({
    clusters: { prod: SHOP, edge },
    config: { access, clusters: [{ name: 'prod' }, { name: 'edge' }] },
  });
  const [reply] = await after(() => slack.developer.command('sessions', CHANNELS.team), { job: false });
  expect(textOf(reply)).toMatch(/^There is no/);
  expect(textOf(reply)).not.toContain('edge');
});

test('talk in a thread is about the thread, and an edit that changes nothing is not answered again', async () => {
  const { ask, after, slack } = await startRig();
  const [brief] = await ask('shop/checkout');
  for (const text of ['any update?', 'thoughts?', 'anyone seen something like this before']) {
    expect(textOf((await after(() => slack.developer.mention(text, brief)))[0]), text).toContain(HEADLINE);
  }
  let said;
  await after(async () => {
    said = await slack.developer.mention('cart', brief);
  });
  expect(await after(() => slack.developer.editMention(said, 'cart'))).toEqual([]);
  expect(textOf((await after(() => slack.developer.editMention(said, 'billing')))[0])).toContain('Stuck in `billing`');
});

test('a private list in a thread is explained in that thread', async () => {
  const { ask, after, slack } = await startRig();
  const [brief] = await ask('shop/checkout');
  const [list] = await after(() => slack.developer.mention('all --private', brief));
  const [answer] = await after(() => slack.developer.click(list, 'pick'));
  expect(answer).toMatchObject({ thread_ts: brief.ts, visibleTo: USERS.developer });
});

test('every workload of a long list can be explained, and a double tap posts once', async () => {
  const many = Array.from({ length: 12 }, (_, index) =>
    withPods(deployment(`shop/w${index}`, { nodeSelector: { pool: 'highmem' } }), [null]),
  );
  const { ask, after, slack, finished } = await startRig({ clusters: { default: [SHOP, many] } });
  const [list] = await ask('all');
  expect(controlsOf(list).flatMap((control) => control.options ?? [control])).toHaveLength(14);
  const [brief] = await after(async () => {
    await Promise.all([1, 2].map(() => slack.developer.click(list, 'Explain another', 'shop/w7')));
  });
  expect(textOf(brief)).toContain('`shop/w7`: 1 pod Pending');
  await ask('quiet');
  expect(finished).toHaveLength(3);
});

test('where a detail cannot be posted, the answer becomes whole, and no failure is reported', async () => {
  const { ask, slack } = await startRig();
  slack.workspace.channels.get(CHANNELS.team).is_non_threadable = true;
  const messages = await ask('shop/checkout', CHANNELS.team);
  expect(messages.map(textOf)).toEqual([expect.stringMatching(/3 pods Pending[\s\S]*\*Why\*/)]);
});

test('a group of people is not told to invite the bot, and a dead token is named', async () => {
  const { ask, slack } = await startRig();
  expect(textOf((await ask('shop/checkout', CHANNELS.group))[0])).not.toContain('/invite');
  slack.deadTokens.set(slack.botToken, 'token_revoked');
  const answer = textOf((await ask('shop/checkout', CHANNELS.unjoined))[0]);
  expect(answer).toContain('Slack refused SLACK_BOT_TOKEN (token_revoked)');
  expect(answer).not.toContain('/invite');
});

test('direct messages get answers that last, with the person’s own access', async () => {
  const access = { rules: [{ slackUsers: [USERS.developer], namespaces: ['shop'] }] };
  const { after, slack, finished } = await startRig({ config: { access } });
  const [brief, detail] = await after(() => slack.developer.directMessage('why is checkout in shop stuck?'));
  expect([textOf(brief).includes(HEADLINE), detail.thread_ts]).toEqual([true, brief.ts]);
  expect(await after(() => slack.developer.click(brief, 'recheck'))).toEqual([]);
  await after(() => slack.developer.directMessage('billing/checkout-ledger'));
  await after(() => slack.developer.directMessage('help'), { job: false });
  slack.developer.reload();
  const sent = slack.messages(slack.developer.directChannel).filter(({ bot_id }) => bot_id);
  expect(sent.map(({ text }) => text)).toEqual(
    [/3 pods Pending/, /not open to you/, /^Usage/].map((text) => expect.stringMatching(text)),
  );
  expect([brief.earlier.length, finished.length]).toEqual([1, 3]);
});

test('the shortcut needs no history scope and no invitation, and a bare mention says what it lacks', async () => {
  const { after, slack } = await startRig({ history: false });
  for (const channel of [CHANNELS.alerts, CHANNELS.unjoined]) {
    const alert = otherAppsAlert(slack, channel);
    const [answer] = await after(() => slack.developer.shortcut(alert));
    expect([textOf(answer).includes(HEADLINE), answer.thread_ts, answer.visibleTo]).toEqual([
      true,
      alert.ts,
      undefined,
    ]);
  }
  await after(() =>
    slack.developer.shortcut(slack.workspace.post(CHANNELS.team, { text: 'Lunch, anyone?' }, { user: USERS.operator })),
  );
  await after(() => slack.developer.mention('', otherAppsAlert(slack)), { job: false });
  expect(slack.developer.ephemerals.map(textOf)).toEqual(
    [/^There is no|^That names no/, /Why is this pending\?/].map((text) => expect.stringMatching(text)),
  );
});

test('an app from the first manifest keeps working', async () => {
  const { ask, after, slack } = await startRig({ app: FIRST_APP, history: false });
  const [brief] = await ask('shop/checkout');
  expect(textOf((await after(() => slack.developer.mention('', brief)))[0])).toContain(HEADLINE);
  expect(textOf((await ask('shop/checkout', CHANNELS.direct))[0])).toContain(HEADLINE);
});

test.each([
  ['history', [namespaces('history'), pod('history/api')], 'Stuck in `history`'],
  ['history api', [namespaces('history'), pod('history/api')], '`history/api`: Pending'],
  ['history', [withPods(deployment('shop/history-server'), [null])], '`shop/history-server`: 1 pod Pending'],
])('%j is a verb, and what it names is offered too', async (text, objects, expected) => {
  const { ask, after, slack } = await startRig({ clusters: { default: [SHOP, objects] } });
  const [report, offer] = await ask(text);
  expect([textOf(report), textOf(offer)]).toEqual(
    [/^Nothing is on record/, /also a name here/].map((part) => expect.stringMatching(part)),
  );
  expect(textOf((await after(() => slack.developer.click(offer, 'pick')))[0])).toContain(expected);
});

test('a custom resource can be named, where it may be seen', async () => {
  const kafka = (id) => object('kafka.example.test/v1', 'Kafka', id);
  const stuck = { nodeSelector: { pool: 'none' } };
  const objects = [
    [kafka('shop/events'), pod('shop/broker-0', { owner: kafka('shop/events'), ...stuck })],
    [kafka('billing/ledger'), pod('billing/broker-1', { owner: kafka('billing/ledger'), ...stuck })],
  ];
  const access = { rules: [{ channels: [CHANNELS.team], namespaces: ['shop'] }] };
  const { ask } = await startRig({
    clusters: { default: [SHOP, objects] },
    config: { access, alerts: { channel: CHANNELS.alerts } },
  });
  const said = async (text, channel?) => textOf((await ask(`${text} --private`, channel))[0]);
  for (const text of [
    'ledger',
    'billing/ledger',
    'kafka/ledger',
    'kafkas.kafka.example.test/ledger',
    'billing/kafka/ledger',
    'kafka/ledger -n billing',
    'kubectl get kafka ledger -n billing',
  ]) {
    expect(await said(text), text).toContain('This belongs to the Kafka `billing/ledger`.');
  }
  expect(await said('shop/rollout/events')).toContain('There is no rollout `events` in `shop`.');
  expect(await said('shop/checkout -n billing')).toContain('That names two namespaces, `shop` and `billing`.');
  expect(await said('ledger', CHANNELS.team)).not.toContain('billing');
});
