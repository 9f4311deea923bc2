import { describe, expect, test } from 'vitest';
import { explain } from '../../support/explain.js';
import { deployment, HOSTNAME, node, object, pod, podSpec, statefulSet, withPods } from '../../support/objects.js';
import { API, apartBy, api, applicable, cordoned, rollingApi } from '../../support/shapes.js';

const slip = { nodeSelector: { pool: 'highmem' } };
const big = (name = 'big', options = {}) => node(name, { labels: { pool: 'high-mem' }, ...options });
const correction = (diagnosis) =>
  diagnosis.fixes.find(({ title }) => title === 'Select `pool=high-mem` instead of `pool=highmem`');

test('two blockers on one node are mended in one fix', async () => {
  const diagnosis = await explain(API, [
    node('plain'),
    big('big', { taints: ['load=memory:NoSchedule'] }),
    api(slip, [null, null]),
  ]);
  expect(applicable(diagnosis)).toMatchObject([
    {
      title: 'Select `pool=high-mem` instead of `pool=highmem`, and tolerate `load=memory:NoSchedule`',
      proof: 'simulated',
      outcome: 'Both pods fit, for example on `big`.',
    },
  ]);
});

describe('a correction is not called simulated', () => {
  test('when only some replicas would fit', async () => {
    const diagnosis = await explain(API, [big('big', { pods: 2 }), api(slip, [null, null, null])]);
    expect(correction(diagnosis)).toMatchObject({
      proof: 'unproven',
      outcome: expect.stringContaining('2 of 3 pods fit'),
    });
  });

  test('when a sidecar that a webhook injects would not fit', async () => {
    const shape = { ...slip, requests: { cpu: '1' } };
    const containers = [
      ...podSpec(shape).containers,
      { name: 'proxy', image: 'example.test/proxy:1', resources: { requests: { cpu: '4' } } },
    ];
    expect(correction(await explain(API, [big(), api(shape)])).proof).toBe('simulated');
    expect(correction(await explain(API, [big(), api(shape, [{ containers }])]))?.proof).not.toBe('simulated');
  });

  test('when admission rewrites the very field', async () => {
    const diagnosis = await explain(API, [
      node('n'),
      api({ requests: { cpu: '1' } }, [{ containers: podSpec({ requests: { cpu: '500' } }).containers }]),
    ]);
    expect(applicable(diagnosis)).toEqual([]);
  });

  test('when the quota has no room for the surge pod, unless the strategy changes too', async () => {
    const quota = object('v1', 'ResourceQuota', 'shop/pods', {
      spec: { hard: { pods: '1' } },
      status: { used: { pods: '1' } },
    });
    expect(correction(await explain(API, [big(), quota, api(slip)]))?.proof).not.toBe('simulated');
    expect(applicable(await explain(API, [big(), quota, api(slip)]))[0].title).toContain('maxUnavailable: 1');
  });

  test('when the quota refuses pods on the way, since the controller then backs off', async () => {
    const quota = object('v1', 'ResourceQuota', 'shop/pods', {
      spec: { hard: { pods: '3' } },
      status: { used: { pods: '2' } },
    });
    const spec = { strategy: { rollingUpdate: { maxSurge: 2, maxUnavailable: 0 } } };
    const fix = correction(await explain(API, [big(), quota, api({ ...slip, spec }, [null, null])]));
    expect(fix).toMatchObject({ proof: 'modelled', sideEffects: [expect.stringContaining('17 minutes')] });
  });

  test("when the quota's recorded usage is behind the pods that exist", async () => {
    const quota = object('v1', 'ResourceQuota', 'shop/pods', {
      spec: { hard: { pods: '2' } },
      status: { used: { pods: '1' } },
    });
    expect(correction(await explain(API, [big(), quota, api(slip)])).proof).toBe('simulated');
    expect(
      correction(await explain(API, [big(), quota, api(slip), pod('shop/uncounted', { on: 'big' })]))?.proof,
    ).not.toBe('simulated');
  });

  test.each([
    ['pods are hidden', { kind: 'Pod', problem: 'forbidden' }, 'unproven'],
    ['the cache is stale', { kind: 'Node', problem: 'stale' }, 'unproven'],
    ['quotas are hidden', { kind: 'ResourceQuota', problem: 'forbidden' }, 'modelled'],
  ])('when %s', async (_, gap, proof) => {
    expect(correction(await explain(API, [big(), api(slip)], { gaps: [gap] })).proof).toBe(proof);
  });

  test('when the Deployment is paused', async () => {
    expect(correction(await explain(API, [big(), api({ ...slip, spec: { paused: true } })])).outcome).toContain(
      'paused',
    );
  });
});

test("a request is not lowered below a LimitRange's minimum", async () => {
  const range = object('v1', 'LimitRange', 'shop/floor', {
    spec: { limits: [{ type: 'Container', min: { cpu: '1' } }] },
  });
  expect(applicable(await explain(API, [node('n', { cpu: '900m' }), range, api({ requests: { cpu: '1' } })]))).toEqual(
    [],
  );
});

test('an old pod is not given up when another waiting pod would take its room', async () => {
  const shape = { requests: { cpu: '3' } };
  const objects = [node('n'), rollingApi(shape, shape, ['n'])];
  const strategies = (diagnosis) => applicable(diagnosis).filter(({ title }) => /maxUnavailable|Recreate/.test(title));
  expect(
    strategies(await explain(API, [objects, pod('batch/elsewhere', { ...shape, nodeSelector: { pool: 'other' } })])),
  ).not.toEqual([]);
  expect(strategies(await explain(API, [objects, pod('batch/rival', shape)]))).toEqual([]);
});

test('old Pending pods may take the nodes that a fix uncordons, and then hold up the new ones', async () => {
  const diagnosis = await explain(API, [cordoned('a'), cordoned('b'), api(apartBy(HOSTNAME), [null, null, null])]);
  const titles = applicable(diagnosis).map(({ title }) => title);
  expect(titles.filter((title) => title.includes('a preference') && !title.includes('maxUnavailable'))).toEqual([]);
  expect(
    applicable(await explain(API, [cordoned('a'), cordoned('b'), api(apartBy(HOSTNAME), [null, null])])),
  ).not.toEqual([]);
});

test('a new pod that would land away from its attached volume needs the old pod to go first', async () => {
  const storage = [
    object('v1', 'PersistentVolume', 'disk', {
      spec: { accessModes: ['ReadWriteOnce'], csi: { driver: 'disk.example.test', volumeHandle: '1' } },
    }),
    object('v1', 'PersistentVolumeClaim', 'shop/data', {
      annotations: { 'pv.kubernetes.io/bind-completed': 'yes' },
      spec: { volumeName: 'disk' },
      status: { phase: 'Bound' },
    }),
  ];
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const diagnosis = await explain(API, [
    node('plain'),
    big(),
    storage,
    rollingApi({ volumes }, { volumes, ...slip }, ['plain']),
  ]);
  expect(diagnosis.fixes[0].title).toMatch(/^Select .* and set `maxUnavailable: 1`/);
});

test("a StatefulSet's later replicas are simulated though they do not exist yet", async () => {
  const set = (replicas) => withPods(statefulSet('shop/api', { replicas, ...slip, ...apartBy(HOSTNAME) }), [null]);
  const nodes = [big('one'), big('two')];
  expect(correction(await explain('shop/api-0', [nodes, set(2)]))).toMatchObject({
    proof: 'simulated',
    steps: [{ verb: 'patch' }, { verb: 'delete' }],
  });
  expect(correction(await explain('shop/api-0', [nodes, set(3)]))?.proof).not.toBe('simulated');
});

describe('going back to the last healthy revision', () => {
  const rollback = ({ fixes }) => fixes.find(({ title }) => title.startsWith('Go back'));
  const broken = { requests: { 'example.test/dongle': '1' } };

  test('is simulated, and restarts nothing, when only placement changed', async () => {
    const diagnosis = await explain(API, [node('n'), rollingApi({}, { ...broken, image: undefined }, ['n'])]);
    expect(rollback(diagnosis)).toMatchObject({ proof: 'simulated', sideEffects: [] });
  });

  test('is a command for a person when the image changed too', async () => {
    const diagnosis = await explain(API, [node('n'), rollingApi({}, broken, ['n'])]);
    expect(rollback(diagnosis)).toMatchObject({
      steps: [],
      commands: ['kubectl -n shop rollout undo deployment/api --to-revision=1'],
    });
  });
});

describe("a person's value", () => {
  const objects = [
    node('a', { labels: { pool: 'web' } }),
    node('b', { labels: { pool: 'db' }, pods: 0 }),
    withPods(deployment('shop/api', { nodeSelector: { pool: 'cache' } }), [null]),
  ];
  const enter = async (value) => (await explain(API, objects, { entered: { id: 'node-label:pool', value } })).fixes;

  test('is simulated', async () => {
    expect((await explain(API, objects)).fixes.map(({ question }) => question?.id)).toContain('node-label:pool');
    expect(await enter('web')).toMatchObject([
      { proof: 'simulated', question: { id: 'node-label:pool' }, steps: [{ verb: 'patch' }] },
    ]);
  });

  test.each([
    ['db', 'would not be enough'],
    ['<!channel>', 'No node has'],
  ])('%s is refused with the reason', async (value, reason) => {
    expect(await enter(value)).toMatchObject([{ steps: [], question: { error: expect.stringContaining(reason) } }]);
  });
});
