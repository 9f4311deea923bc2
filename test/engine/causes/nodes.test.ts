import { describe, expect, test } from 'vitest';
import { codesOf, explain, wordsOf } from '../../support/explain.js';
import { daemonSet, event, HOSTNAME, minutesAgo, node, object, pod, withPods, ZONE } from '../../support/objects.js';
import { API, apartBy, api, applicable, cordoned, spread } from '../../support/shapes.js';

const unreachable = (name, options) =>
  node(name, { ...options, conditions: { Ready: 'Unknown' }, taints: ['node.kubernetes.io/unreachable:NoSchedule'] });
const completed = ([parent, ...rest]) => [
  {
    ...parent,
    status: {
      conditions: [
        { type: 'Progressing', status: 'True', reason: 'NewReplicaSetAvailable', lastUpdateTime: minutesAgo(300) },
      ],
    },
  },
  ...rest,
];

describe('nodes that went away are named, and the template is left alone', () => {
  test('a zone outage under a spread', async () => {
    const nodes = [node('a1', { zone: 'a' }), node('b1', { zone: 'b' }), unreachable('c1', { zone: 'c' })];
    const diagnosis = await explain(API, [nodes, api(spread(ZONE), ['a1', 'b1', null])]);
    expect(codesOf(diagnosis)[0]).toBe('node-not-ready');
    expect(diagnosis.summary).toMatch(/`c1`.*zone `c`.*unreachable/);
    expect(applicable(diagnosis)).toEqual([]);
  });

  test('a dead node that still holds the evicted replica', async () => {
    const evicted = { on: 'dead', metadata: { deletionTimestamp: minutesAgo(9) } };
    const diagnosis = await explain(API, [
      node('alive'),
      unreachable('dead'),
      api({ ...apartBy(HOSTNAME), replicas: 2 }, ['alive', evicted, null]),
    ]);
    expect(codesOf(diagnosis)[0]).toBe('node-not-ready');
    expect(applicable(diagnosis)).toEqual([]);
  });

  test('a node being reclaimed', async () => {
    const diagnosis = await explain(API, [
      node('spot', { taints: ['aws-node-termination-handler/spot-itn:NoSchedule'] }),
      api({}),
    ]);
    expect(codesOf(diagnosis)).toEqual(['node-leaving']);
    expect(applicable(diagnosis)).toEqual([]);
  });

  test('a node that was removed as the pod appeared', async () => {
    const removal = event(node('spot-7'), 'RemovingNode', 'Removing Node spot-7 from Controller', { minutes: 14 });
    const objects = [node('n', { cpu: 3 }), api({ requests: { cpu: '2' } }, ['n', null])];
    const diagnosis = await explain(API, [objects, removal]);
    expect(codesOf(diagnosis)[0]).toBe('nodes-removed');
    expect(diagnosis.summary).toContain('`spot-7` was removed 14 minutes ago');
    expect(applicable(diagnosis)).toEqual([]);
    expect(codesOf(await explain(API, objects))).not.toContain('nodes-removed');
  });

  test('a node whose removal left no event, but not a replica that was added', async () => {
    const scaled = (minutes) => {
      const [parent, replicaSet, ...pods] = api(apartBy(HOSTNAME), ['n', null]);
      replicaSet.metadata.managedFields = [{ manager: 'kube-controller-manager', time: minutesAgo(minutes) }];
      return explain(API, [node('n'), parent, replicaSet, pods]);
    };
    expect(codesOf(await scaled(900))[0]).toBe('nodes-removed');
    expect(applicable(await scaled(900))).toEqual([]);
    expect(codesOf(await scaled(14))).toEqual(['anti-affinity-exhausted']);
  });

  test('a pool that is gone, but not one that a Deployment scaled up from zero never had', async () => {
    const objects = completed(api({ nodeSelector: { pool: 'spot' } }));
    const diagnosis = await explain(API, [node('n', { labels: { pool: 'steady' } }), objects]);
    expect(codesOf(diagnosis)).toEqual(['nodes-removed']);
    expect(applicable(diagnosis)).toEqual([]);
    const scaled = event(objects[0], 'ScalingReplicaSet', 'Scaled up replica set api-r1 from 0 to 1', { minutes: 14 });
    expect(codesOf(await explain(API, [node('n'), objects, scaled]))).toEqual(['node-selector-unmatched']);
  });
});

describe('a cordon', () => {
  test('says by whom and since when, and is lifted on as few nodes as will do', async () => {
    const managedFields = [
      { manager: 'kubectl-cordon', time: minutesAgo(40), fieldsV1: { 'f:spec': { 'f:unschedulable': {} } } },
    ];
    const diagnosis = await explain(API, [cordoned('n1', { metadata: { managedFields } }), cordoned('n2'), api({})]);
    expect(codesOf(diagnosis)).toEqual(['node-cordoned']);
    expect(wordsOf(diagnosis)).toContain('n1 was cordoned by kubectl-cordon 40 minutes ago');
    expect(applicable(diagnosis)).toMatchObject([
      { title: 'Uncordon `n1`', proof: 'simulated', platform: ['nodes'], reversible: true },
    ]);
  });

  test('of a pool is one root, whichever of its nodes a pod would fit on', async () => {
    const pool = [cordoned('n1', { cpu: 1, labels: { pool: 'web' } }), cordoned('n2', { labels: { pool: 'web' } })];
    for (const cpu of ['1', '3']) {
      expect((await explain(API, [pool, api({ requests: { cpu } })])).causes[0].root.name).toBe('n1');
    }
  });

  const draining = cordoned('n1', { annotations: { 'weave.works/kured-reboot-in-progress': 'now' } });

  test('is not lifted during a drain', async () => {
    const diagnosis = await explain(API, [draining, api({})]);
    expect(diagnosis).toMatchObject({ advice: 'wait', causes: [{ waiting: 'drain' }] });
    expect(applicable(diagnosis)).toEqual([]);
  });

  test('leads to the budget that holds up the drain', async () => {
    const budget = object('policy/v1', 'PodDisruptionBudget', 'dns/resolver', {
      spec: { selector: { matchLabels: { app: 'resolver' } } },
      status: { disruptionsAllowed: 0, currentHealthy: 1, desiredHealthy: 1 },
    });
    const diagnosis = await explain(API, [
      draining,
      pod('dns/resolver-1', { on: 'n1', labels: { app: 'resolver' } }),
      budget,
      api({}),
    ]);
    expect(codesOf(diagnosis)).toEqual(['drain-blocked']);
    expect(diagnosis).toMatchObject({
      advice: 'act',
      causes: [{ root: { kind: 'PodDisruptionBudget', name: 'resolver' } }],
    });
  });

  test('is not blamed when the pod would not fit there anyway', async () => {
    const diagnosis = await explain(API, [
      cordoned('tiny', { cpu: 1 }),
      node('small', { cpu: 1 }),
      api({ requests: { cpu: '2' } }),
    ]);
    expect(codesOf(diagnosis)).not.toContain('node-cordoned');
  });
});

test('pressure is named and never tolerated', async () => {
  const pressed = node('n', {
    conditions: { DiskPressure: 'True' },
    taints: ['node.kubernetes.io/disk-pressure:NoSchedule'],
  });
  const diagnosis = await explain(API, [pressed, api({})]);
  expect(codesOf(diagnosis)).toEqual(['node-under-pressure']);
  expect(diagnosis.summary).toContain('disk space');
  expect(applicable(diagnosis)).toEqual([]);
});

test('a start-up taint leads to the add-on that should lift it, and is worth waiting for only on a new node', async () => {
  const starting = (metadata) => node('n', { metadata, taints: ['node.cilium.io/agent-not-ready=true:NoSchedule'] });
  const agent = withPods(daemonSet('kube-system/cilium'), ['n']);
  const diagnosis = await explain(API, [starting(), agent, api({})]);
  expect(diagnosis).toMatchObject({
    advice: 'act',
    causes: [{ code: 'node-uninitialized', root: { name: 'cilium' } }],
  });
  expect((await explain(API, [starting({ creationTimestamp: minutesAgo(1) }), agent, api({})])).advice).toBe('wait');
});

test('a cluster without nodes is not confused with one whose nodes cannot be seen', async () => {
  expect(codesOf(await explain(API, [api({})]))).toEqual(['no-nodes']);
  expect(codesOf(await explain(API, [api({})], { gaps: [{ kind: 'Node', problem: 'forbidden' }] }))).toEqual([
    'unknown',
  ]);
});
