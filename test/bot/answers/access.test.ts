import { expect, test } from 'vitest';
import { threadsOf } from '../../../src/bot/alerts/records.js';
import { deployment, event, HOSTNAME, node, object, pod, waiting, withPods } from '../../support/objects.js';
import { CHANNELS, GROUPS, textOf, USERS } from '../../support/slack/stand-in.js';
import { namespaces, startRig } from './rig.js';

const access = {
  rules: [
    { channels: [CHANNELS.team, CHANNELS.shared], namespaces: ['shop'] },
    { slackGroups: [GROUPS.platform], namespaces: ['*'] },
  ],
};
const config = { access, alerts: { channel: CHANNELS.alerts }, limits: { commandsPerMinute: 200 } };

const on = (name) => ({ nodeSelector: { [HOSTNAME]: name } });
const port = { container: { ports: [{ containerPort: 80, hostPort: 80 }] } };
const repel = (app) => ({
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [
        { topologyKey: HOSTNAME, namespaceSelector: {}, labelSelector: { matchLabels: { app } } },
      ],
    },
  },
});
const mounting = pod('shop/mounting', { on: 'n4', status: waiting('ContainerCreating') });

/** Each stuck pod in `shop` is held up by something in `hush`, where every name has that word in it. */
const ENTANGLED = [
  namespaces('shop', 'hush'),
  ['n1', 'n2', 'n3', 'n4'].map((name) => node(name)),
  withPods(deployment('hush/hush-hog', { requests: { cpu: '3900m' } }), ['n1']),
  withPods(deployment('shop/crowded', { requests: { cpu: '1' }, ...on('n1') }), [null]),
  withPods(deployment('shop/urgent', { requests: { cpu: '1' }, priority: 1000, ...on('n1') }), [null]),
  withPods(deployment('hush/hush-proxy', port), ['n2']),
  withPods(deployment('shop/portly', { ...port, ...on('n2') }), [null]),
  withPods(deployment('hush/hush-loner', repel('repelled')), ['n3']),
  withPods(deployment('shop/repelled', on('n3')), [null]),
  withPods(
    deployment('hush/hush-scheduler', {
      image: 'example.test/kube-scheduler:1',
      container: { command: ['kube-scheduler', '--scheduler-name=batch'] },
      ...on('gone'),
    }),
    [null],
  ),
  pod('shop/orphan', { schedulerName: 'batch', status: { conditions: [] } }),
  mounting,
  event(mounting, 'FailedMount', 'The volume is held by hush/hush-hog-r1-0 and by hush-proxy-r1-0'),
  object('v1', 'PersistentVolume', 'disk', {
    spec: {
      capacity: { storage: '1Gi' },
      accessModes: ['ReadWriteOnce'],
      storageClassName: '',
      claimRef: { namespace: 'hush', name: 'hush-data', uid: 'u' },
    },
    status: { phase: 'Released' },
  }),
  object('v1', 'PersistentVolumeClaim', 'shop/data', {
    spec: { accessModes: ['ReadWriteOnce'], storageClassName: '', resources: { requests: { storage: '1Gi' } } },
    status: { phase: 'Pending' },
  }),
  pod('shop/claimant', { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] }),
  pod('hush/crowded-hush'),
];

test.each(['crowded', 'urgent', 'portly', 'repelled', 'orphan', 'mounting', 'claimant'])(
  'a restricted channel learns nothing of what holds up shop/%s',
  async (name) => {
    const { ask, after, slack } = await startRig({ clusters: { default: ENTANGLED }, config });
    expect(JSON.stringify(await ask(`shop/${name}`, CHANNELS.alerts))).toContain('hush');
    // The operator may see everything, but a post follows the channel.
    const messages = await ask(`shop/${name}`, CHANNELS.team, slack.operator);
    expect(textOf(messages[0])).toContain(`shop/${name}`);
    if (name !== 'mounting') await after(() => slack.developer.click(messages[0], 'all_nodes'));
    expect(JSON.stringify([messages, slack.developer.modal])).not.toContain('hush');
  },
);

test('nor do lists, pickers, near matches or status tell of it', async () => {
  const { ask, reply } = await startRig({ clusters: { default: ENTANGLED }, config });
  for (const text of ['all', 'shop', 'crowd', 'hus', 'hsuh', 'hog', 'shop/crowded-hus', 'deploy/hus']) {
    expect(JSON.stringify(await ask(text, CHANNELS.team)), text).not.toContain('hush');
  }
  expect(await reply('status', CHANNELS.team)).toBe(
    'Cluster `default`: in view, with 4 nodes. You can see `shop` here.',
  );
});

test('what is hidden and what does not exist get the same answer', async () => {
  const { ask } = await startRig({ clusters: { default: ENTANGLED }, config });
  for (const form of ['NAME', 'NAME/NAME-hog', '-n NAME', 'NAME-hog', 'NAME-hog-7d9f8-x2k4q']) {
    const said = async (name) =>
      textOf((await ask(form.replaceAll('NAME', name), CHANNELS.team))[0]).replaceAll(name, 'NAME');
    expect(await said('hush')).toBe(await said('void'));
  }
});

test("a private answer adds the person's own namespaces", async () => {
  const { ask, slack } = await startRig({ clusters: { default: ENTANGLED }, config });
  const said = async (...asked) => textOf((await ask(...asked))[0]);
  expect(await said('hush/hush-hog', CHANNELS.team, slack.operator)).toContain('is not open to this channel');
  expect(await said('hush/hush-hog --private', CHANNELS.team, slack.operator)).toContain('is not stuck');
  expect(await said('hush/hush-hog --private', CHANNELS.team)).toContain('is not open to you');
  expect(await said('all', CHANNELS.private)).toContain('No namespace of this cluster is open to this channel');
  expect(slack.messages(CHANNELS.team)).toEqual([]);
});

test('an alert routed to a channel without rules opens its namespace in its own thread only', async () => {
  const { ask, after, slack, services } = await startRig({ clusters: { default: ENTANGLED }, config });
  const alert = slack.workspace.post(CHANNELS.private, { text: 'An alert' });
  await threadsOf(services, 'default').put('default/1', {
    ...{ id: 'default/1', channel: alert.channel, message: alert, title: '`shop/crowded`', namespaces: ['shop'] },
    ...{
      target: { kind: 'Deployment', namespace: 'shop', name: 'crowded' },
      snooze: { by: USERS.operator, until: null },
    },
    ...{ digest: false, resolved: false, createdAt: 0, joinedAt: 0, revision: 0, outbox: [] },
  });
  const [reply] = await after(() => slack.developer.mention('', alert));
  expect(textOf(reply)).toContain('`shop/crowded`: 1 pod Pending');
  expect(JSON.stringify(reply)).not.toContain('hush');
  expect(textOf((await ask('shop/crowded', CHANNELS.private))[0])).toContain('is not open to this channel');
  const snoozes = async (channel) =>
    textOf((await after(() => slack.developer.command('snoozes', channel), { job: false }))[0]);
  expect(await snoozes(CHANNELS.team)).toContain('`shop/crowded`\nSnoozed until resolved');
  expect(await snoozes(CHANNELS.unjoined)).toContain('No alert');
});

test('a shared channel is refused unless the config allows it', async () => {
  const { ask, reply } = await startRig();
  const [refusal, ...rest] = await ask('shop/checkout', CHANNELS.shared);
  expect([refusal.visibleTo, rest]).toEqual([USERS.developer, []]);
  expect(textOf(refusal)).toContain('shared with another organisation');
  expect(await reply('status', CHANNELS.shared)).toContain('shared with another organisation');
});

test('in an allowed shared channel, outsiders can read but neither click nor ask', async () => {
  const { ask, after, slack } = await startRig({ config: { access: { sharedChannels: [CHANNELS.shared] } } });
  const [brief] = await ask('shop/checkout', CHANNELS.shared);
  expect(slack.messages(CHANNELS.shared)).toEqual([brief]);
  await after(() => slack.outsider.click(brief, 'all_nodes'), { job: false });
  await after(() => slack.outsider.mention('all', brief), { job: false });
  expect(slack.outsider.ephemerals.map(textOf)).toEqual(
    Array(2).fill('People from outside this organisation cannot use this bot.'),
  );
});

test('when Slack does not say whether a channel is shared, nothing is posted in it', async () => {
  const { ask, slack } = await startRig();
  slack.faults.fail('conversations.info', { status: 503 });
  expect((await ask('shop/checkout')).map(({ visibleTo }) => visibleTo)).toEqual([USERS.developer]);
});
