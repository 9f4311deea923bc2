import { expect, test } from 'vitest';
import { Episode } from '../../../src/bot/core/episode.js';
import { MOST_KEPT, noteEpisode } from '../../../src/bot/history/record.js';
import { deployment, NOW } from '../../support/objects.js';
import { CHANNELS, textOf, USERS } from '../../support/slack/stand-in.js';
import { startRig } from '../answers/rig.js';
import { ANN, botWorld } from '../world.js';

const [SECOND, MINUTE] = [1000, 60_000];
const HOUR = 3_600_000;

function episode(id, hoursAgo, hours, more = {}) {
  const [namespace, name] = id.split('/');
  const since = NOW - hoursAgo * HOUR;
  const ended = { how: 'recovered', at: since + hours * HOUR };
  const cause = { code: 'cluster-full', summary: `No node had room for \`${name}\`.` };
  return {
    key: `Deployment/${id}`,
    target: { kind: 'Deployment', namespace, name },
    since,
    seenAt: ended.at,
    ended,
    cause,
    most: 2,
    pods: [],
    ...more,
  };
}

async function rigWith(episodes, options?) {
  const rig = await startRig(options);
  for (const one of episodes) await noteEpisode(rig.workers.default, one);
  return rig;
}

const EPISODES = [
  episode('shop/cart', 9, 1, { fix: { by: USERS.operator, title: 'Lower the request' } }),
  episode('billing/mailer', 8, 3, {
    cause: { code: 'image-not-found', summary: 'No such image.' },
    ended: { how: 'deleted', at: NOW - 5 * HOUR },
  }),
  episode('shop/cart', 30, 4),
  episode('shop/ancient', 24 * 20, 1),
];

test('history says what was stuck, for how long, why, what cured it, and what cost the most', async () => {
  const { reply } = await rigWith(EPISODES);
  const week = await reply('history');
  expect(week).toContain('Stuck in the last 7 days: 2 workloads, 3 times.');
  expect(week).toContain('• `cluster-full`: 5 hours, 2 times\n• `image-not-found`: 3 hours, 1 time');
  expect(week).toContain('• `shop`: 5 hours, 2 times\n• `billing`: 3 hours, 1 time');
  expect(week).toMatch(
    /`shop\/cart`\*: 2 pods stuck for (1 hour|60 minutes), from <!date\^.*\nNo node had room for `cart`\.\nIt recovered after <@U0OPERATOR0> applied “Lower the request”\./,
  );
  expect(week).toContain('It was deleted.');
  expect(await reply('history shop 12h')).toContain('Stuck in `shop` in the last 12 hours: 1 workload, 1 time.');
  expect(await reply('history 30d')).toContain('3 workloads, 4 times');
  expect(await reply('history 90d')).toContain('History is kept for 30 days');
});

test('it follows the access rules, and so does the answer for a pod that is gone', async () => {
  const access = { rules: [{ channels: [CHANNELS.team], namespaces: ['shop'] }] };
  const { reply, ask } = await rigWith(EPISODES, { config: { access, alerts: { channel: CHANNELS.alerts } } });
  expect(await reply('history', CHANNELS.team)).not.toMatch(/billing|mailer|image|Lower/);
  expect(await reply('history billing', CHANNELS.team)).toMatch(/^Nothing is on record/);
  for (const name of ['mailer-7d9f8b-x2k4q', 'mailer']) {
    expect(textOf((await ask(name, CHANNELS.team))[0]), name).toMatch(/^There is no/);
    expect(textOf((await ask(name))[0])).toMatch(
      /is gone[\s\S]*stuck for 3 hours[\s\S]*No such image\.\nIt was deleted/,
    );
  }
});

test('a replaced pod gets its workload’s present state, and its past', async () => {
  const { ask } = await rigWith([EPISODES[0]]);
  expect(textOf((await ask('cart-7d9f8b-x2k4q'))[0])).toMatch(
    /is not stuck[\s\S]*until 8 hours ago: No node had room for `cart`/,
  );
});

test('the record is bounded', async () => {
  const flood = Array.from({ length: MOST_KEPT + 1 }, (_, index) => episode(`shop/w${index}`, 2, 1));
  const { reply, services } = await rigWith(flood);
  const spec = { name: 'history', version: 1, schema: Episode, ttlMs: 1 };
  expect((await services.records.of(spec, 'default').list()).length).toBeLessThan(MOST_KEPT);
  expect(await reply('history')).toMatch(/1,000 times[\s\S]*Older ones were left out/);
});

test('an alert that is fixed with a click is one episode, with its cure', async () => {
  const world = botWorld({ startMs: 5 * SECOND });
  world.put(deployment('shop/api', { replicas: 2, nodeSelector: { pool: 'highmem' } }));
  await world.pass(MINUTE);
  const history = async () => textOf((await world.ask(ANN, 'history'))[0]);
  expect(await history()).toMatch(/1 workload, 1 time[\s\S]*2 pods stuck[\s\S]*pool=highmem[\s\S]*still stuck/);
  await world.click(ANN, world.messages[0], 'apply_fix');
  await world.pass(MINUTE);
  expect(await history()).toMatch(
    new RegExp(`1 workload, 1 time[^]*pool=highmem[^]*recovered after <@${ANN}> applied`),
  );
  world.workloads.clear();
  await world.pass(MINUTE);
  expect(textOf((await world.ask(ANN, 'shop/api-r1-0'))[0])).toMatch(/`api-r1-0` is gone[\s\S]*pool=highmem/);
});
