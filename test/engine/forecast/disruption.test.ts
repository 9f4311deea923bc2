import { describe, expect, test } from 'vitest';
import { sourcesOf } from '../../support/explain.js';
import { daemonSet, deployment, HOSTNAME, job, node, object, pod, withPods, ZONE } from '../../support/objects.js';
import { ask, codeOf, nodes, onePerNode } from './ask.js';

const api = (pods, options = {}) => withPods(deployment('shop/api', { replicas: pods.length, ...options }), pods);
const budget = (rule, name = 'api') =>
  object('policy/v1', 'PodDisruptionBudget', `shop/${name}`, {
    spec: { selector: { matchLabels: { app: 'api' } }, ...rule },
  });
const service = object('v1', 'Service', 'shop/api', { spec: { selector: { app: 'api' } } });
const drain = (...objects) => ask({ drain: ['n1'] }, objects);

test('a drain lists only what it moves', async () => {
  const others = [withPods(daemonSet('shop/agent'), ['n1', 'n2']), withPods(deployment('shop/web'), ['n2'])];
  expect(await drain(nodes(2), api(['n1', 'n2']), others)).toMatchObject({
    verdict: 'fits',
    drained: ['n1'],
    workloads: [{ workload: { name: 'api' }, desired: 2, placed: 2, displaced: 1 }],
  });
});

test('a pod with nowhere to go is told why, and not to uncordon the node', async () => {
  const result = (await drain(nodes(2), api(['n1', 'n2'], onePerNode('api')))).of('api');
  expect([result.verdict, result.placed, codeOf(result)]).toEqual(['stuck', 1, 'anti-affinity-exhausted']);
});

describe('a budget', () => {
  const room = { requests: { cpu: '2' } };

  test.each([
    [{ minAvailable: 1 }, 'fits'],
    [{ maxUnavailable: '10%' }, 'fits'],
    [{ minAvailable: 2 }, 'stuck'],
    [{ minAvailable: '51%' }, 'stuck'],
    [{ maxUnavailable: 0 }, 'stuck'],
  ])('of %o over two pods on the node: %s', async (rule, verdict) => {
    const result = (await drain(nodes(2), api(['n1', 'n1']), budget(rule))).of('api');
    expect([result.verdict, result.blockedBy.length]).toEqual([verdict, Number(verdict === 'stuck')]);
  });

  test('blocks halfway, once a replacement finds no room', async () => {
    const cluster = [node('n1', { cpu: 8 }), node('n2', { cpu: 2 }), api(['n1', 'n1', 'n1'], room)];
    const result = (await drain(cluster, budget({ maxUnavailable: 1 }))).of('api');
    expect(result).toMatchObject({ verdict: 'stuck', displaced: 2, placed: 1, blockedBy: [{ name: 'api' }] });
  });

  test('that shares a pod with another blocks, however loose', async () => {
    const result = await drain(
      nodes(2),
      api(['n1', 'n2']),
      budget({ minAvailable: 0 }),
      budget({ minAvailable: 0 }, 'other'),
    );
    expect(result.of('api').reasons).toEqual([expect.stringContaining('cover the same pod')]);
  });

  test('does not hold back a loss', async () => {
    const result = await ask({ lose: ['n1'] }, [nodes(2), api(['n1']), budget({ maxUnavailable: 0 })]);
    expect(result.verdict).toBe('fits');
  });
});

test('a pod without a controller is gone, with its local data', async () => {
  const volumes = [
    { name: 'scratch', emptyDir: {} },
    { name: 'settings', configMap: { name: 'x' } },
  ];
  const result = await drain(nodes(2), pod('shop/bare', { on: 'n1', volumes }));
  expect(result.of('bare')).toMatchObject({ verdict: 'stuck', placed: 0, unmanaged: true, localData: ['scratch'] });
});

test('a Job that may not retry fails', async () => {
  const once = withPods(job('shop/import', { spec: { backoffLimit: 0 } }), ['n1']);
  expect((await drain(nodes(2), once)).of('import').reasons).toEqual([expect.stringContaining('backoffLimit')]);
});

test.each([
  ['for a while', [api(['n1', 'n1'])], [{ service: { name: 'api' }, recovers: true }]],
  ['for good', [api(['n1'], { nodeSelector: { [HOSTNAME]: 'n1' } })], [{ recovers: false }]],
  ['never under a budget', [api(['n1', 'n1']), budget({ minAvailable: 1 })], []],
  ['never with a replica elsewhere', [api(['n1', 'n2'])], []],
])('a Service is left with no replica %s', async (_, objects, services) => {
  expect((await drain(nodes(2), service, objects)).services).toMatchObject(services);
});

describe('the loss of a zone', () => {
  const zoned = [node('a1', { zone: 'a' }), node('a2', { zone: 'a' }), node('b1', { zone: 'b' })];

  test('strands a pod whose volume is there', async () => {
    const nodeSelectorTerms = [{ matchExpressions: [{ key: ZONE, operator: 'In', values: ['a'] }] }];
    const storage = [
      object('v1', 'PersistentVolume', 'disk', { spec: { nodeAffinity: { required: { nodeSelectorTerms } } } }),
      object('v1', 'PersistentVolumeClaim', 'shop/data', {
        annotations: { 'pv.kubernetes.io/bind-completed': 'yes' },
        spec: { volumeName: 'disk' },
        status: { phase: 'Bound' },
      }),
    ];
    const db = withPods(
      deployment('shop/db', { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] }),
      ['a1'],
    );
    const result = await ask({ lose: [`${ZONE}=a`] }, [zoned, storage, db, api(['a1', 'a2'])]);
    expect(result.lost).toEqual(['a1', 'a2']);
    expect([codeOf(result.of('db')), result.of('api').verdict]).toEqual(['volume-has-no-node', 'fits']);
  });

  test('is refused where the selector matches nothing', async () => {
    await expect(ask({ lose: ['zone=a'] }, zoned)).rejects.toThrow(
      `No node matches \`zone=a\`. Did you mean \`${ZONE}=a\`?`,
    );
    await expect(ask({ drain: ['a3'] }, zoned)).rejects.toThrow('There is no node `a3`.');
  });
});

describe('a loss of many workloads', () => {
  const tiny = { requests: { cpu: '1m', memory: '1Mi' } };
  const crowd = Array.from({ length: 210 }, (_, index) => withPods(deployment(`crowd/app-${index}`, tiny), ['n1']));
  const room = [node('n1', { pods: 500, labels: { pool: 'old' } }), node('n2', { pods: 500 })];

  /** What becomes of `api` in the crowd, which has to be what becomes of it alone, and whose pods were read for that. */
  async function inCrowd(...objects) {
    const { lookup } = sourcesOf([room, crowd, objects]);
    const read = new Set();
    const get = (ref) => {
      if (ref.kind === 'Pod') read.add(ref.name.split('-')[0]);
      return lookup.get(ref);
    };
    const result = await ask({ lose: ['n1'] }, [room, crowd, objects], { lookup: { get } });
    const gist = ({ verdict, placed, localData, diagnosis }) => [verdict, placed, localData, diagnosis?.summary];
    expect(gist(result.of('api'))).toEqual(gist((await ask({ lose: ['n1'] }, [room, objects])).of('api')));
    expect(
      result.workloads.filter(({ workload, verdict }) => workload.name !== 'api' && verdict === 'fits'),
    ).toHaveLength(210);
    return { ...result.of('api'), read: [...read] };
  }

  test('reads only the pods that it diagnoses', async () => {
    const tied = api(['n1'], { nodeSelector: { pool: 'old' }, volumes: [{ name: 'cache', emptyDir: {} }] });
    expect(await inCrowd(tied)).toMatchObject({ verdict: 'stuck', localData: ['cache'], read: ['api'] });
  });

  const quota = (hard, used, scope = {}) =>
    object('v1', 'ResourceQuota', 'shop/budget', { spec: { hard, ...scope }, status: { hard, used } });
  const noPods = (scope) => quota({ pods: '0' }, { pods: '3' }, scope);
  const range = (limit) => object('v1', 'LimitRange', 'shop/range', { spec: { limits: [limit] } });
  const limited = { ...tiny, limits: { cpu: '1' } };
  const beside = (more) => ({ ...limited, initContainers: [{ name: 'init', image: 'example.test/init:1', ...more }] });
  const sidecar = beside({ restartPolicy: 'Always', resources: { requests: tiny.requests, limits: { cpu: '1' } } });
  const ofClass = {
    scopeSelector: { matchExpressions: [{ scopeName: 'PriorityClass', operator: 'In', values: ['gold'] }] },
  };
  const gold = { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name: 'gold' }, value: 0 };

  test.each([
    ['a quota that is just full', limited, quota({ 'limits.cpu': '3' }, { 'limits.cpu': '3' }), 3],
    ['a quota that was lowered', limited, quota({ 'limits.cpu': '2' }, { 'limits.cpu': '3' }), 2],
    ["a quota on a sidecar's limit", sidecar, quota({ 'limits.cpu': '3' }, { 'limits.cpu': '6' }), 1],
    ['a limit that an init container lacks', beside({}), quota({ 'limits.cpu': '9' }, { 'limits.cpu': '3' }), 0],
    ['a quota on its priority class', { ...tiny, priorityClassName: 'gold' }, [gold, noPods(ofClass)], 0],
    ['a quota on another class', tiny, noPods(ofClass), 3],
    ['a quota on pods with a deadline', { ...tiny, activeDeadlineSeconds: 60 }, noPods({ scopes: ['Terminating'] }), 0],
    ['a quota on pods without requests', tiny, noPods({ scopes: ['BestEffort'] }), 3],
    ['a maximum for each container', sidecar, range({ type: 'Container', max: { cpu: '1' } }), 3],
    ['a maximum for the pod', sidecar, range({ type: 'Pod', max: { cpu: '1' } }), 0],
  ])('judges from the records %s', async (_, shape, policy, placed) => {
    const result = await inCrowd(api(['n1', 'n1', 'n1'], shape), policy);
    expect(result).toMatchObject({ placed, ...(placed === 3 && { verdict: 'fits', read: [] }) });
  });

  test('reads a pod for a quota on affinities across namespaces', async () => {
    const preferred = [{ weight: 1, podAffinityTerm: { topologyKey: HOSTNAME, namespaces: ['crowd'] } }];
    const affinity = { podAffinity: { preferredDuringSchedulingIgnoredDuringExecution: preferred } };
    const result = await inCrowd(api(['n1'], { affinity }), noPods({ scopes: ['CrossNamespacePodAffinity'] }));
    expect(result.verdict).toBe('stuck');
  });
});

describe('a loss in many namespaces', () => {
  const teams = Array.from({ length: 30 }, (_, index) => `team-${index}`);
  const objects = [
    nodes(2),
    teams.map((team) => [
      withPods(deployment(`${team}/api`, { requests: { cpu: '1m' } }), ['n1']),
      object('v1', 'Service', `${team}/api`, { spec: { selector: { app: 'api' } } }),
    ]),
    object('v1', 'ResourceQuota', 'team-29/none', { spec: { hard: { pods: '0' } } }),
  ];

  test.each([
    ['lists each kind across the cluster', true, 13],
    ['lists in each of them, where that is all it may do', false, 31],
  ])('%s', async (_, mayListAll, requests) => {
    const { lookup } = sourcesOf(objects);
    const kinds = [];
    const list = async (query) => {
      kinds.push(query.kind);
      const isRefused = !mayListAll && !query.namespace && query.apiVersion === 'v1';
      return isRefused ? { status: 'unknown', gap: { kind: query.kind, problem: 'forbidden' } } : lookup.list(query);
    };
    const { workloads, services, notChecked } = await ask({ lose: ['n1'] }, objects, { lookup: { list } });
    expect(['ResourceQuota', 'Service'].map((kind) => kinds.filter((each) => each === kind).length)).toEqual([
      requests,
      requests,
    ]);
    expect(workloads.filter(({ verdict }) => verdict !== 'fits')).toMatchObject([
      { verdict: 'stuck', workload: { namespace: 'team-29' } },
    ]);
    expect([services.length, notChecked]).toEqual([30, []]);
  });
});

test.each([
  [-10, 'fits'],
  [0, 'stuck'],
])('a pod of the default priority takes the place of one of priority %i: %s', async (priority, verdict) => {
  const whole = { requests: { cpu: '2' } };
  const filler = withPods(deployment('shop/filler', { ...whole, priority }), ['n2']);
  const result = await ask({ lose: ['n1'] }, [nodes(2, { cpu: 2 }), api(['n1'], whole), filler]);
  expect(result.of('api').verdict).toBe(verdict);
});

test('where not all can be diagnosed, one of each sort is, and comes first', async () => {
  const pinned = (name, pool) =>
    withPods(deployment(`shop/${name}`, { requests: { cpu: '1m' }, nodeSelector: { [pool]: 'yes' } }), ['n1']);
  const result = await ask({ lose: ['n1'] }, [
    node('n1', { labels: { common: 'yes', rare: 'yes' } }),
    Array.from({ length: 2500 }, (_, index) => node(`other-${index}`)),
    Array.from({ length: 15 }, (_, index) => pinned(`app-${index}`, 'common')),
    pinned('last', 'rare'),
  ]);
  expect(result.of('last').diagnosis).not.toBeNull();
  expect(result.workloads.map(({ diagnosis }) => diagnosis !== null).lastIndexOf(true)).toBe(9);
  expect(result.notChecked).toContain('The causes for 6 more workloads: only 10 were diagnosed.');
});
