import { expect, test, vi } from 'vitest';
import { job, NOW, pod, withPods } from '../../support/objects.js';
import { HOUR, MINUTE, SECOND, service, timeline } from './timeline.js';

// The rules turn on a cause's traits, whichever cause has them.
const cause = vi.hoisted(() => ({ traits: {} }));
vi.mock('../../../src/engine/pipeline/diagnose.js', async (original) => {
  const engine = await original();
  const investigate = async (...query) => {
    const report = await engine.investigate(...query);
    return { ...report, causes: report.causes.slice(0, 1).map((first) => ({ ...first, ...cause.traits })) };
  };
  return { ...engine, investigate };
});

const degraded = (options = {}) => service('shop/api', ['n1', null], options);
const minutesToAlert = (world) => world.top().map(({ after }) => Math.round(after / MINUTE))[0];

test.each([
  ...['scale-up', 'preemption', 'provisioning', 'drain', 'image-pull'].map((waiting) => [
    waiting,
    { waiting },
    degraded(),
    {},
    20,
  ]),
  ['waiting, with no replica serving', { waiting: 'scale-up' }, service('shop/api', [null]), {}, 5],
  ['a refusal by the autoscaler', { autoscalerRefused: true }, degraded(), {}, 1],
  ['a queue', { waiting: 'queued' }, service('shop/api', [null]), {}, undefined],
  ['a queue, where asked for', { waiting: 'queued' }, degraded(), { alertOnQueued: true }, 5],
  [
    'a placeholder that lacks room',
    { lacksRoom: true },
    service('shop/pause', [null], { priority: -10 }),
    {},
    undefined,
  ],
  ['the same, where asked for', { lacksRoom: true }, degraded({ priority: -10 }), { alertOnPlaceholders: true }, 5],
  ['a placeholder with a fault', {}, degraded({ priority: -10 }), {}, 5],
  ['an ordinary pod that lacks room', { lacksRoom: true }, degraded(), {}, 5],
  ['a route’s own limit', {}, degraded(), { routes: [{ namespaces: ['sh*'], pendingFor: '12m' }] }, 12],
])('the minutes to an alert on %s', async (_, traits, objects, alerts, minutes) => {
  cause.traits = traits;
  const world = timeline(alerts);
  world.set(objects);
  await world.pass(30 * MINUTE);
  expect(minutesToAlert(world)).toBe(minutes);
});

test('a gated pod is quiet, whatever its cause', async () => {
  cause.traits = { waiting: undefined };
  const world = timeline();
  const conditions = [{ type: 'PodScheduled', status: 'False', reason: 'SchedulingGated' }];
  world.set(pod('shop/held', { schedulingGates: [{ name: 'example.test/gate' }], status: { conditions } }));
  await world.pass(2 * HOUR);
  expect(world.top()).toEqual([]);
});

test('a moment between two steps of a scale-up is no alert, but a scale-up that failed is', async () => {
  const world = timeline();
  world.set(degraded());
  for (const [waiting, ms] of [
    ['scale-up', 7 * MINUTE],
    [undefined, 60 * SECOND],
    ['image-pull', 2 * MINUTE],
    [undefined, 5 * MINUTE],
  ]) {
    cause.traits = { waiting };
    await world.pass(ms);
  }
  expect(minutesToAlert(world)).toBe(12);
});

test.each([
  ['shrinks', 30, 20],
  ['stops shrinking', 4, 10],
])('a batch backlog that %s', async (_, steps, minutes) => {
  cause.traits = {};
  const world = timeline();
  const batch = job('shop/import', { nodeSelector: { pool: 'none' }, spec: { parallelism: 40 } });
  for (let minute = 0; minute < 30; minute++) {
    const started = Math.min(minute, steps - 1);
    world.set(withPods(batch, [...Array(started).fill('n1'), ...Array(40 - started).fill(null)]));
    await world.pass(MINUTE);
  }
  expect(minutesToAlert(world)).toBe(minutes);
});

test('workloads on one root object share a thread in each channel, and each new owner is told', async () => {
  cause.traits = { root: { apiVersion: 'v1', kind: 'Node', name: 'n1' } };
  const routes = [
    { namespaces: ['data'], channel: 'C0DATA' },
    { names: ['late'], owner: 'U0LATE' },
  ];
  const world = timeline({ routes });
  const early = ['shop/api', 'shop/web', 'data/etl'].map((id) => service(id, [null]));
  world.set(early);
  await world.pass(10 * MINUTE);
  world.set(early, service('shop/late', [null]));
  await world.pass(6 * MINUTE);
  expect(world.top().map(({ text }) => text)).toEqual([
    expect.stringMatching(/^3 workloads stuck on one cause: 3 pods/),
  ]);
  expect(world.top('C0DATA')).toHaveLength(1);
  expect(world.replies()).toHaveLength(1);
  expect(world.text(world.messages.at(-1))).toContain('<@U0LATE>');

  world.set(service('shop/api', ['n1']), service('shop/late', [null]));
  await world.pass(10 * SECOND);
  expect(world.text()).toMatch(/`shop\/late`: 1 pod Pending[\s\S]*1 recovered, 1 deleted/);
});

test('a wait that passes its deadline alerts then, and tells a thread that is open already', async () => {
  for (const [objects, minutes, replies] of [
    [degraded(), 8, []],
    [service('shop/api', [null]), 5, [expect.stringMatching(/^Waiting has not helped/)]],
  ]) {
    cause.traits = { waiting: 'scale-up', waitUntil: new Date(NOW + 8 * MINUTE).toISOString() };
    const world = timeline();
    world.set(objects);
    await world.pass(8 * MINUTE - 5 * SECOND);
    cause.traits = {};
    await world.pass(20 * SECOND);
    expect([minutesToAlert(world), world.replies()]).toEqual([minutes, replies]);
    expect(world.text()).not.toContain('resolve by itself');
  }
});
