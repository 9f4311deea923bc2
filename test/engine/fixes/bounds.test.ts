import { expect, test } from 'vitest';
import { investigate } from '../../../src/engine/index.js';
import { explain, sourcesOf } from '../../support/explain.js';
import { deployment, node, object, statefulSet, withPods } from '../../support/objects.js';

const BILLION = 1_000_000_000;
const quota = object('v1', 'ResourceQuota', 'shop/budget', {
  spec: { hard: { pods: '2' } },
  status: { used: { pods: '2' } },
});
const vast = [node('vast'), ...Array.from({ length: 50 }, (_, index) => node(`n${index}`))];

test.each([
  ['deploy', deployment],
  ['sts', statefulSet],
])('a billion replicas of a %s are simulated to a limit, and that is said', async (kind, workload) => {
  const objects = [vast, quota, withPods(workload('shop/web', { replicas: BILLION }), ['vast', 'vast'])];
  const { causes, fixes } = await explain(`shop/${kind}/web`, objects);
  expect(causes[0].code).toBe('quota-exceeded');
  expect(fixes[0]).toMatchObject({ proof: 'unproven', outcome: expect.stringContaining('Only the first 5,000 pods') });
});

test('no fix is proven for more replicas than the cluster holds', async () => {
  const objects = [node('small'), quota, withPods(deployment('shop/web', { replicas: BILLION }), ['small', 'small'])];
  const { fixes } = await explain('shop/deploy/web', objects);
  expect(fixes.map(({ proof, steps }) => [proof, steps.length])).toEqual([['unproven', 0]]);
});

test('a simulation gives way between its pods', async () => {
  const objects = [vast, quota, withPods(deployment('shop/web', { replicas: 1000 }), ['vast', 'vast'])];
  let pauses = 0;
  const giveWay = () => void pauses++;
  await investigate({ kind: 'Deployment', namespace: 'shop', name: 'web' }, { ...sourcesOf(objects), giveWay });
  expect(pauses).toBeGreaterThan(1000);
});
