import { describe, expect, test } from 'vitest';
import { findStuck } from '../../src/engine/index.js';
import { codesOf, explain, sourcesOf } from '../support/explain.js';
import {
  deployment,
  event,
  minutesAgo,
  NOW,
  node,
  object,
  pod,
  revision,
  statefulSet,
  waiting,
  withPods,
} from '../support/objects.js';
import { API, api, cordoned } from '../support/shapes.js';

/** A pod that waits for a drain which began this long ago. */
function awaitingDrain(minutes) {
  const managedFields = [
    { manager: 'kured', time: minutesAgo(minutes), fieldsV1: { 'f:spec': { 'f:unschedulable': {} } } },
  ];
  const annotations = { 'weave.works/kured-reboot-in-progress': 'now' };
  const [parent, replicaSet, stuck] = api({});
  const host = cordoned('n1', { annotations, metadata: { managedFields } });
  return { objects: [host, parent, replicaSet, stuck], host, parent, stuck };
}

describe('a wait', () => {
  test('says until when', async () => {
    const diagnosis = await explain(API, awaitingDrain(15).objects);
    expect(diagnosis).toMatchObject({
      advice: 'wait',
      causes: [{ waitUntil: new Date(NOW + 45 * 60_000).toISOString() }],
    });
    expect(diagnosis.summary).toContain('Waiting is right, for up to 45 minutes.');
  });

  test('turns to acting once its time has passed', async () => {
    const diagnosis = await explain(API, awaitingDrain(75).objects);
    expect(diagnosis.advice).toBe('act');
    expect(diagnosis.causes[0]).not.toHaveProperty('waitUntil');
    expect(diagnosis.summary).toContain('should have been over 15 minutes ago');
  });

  test.each(['stuck', 'parent'])('ends at a warning on the %s object that nothing explains', async (about) => {
    const scene = awaitingDrain(15);
    const diagnosis = await explain(API, [scene.objects, event(scene[about], 'LicenceExpired', 'no seats left')]);
    expect(diagnosis.advice).toBe('act');
    expect(diagnosis.summary).toMatch(/Waiting may not help, given the warning `LicenceExpired`.*no seats left/);
  });

  test("outlasts a node's warning, which is told all the same", async () => {
    const { objects, host } = awaitingDrain(15);
    const diagnosis = await explain(API, [objects, event(host, 'ImageGCFailed', 'nothing to free')]);
    expect(diagnosis.advice).toBe('wait');
    expect(diagnosis.notes.join()).toMatch(/ImageGCFailed.*nothing to free/);
  });

  test.each([
    ['old', 'LicenceExpired', 'no seats left', { minutes: 40 }],
    ['harmless', 'DNSConfigForming', 'too many search paths', {}],
    ["the scheduler's tally", 'FailedScheduling', '0/1 nodes are available: 1 node(s) were unschedulable.', {}],
  ])('outlasts a warning that is %s', async (_, reason, message, options) => {
    const { objects, stuck } = awaitingDrain(15);
    expect(await explain(API, [objects, event(stuck, reason, message, options)])).toMatchObject({
      advice: 'wait',
      notes: [],
    });
  });
});

describe('a warning that the cause does not explain', () => {
  const objects = [node('n1'), ...api({ nodeSelector: { disk: 'ssd' } })];
  const ask = (reason, message, options) => explain(API, [objects, event(objects.at(-1), reason, message)], options);

  test('is quoted at the top', async () => {
    const { summary } = await ask('FailedScheduling', 'plugin "Licence" failed');
    expect(summary).toMatch(/disk=ssd.*does not explain the warning `FailedScheduling`: “plugin "Licence" failed”/);
  });

  test('goes to the notes when it is too long for the summary', async () => {
    const { summary, notes } = await ask('X'.repeat(150), `the point ${'y '.repeat(100)}`);
    expect(summary).not.toContain('the point');
    expect(notes.join()).toContain('the point');
  });

  test("keeps a hook's output to itself unless logs are wanted", async () => {
    expect((await ask('FailedPreStopHook', 'token=hunter2')).summary).not.toContain('hunter2');
    expect((await ask('FailedPreStopHook', 'token=hunter2', { logs: true })).summary).toContain('hunter2');
  });
});

describe('a workload is short of pods', () => {
  const stuckAmong = (...objects) => findStuck(sourcesOf(objects).snapshot).map(({ owner }) => owner.name);
  const dead = node('n1', { conditions: { Ready: 'Unknown' } });
  const lingering = withPods(statefulSet('shop/db'), [{ on: 'n1', metadata: { deletionTimestamp: minutesAgo(9) } }]);

  test('while its pod stays Terminating on a dead node, and the answer names the node', async () => {
    expect(stuckAmong(dead, lingering)).toEqual(['db']);
    const diagnosis = await explain('shop/sts/db', [dead, node('n2'), lingering]);
    expect(codesOf(diagnosis)).toEqual(['waits-for-ordinal']);
    expect(diagnosis).toMatchObject({ advice: 'act', summary: expect.stringMatching(/`n1`.*NotReady/) });
  });

  test('while its pods are rejected faster than its status is written', () => {
    const parent = deployment('shop/api');
    const rejected = { on: 'n1', status: { phase: 'Failed', reason: 'OutOfcpu', conditions: [] } };
    expect(stuckAmong(node('n1'), { ...parent, status: { replicas: 1 } }, revision(parent, 1, [rejected]))).toEqual([
      'api',
    ]);
  });

  test('but not in a namespace that is being deleted', () => {
    const going = object('v1', 'Namespace', 'shop', { metadata: { deletionTimestamp: minutesAgo(1) } });
    expect(stuckAmong(dead, lingering, pod('shop/task'), going)).toEqual([]);
  });
});

test("a scheduler's warning does not bear on a pod that has a node", async () => {
  const objects = api({}, [{ on: 'n1', status: waiting('InvalidImageName') }]);
  const warning = event(objects.at(-1), 'NonOptimumScheduling', 'not enough CPU near the volume');
  expect((await explain(API, [node('n1'), objects, warning])).summary).not.toContain('NonOptimumScheduling');
});
