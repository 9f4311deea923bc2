import { describe, expect, test } from 'vitest';
import { ClusterDownNotice } from '../../../src/bot/alerts/cluster-down-notice.js';
import {
  changeThread,
  findThread,
  recheckThread,
  snoozeReport,
  snoozeThread,
  threadAt,
} from '../../../src/bot/alerts/threads.js';
import { SlackFailure } from '../../../src/slack/failure.js';
import { job, node, object, pod, withPods } from '../../support/objects.js';
import { CHANNEL, HOUR, MINUTE, SECOND, service, timeline } from './timeline.js';

const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));
const namespace = (options) => object('v1', 'Namespace', 'shop', options);
const api = (options = {}) => service('shop/api', [null], options);
const own = (id, pods = [null]) => service(id, pods, { nodeSelector: { [id.replace('/', '-')]: 'yes' } });

async function alerted(alerts, objects, more = {}) {
  const world = timeline({ pendingFor: '10s', ...alerts }, more);
  world.set(objects);
  await world.pass(15 * SECOND);
  return world;
}

const threadOf = async (world) => (await threadAt(world.services, CHANNEL, world.top()[0].ts)).id;

const snoozes = async (world) => world.text(await snoozeReport(world.services, {}, CHANNEL));

describe('routing', () => {
  const routes = [
    { clusters: ['other'], channel: 'C0OTHER' },
    { labels: { team: 'pay' }, channel: 'C0PAY', owner: 'S0PAY' },
    { namespaceLabels: { tier: 'gold' }, channel: 'C0GOLD' },
  ];
  const to = (channel) => ({ annotations: { 'why-pending/channel': channel, 'why-pending/owner': 'U0NAMED' } });

  test.each([
    [CHANNEL, 'Cluster', [api()]],
    ['C0PAY', '<!subteam^S0PAY>', [api({ labels: { team: 'pay' } })]],
    ['C0PAY', '<!subteam^S0PAY>', [api({ podLabels: { team: 'pay' } })]],
    ['C0GOLD', 'Cluster', [api(), namespace({ labels: { tier: 'gold' } })]],
    ['C0SPACE', '<@U0NAMED>', [api({ labels: { team: 'pay' } }), namespace(to('C0SPACE'))]],
    ['C0OWN', '<@U0NAMED>', [api(to('C0OWN')), namespace(to('C0SPACE'))]],
    [CHANNEL, '`why-pending/channel` was passed over', [api(to('#payments'))]],
    [CHANNEL, '`why-pending/owner` was passed over', [api({ annotations: { 'why-pending/owner': '<!channel>' } })]],
  ])('sends to %s, showing %s', async (channel, words, objects) => {
    const world = await alerted({ routes }, objects);
    expect([...new Set(world.messages.map((message) => message.channel))]).toEqual([channel]);
    expect(world.text(world.top(channel)[0])).toContain(words);
    expect(JSON.stringify(world.messages)).not.toMatch(/!channel|#payments/);
  });

  const optOut = { annotations: { 'why-pending/ignore': 'true' } };
  test.each([
    ['a rule', { ignore: [{ namespaces: ['shop'], names: ['a*'] }] }, [api()]],
    ['a rule on its cause', { ignore: [{ causes: ['node-selector-unmatched'] }] }, [api()]],
    ['its annotation', {}, [api(optOut)]],
    ['its namespace’s annotation', {}, [api(), namespace(optOut)]],
    ['a bare pod’s annotation', {}, [pod('shop/debug', { nodeSelector: { pool: 'none' }, ...optOut })]],
    ['the lack of any channel', { channel: undefined }, [api()]],
  ])('is silenced by %s', async (_, alerts, objects) => {
    expect((await alerted(alerts, objects)).messages).toEqual([]);
  });

  test.each([
    ['not-in-channel', 'Invite the bot'],
    ['archived', 'it is archived'],
    ['shared', 'shared with another organisation'],
  ])('falls back from a channel that is %s, or turns so later', async (trouble, why) => {
    const world = await alerted({}, [api(to('C0OWN'))]);
    world.channels.C0OWN = trouble;
    world.set(api(to('C0OWN')), service('shop/web', [null], { ...to('C0OWN'), nodeSelector: { web: 'yes' } }));
    await world.pass(2 * MINUTE);
    expect(world.top('C0OWN')).toHaveLength(1);
    expect(world.top().map(world.text)).toEqual(matching(`<#C0OWN>.*${why}`, `<#C0OWN>.*${why}`));
  });

  test('shows a channel only the namespaces that it may see', async () => {
    const access = {
      rules: [
        { channels: ['C0OWN', CHANNEL], namespaces: ['data'] },
        { channels: ['C0SHOP'], namespaces: ['shop'] },
      ],
    };
    const world = timeline({ pendingFor: '10s' }, { access });
    world.channels.C0SHOP = 'archived';
    world.set(api(to('C0OWN')), service('shop/web', [null], to('C0SHOP')), service('data/etl', [null], to('C0SHOP')));
    await world.pass(15 * SECOND);
    expect(world.top().map(world.text).sort()).toEqual(
      matching(/data\/etl[\s\S]*access.rules/, /cannot be shown here[\s\S]*archived/),
    );
    expect(JSON.stringify(world.messages)).not.toContain('shop');
  });

  test('keeps trying while no channel takes the alert', async () => {
    const world = timeline({ pendingFor: '10s' });
    world.channels[CHANNEL] = 'not-in-channel';
    world.set(api());
    await world.pass(MINUTE);
    expect(world.errors[0].msg).toContain('invite the bot');
    delete world.channels[CHANNEL];
    await world.pass(20 * SECOND);
    expect(world.top().map(world.text)).toEqual([expect.not.stringContaining('meant for')]);
  });
});

test('an alert whose blocks Slack refuses still arrives, as text', async () => {
  const world = timeline({ pendingFor: '10s' });
  const { post } = world.services.slack;
  world.services.slack.post = (channel, content, options) =>
    content.blocks.length > 1
      ? Promise.reject(new SlackFailure('rejected', 'invalid_blocks'))
      : post(channel, content, options);
  world.set(api());
  await world.pass(15 * SECOND);
  expect(world.top().map(world.text)).toEqual(matching(/^shop\/api: 1 pod Pending.*No node has/));
});

describe('the digest', () => {
  test('takes what exceeds the rate, worst first, and loses none', async () => {
    const batch = withPods(job('shop/batch', { nodeSelector: { batch: 'yes' }, spec: { parallelism: 3 } }), [
      null,
      null,
      null,
    ]);
    const crowd = [...Array(60).keys()].map((index) => own(`shop/app-${index}`, ['n1', null]));
    const world = await alerted({ digest: { after: 1 } }, [
      batch,
      crowd,
      own('shop/down'),
      own('shop/worst', [null, null]),
    ]);
    expect(world.top().map(({ text }) => text)).toEqual(matching(/^shop\/worst/, /^62 workloads stuck: 64 pods/));
    const names = world.text(world.top()[1]).match(/`shop\/[\w-]+`/g);
    expect([names[0], names.at(-1), new Set(names).size]).toEqual(['`shop/down`', '`shop/batch`', 62]);
    const thread = await findThread(world.services, { kind: 'Pod', namespace: 'shop', name: 'app-59-r1-1' });
    expect(thread.message.ts).toBe(world.top()[1].ts);
  });

  test('lasts while the storm does, says that it grew, and then gives way to threads', async () => {
    const world = timeline({ pendingFor: '10s', digest: { after: 2, within: '2m' } });
    const stuck = [];
    for (const pause of [...Array(10).fill(30 * SECOND), 5 * MINUTE, MINUTE]) {
      stuck.push(own(`shop/app-${stuck.length}`));
      world.set(stuck);
      await world.pass(pause);
    }
    expect(world.top().map(({ text }) => text)).toEqual(
      matching(/^shop\/app-0/, /^shop\/app-1/, /^9 workloads/, /^shop\/app-11/),
    );
    expect(world.replies(world.top()[2])).toEqual(
      matching(/^More is stuck. [56] workloads/, /^More is stuck. 9 workloads/),
    );
  });
});

test('waves of short incidents share one digest, which is resolved once', async () => {
  const world = timeline({ pendingFor: '10s' });
  for (let wave = 0; wave < 20; wave++) {
    world.set([0, 1, 2, 3, 4].map((index) => pod(`ci/w${wave}-${index}`, { nodeSelector: { pool: 'none' } })));
    await world.pass(20 * SECOND);
    world.set();
    await world.pass(10 * SECOND);
  }
  await world.pass(3 * MINUTE);
  expect(world.top()).toHaveLength(5);
  const replies = world.replies(world.top()[4]);
  expect(replies.filter((text) => !text.startsWith('More is stuck'))).toEqual(matching(/^Resolved.*96 deleted/));
  expect(replies.length).toBeLessThan(7);
});

test('a reply that an outage of Slack held back is dropped once the thread is resolved', async () => {
  const world = await alerted({ remindEvery: '1m' }, [api()]);
  world.channels[CHANNEL] = 'unreachable';
  await world.pass(2 * MINUTE);
  world.set();
  await world.pass(10 * SECOND);
  delete world.channels[CHANNEL];
  await world.pass(10 * SECOND);
  expect(world.replies()).toEqual(matching(/^Resolved/));
});

test.each([
  [
    'red',
    "an operator's brokers",
    [0, 1, 2].map((index) =>
      pod(`data/kafka-${index}`, {
        nodeSelector: { pool: 'none' },
        owner: object('core.strimzi.io/v1beta2', 'StrimziPodSet', 'data/kafka'),
      }),
    ),
  ],
  [
    'large_orange',
    "a workflow's steps",
    [pod('ci/step', { nodeSelector: { pool: 'none' }, owner: object('argoproj.io/v1alpha1', 'Workflow', 'ci/build') })],
  ],
  ['large_orange', 'placeholders', [api({ priority: -10 })]],
])('the alert is %s for %s with no pod running', async (colour, _, objects) => {
  expect((await alerted({}, objects)).text()).toMatch(new RegExp(`^:${colour}_circle:`));
});

describe('people', () => {
  test('stop the reminders by taking a thread', async () => {
    const world = await alerted({}, [api()]);
    await changeThread(world.services, await threadOf(world), { claimedBy: 'U0ONCALL' });
    await world.pass(5 * HOUR);
    expect(world.text()).toContain('<@U0ONCALL> is on it');
    expect(world.replies()).toEqual([]);
  });

  test('snooze a thread through flaps, until the snooze expires', async () => {
    const world = await alerted({ reopenWithin: '1m' }, [api()]);
    await snoozeThread(world.services, await threadOf(world), 'U0ONCALL', HOUR);
    await world.pass(SECOND);
    expect(world.text()).toMatch(/Snoozed by <@U0ONCALL> until <!date.*13:00 UTC>/);
    world.set(service('shop/api', ['n1']));
    await world.pass(20 * MINUTE);
    world.set(api());
    await world.pass(30 * MINUTE);
    expect([world.top().length, world.replies()]).toEqual([1, []]);
    expect(await snoozes(world)).toContain('`shop/api`');
    await world.pass(15 * MINUTE);
    expect(world.replies()).toEqual(matching(/^The snooze has ended/));
    expect(await snoozes(world)).toContain('No alert');
  });

  test('snooze until resolved, or lift it', async () => {
    const world = await alerted({ remindEvery: '1h' }, [api()]);
    const id = await threadOf(world);
    await snoozeThread(world.services, id, 'U0ONCALL', null);
    await world.pass(3 * HOUR);
    expect(world.replies()).toEqual([]);
    await changeThread(world.services, id, { snooze: undefined });
    await world.pass(SECOND);
    await snoozeThread(world.services, id, 'U0ONCALL', null);
    world.set();
    await world.pass(5 * SECOND);
    expect(world.replies()).toEqual(matching(/^Still stuck/, /^Resolved/));
    expect(await snoozes(world)).toContain('No alert');
  });

  test('re-check at once', async () => {
    const world = await alerted({}, [api()]);
    world.set(api(), node('n2', { labels: { pool: 'none' }, taints: ['repair=yes:NoSchedule'] }));
    await recheckThread(world.services, await threadOf(world));
    await world.pass(2 * SECOND);
    expect(world.top()[0].text).toContain('repair');
  });

  test('get a new first message if they delete it while it matters', async () => {
    const world = await alerted({}, [api()]);
    world.top()[0].deleted = true;
    await world.pass(2 * MINUTE);
    expect(world.top()).toHaveLength(1);
    world.top()[0].deleted = true;
    world.set();
    await world.pass(2 * MINUTE);
    expect(world.top()).toEqual([]);
  });
});

test('a death before any one write, from opening to recovery, loses and repeats no message', async () => {
  for (let fatal = 1, writes = 1; fatal <= writes; fatal++) {
    const world = timeline({ pendingFor: '10s' });
    const swap = world.storage.swap.bind(world.storage);
    writes = 0;
    world.storage.swap = (shelf, ...rest) =>
      !shelf.startsWith('heartbeats') && ++writes === fatal
        ? Promise.reject(new Error('killed'))
        : swap(shelf, ...rest);
    world.set(api());
    await world.pass(30 * SECOND);
    world.set(service('shop/api', ['n1']));
    await world.pass(20 * SECOND);
    expect(
      world.messages.map(({ text }) => text),
      `write ${fatal}`,
    ).toEqual(matching(/^Resolved/, /^Detail/, /^Resolved/));
    expect(writes).toBeGreaterThan(10);
  }
});

test('a cluster that stays blind is announced once, by whichever replica, and again when it is back', async () => {
  const world = timeline();
  const notices = [0, 1].map(() => new ClusterDownNotice(world.services, 'prod', CHANNEL));
  const watch = async (minutes) => {
    for (let minute = 0; minute < minutes; minute++) {
      await world.pass(MINUTE);
      await Promise.all(notices.map((notice) => notice.check()));
    }
  };
  for (const [stale, minutes] of [
    [true, 1],
    [false, 1],
    [true, 10],
  ]) {
    world.setStale(stale);
    await watch(minutes);
  }
  expect(world.messages.map(({ text, after }) => [text, after / MINUTE])).toEqual([
    [expect.stringMatching(/prod has been unreadable since 12:02/), 4],
  ]);
  world.setStale(false);
  await watch(3);
  expect([world.top()[0].text, ...world.replies()]).toEqual(matching(/watched again/, /watched again/));
});
