import { describe, expect, test } from 'vitest';
import { codesOf, explain } from '../../support/explain.js';
import { deployment, HOSTNAME, minutesAgo, node, object, pod, revision, statefulSet } from '../../support/objects.js';
import { API, apartBy, api, rollingApi, writesOf } from '../../support/shapes.js';

describe('a rollout that blocks itself', () => {
  test.each([
    ['anti-affinity', apartBy(HOSTNAME)],
    ['host port 80', { container: { ports: [{ containerPort: 80, hostPort: 80 }] } }],
    ['`nvidia.com/gpu`', { requests: { 'nvidia.com/gpu': '1' }, limits: { 'nvidia.com/gpu': '1' } }],
  ])('through %s lets an old pod go first', async (held, shape) => {
    const diagnosis = await explain(API, [
      node('n', { resources: { 'nvidia.com/gpu': 1 } }),
      rollingApi(shape, shape, ['n']),
    ]);
    expect(codesOf(diagnosis)[0]).toBe('rollout-deadlock');
    expect(diagnosis.summary).toContain(held);
    expect(diagnosis.fixes[0]).toMatchObject({
      proof: 'simulated',
      sideEffects: ['Restarts 1 running pod.', 'No replica serves until the new one is ready.'],
    });
    expect(writesOf(diagnosis.fixes[0])['/spec/strategy'].rollingUpdate).toEqual({ maxSurge: 0, maxUnavailable: 1 });
  });

  test('is not claimed when the new pod would not fit even alone', async () => {
    const diagnosis = await explain(API, [
      node('n'),
      rollingApi({ requests: { cpu: '3' } }, { requests: { cpu: '5' } }, ['n']),
    ]);
    expect(codesOf(diagnosis)).not.toContain('rollout-deadlock');
  });
});

test('room held by a terminating pod is worth waiting for, until its grace period is long past', async () => {
  const leaving = (minutes) =>
    pod('shop/old', { on: 'n', requests: { cpu: '3' }, metadata: { deletionTimestamp: minutesAgo(minutes) } });
  const ask = (minutes) => explain(API, [node('n'), leaving(minutes), api({ requests: { cpu: '3' } })]);
  expect(await ask(-1)).toMatchObject({
    advice: 'wait',
    causes: expect.arrayContaining([expect.objectContaining({ code: 'held-by-terminating-pod' })]),
  });
  expect((await ask(30)).advice).toBe('act');
});

describe("a StatefulSet's pod of an old revision", () => {
  function outdated(memory, updateStrategy) {
    const [old, current] = ['100Gi', memory].map((size) =>
      statefulSet('shop/db', { requests: { memory: size }, spec: { updateStrategy } }),
    );
    return [
      node('n'),
      { ...current, status: { updateRevision: 'db-new' } },
      object('apps/v1', 'ControllerRevision', 'shop/db-old', {
        revision: 1,
        data: { spec: { template: old.spec.template } },
      }),
      pod('shop/db-0', {
        owner: current,
        labels: { app: 'db', 'controller-revision-hash': 'db-old' },
        ...old.spec.template.spec,
      }),
    ];
  }
  const verbs = ({ fixes }) => fixes[0].steps.map(({ verb, target }) => `${verb} ${target.kind}`);

  test('only needs deleting once the template is mended', async () => {
    const diagnosis = await explain('shop/db-0', outdated('1Gi'));
    expect(codesOf(diagnosis)[0]).toBe('pod-outdated');
    expect(verbs(diagnosis)).toEqual(['delete Pod']);
  });

  test('gets an explicit partition first, or it could come back as it was', async () => {
    const diagnosis = await explain('shop/db-0', outdated('1Gi', { type: 'RollingUpdate' }));
    expect(verbs(diagnosis)).toEqual(['patch StatefulSet', 'delete Pod']);
  });

  test('is not the lead when the new template does not fit either', async () => {
    expect(codesOf(await explain('shop/db-0', outdated('90Gi')))[0]).not.toBe('pod-outdated');
  });

  test('is left alone below the partition', async () => {
    const diagnosis = await explain(
      'shop/db-0',
      outdated('1Gi', { type: 'RollingUpdate', rollingUpdate: { partition: 1 } }),
    );
    expect(codesOf(diagnosis)).not.toContain('pod-outdated');
    expect(diagnosis.fixes.filter(({ proof }) => proof !== 'unproven')).toEqual([]);
  });
});

test("a pod of a Deployment's earlier revision is answered for the current one", async () => {
  const [old, current] = [{ nodeSelector: { pool: 'gone' } }, { requests: { cpu: '500' } }].map((shape) =>
    deployment('shop/api', shape),
  );
  const diagnosis = await explain('shop/api-r1-0', [
    node('n'),
    current,
    revision(old, 1, [null]),
    revision(current, 2, [null]),
  ]);
  expect(codesOf(diagnosis)[0]).toBe('pod-superseded');
  expect(Object.values(writesOf(diagnosis.fixes[0]))).toEqual(['500m']);
});
