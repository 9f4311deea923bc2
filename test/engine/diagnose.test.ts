import { describe, expect, test } from 'vitest';
import { findStuck, investigateAll } from '../../src/engine/pipeline/stuck.js';
import { parseTarget } from '../../src/engine/pipeline/target.js';
import { codesOf, explain, sourcesOf } from '../support/explain.js';
import { deployment, event, minutesAgo, node, pod, waiting, withPods } from '../support/objects.js';
import { API, api, rollingApi } from '../support/shapes.js';

test.each([
  ['api', { kind: 'Pod', name: 'api' }],
  ['shop/api', { kind: 'Pod', namespace: 'shop', name: 'api' }],
  ['jobs/load', { kind: 'Job', name: 'load' }],
  ['jobs/pod/load', { kind: 'Pod', namespace: 'jobs', name: 'load' }],
  ['shop/deployment.apps/api', { kind: 'Deployment', namespace: 'shop', name: 'api' }],
  ['shop/service/api', undefined],
  ['shop/', undefined],
  ['a/b/c/d', undefined],
])('the target %s', (text, target) => {
  expect(parseTarget(text)).toEqual(target);
});

test('an unknown pod gets the nearest names', async () => {
  const objects = [node('n'), api({}, ['n'])];
  await expect(explain('shop/api-r1-7', objects)).rejects.toThrow('the nearest are `shop/api-r1-0`');
  await expect(explain('shop/api', objects)).rejects.toThrow('`shop/deployment/api`');
});

test('a healthy pod has no cause, and is said to be running', async () => {
  expect(await explain(API, [node('n'), api({}, ['n'])])).toMatchObject({
    summary: 'The pod is not stuck: it is running on `n` and ready.',
    causes: [],
    advice: 'none',
    nodes: [],
    stuckSince: null,
  });
});

test('a workload stands for its longest-stuck pod', async () => {
  const since = (minutes) => ({ metadata: { creationTimestamp: minutesAgo(minutes) } });
  const diagnosis = await explain(API, [
    node('n'),
    api({ nodeSelector: { pool: 'none' } }, ['n', since(5), since(50)]),
  ]);
  expect(diagnosis).toMatchObject({
    pod: { name: 'api-r1-2' },
    stuckSince: minutesAgo(50),
    impact: { summary: '1 of 3 replicas serving.', stuck: 2 },
  });
});

test('a node that fits is reported as a disagreement, not given a cause', async () => {
  const diagnosis = await explain(API, [node('n'), api({})]);
  expect(codesOf(diagnosis)).toEqual(['fits-a-node']);
  expect(diagnosis.summary).toContain('The cause is unknown');
});

test('an unknown cause comes with its evidence', async () => {
  const stuck = pod('shop/odd');
  const diagnosis = await explain('shop/odd', [stuck, event(stuck, 'Strange', 'something new happened')], {
    gaps: [{ kind: 'Node', problem: 'forbidden' }],
  });
  expect(diagnosis.causes).toMatchObject([{ code: 'unknown' }]);
  expect(diagnosis.summary).toContain('something new happened');
  expect(diagnosis.notChecked).toContain('Node objects: not permitted to read.');
});

test('the events of an earlier pod of the same name are ignored', async () => {
  const starting = pod('shop/db-0', { on: 'n', status: waiting('ContainerCreating') });
  const earlier = { ...starting, metadata: { ...starting.metadata, uid: 'earlier' } };
  const diagnosis = await explain('shop/db-0', [node('n'), starting, event(earlier, 'FailedMount', 'the old trouble')]);
  expect(JSON.stringify(diagnosis)).not.toContain('the old trouble');
});

describe('what changed just before', () => {
  test("is the template's diff from the last healthy revision, without secret values", async () => {
    const env = (value) => ({ container: { env: [{ name: 'TOKEN', value }] }, image: 'example.test/app:1' });
    const diagnosis = await explain(API, [
      node('n'),
      rollingApi({ ...env('old-secret'), requests: { cpu: '1' } }, { ...env('new-secret'), requests: { cpu: '9' } }, [
        'n',
      ]),
    ]);
    expect(diagnosis.changes).toEqual([
      'Since the last healthy revision (1), `containers[main].resources.requests.cpu` went from `1` to `9` and `containers[main].env[TOKEN].value` changed.',
    ]);
    expect(diagnosis.impact.summary).toBe("1 of 1 replica serving; only the rollout's surge pod is stuck.");
  });

  test('is a new taint, but not an old one', async () => {
    const ask = (minutes) =>
      explain(API, [
        node('n', { taints: [{ key: 'team', effect: 'NoExecute', timeAdded: minutesAgo(minutes) }] }),
        api({}),
      ]);
    expect((await ask(15)).changes).toEqual(['`n` got the taint `team:NoExecute` 15 minutes ago.']);
    expect((await ask(500)).changes).toEqual([]);
  });
});

test('a version outside the known range is said to be', async () => {
  const { notChecked } = await explain(API, [api({})], { version: 'v1.27.3-eks-1' });
  expect(notChecked.join()).toContain('those of 1.29');
});

test('everything stuck is found, and identical replicas are diagnosed once', async () => {
  const objects = [
    node('n'),
    api({ nodeSelector: { pool: 'none' } }, [null, null, null]),
    withPods(deployment('shop/fine'), ['n']),
    withPods(deployment('web/podless'), []),
  ];
  const sources = sourcesOf(objects);
  expect(
    findStuck(sources.snapshot).map(({ target, pending, uncreated }) => [target.name, pending.length, uncreated]),
  ).toEqual([
    ['api', 3, 0],
    ['podless', 0, 1],
  ]);
  const reports = [];
  for await (const report of investigateAll(sources, 'shop')) reports.push(report);
  expect(reports.map((report) => report.pod.name)).toEqual(['api-r1-0', 'api-r1-1', 'api-r1-2']);
  expect(new Set(reports.map((report) => report.verdicts)).size).toBe(1);
});
