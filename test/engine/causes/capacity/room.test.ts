import { describe, expect, test } from 'vitest';
import { codesOf, explain, wordsOf } from '../../../support/explain.js';
import { daemonSet, deployment, minutesAgo, node, object, pod, withPods } from '../../../support/objects.js';
import { api, ask, busy, buttonsOf } from './scene.js';

const GPU = 'nvidia.com/gpu';
const two = [node('a'), node('b')];
const gpuNode = node('a', { resources: { [GPU]: 1 } });
const agents = withPods(daemonSet('kube-system/agent', { requests: { cpu: '500m' } }), ['a', 'b']);

test.each([
  ['too-big-for-any-node', { cpu: '6' }, [two], /requests 6 CPU, and the largest, a, has 4 allocatable/, false],
  ['too-big-for-any-node', { cpu: '3800m' }, [two, agents], /DaemonSet pods leave 3500m/, false],
  [
    'too-big-for-any-node',
    { cpu: '6', memory: '20Gi' },
    [node('a', { cpu: 8 }), node('b', { memory: '64Gi' })],
    /6 CPU and 20Gi of memory, and the closest/,
    false,
  ],
  [
    'cluster-full',
    { cpu: '1' },
    [two, busy('a', { cpu: '3800m' }), busy('b', { cpu: '3500m' })],
    /b is 500m CPU short.*went to Pod batch\/on-b/s,
    true,
  ],
  [
    'free-room-scattered',
    { memory: '6Gi' },
    [two, busy('a', { memory: '12Gi' }), busy('b', { memory: '11Gi' })],
    /9Gi of memory unrequested between them.*b is 1Gi short of memory/,
    true,
  ],
  [
    'free-room-mismatched',
    { cpu: '1', memory: '2Gi' },
    [two, busy('a', { cpu: '3900m' }), busy('b', { memory: '15Gi' })],
    /a has the memory but lacks CPU, while b lacks memory/,
    true,
  ],
  [
    'pod-limit-reached',
    { cpu: '1' },
    [node('a', { pods: 1 }), busy('a', {})],
    /1 of the 1 pods that it allows, though it has the CPU.*maxPods/s,
    true,
  ],
  [
    'resource-used-up',
    { [GPU]: '1' },
    [gpuNode, node('b'), busy('a', { [GPU]: '1' })],
    /All the nvidia.com\/gpu is taken.*batch\/on-a/s,
    true,
  ],
  [
    'resource-used-up',
    { 'ephemeral-storage': '50Gi' },
    [node('a'), busy('a', { 'ephemeral-storage': '80Gi' })],
    /30Gi short of ephemeral storage/,
    true,
  ],
  [
    'resource-not-advertised',
    { 'hugepages-1Gi': '2Gi' },
    [node('a', { resources: { 'hugepages-2Mi': '1Gi' } })],
    /no node advertises any. Nodes do have hugepages-2Mi/,
    false,
  ],
])('%s for %j', async (code, requests, objects, words, lacksRoom) => {
  const diagnosis = await ask([objects, api({ requests })]);
  expect(diagnosis.causes).toMatchObject([{ code, lacksRoom }]);
  expect(wordsOf(diagnosis)).toMatch(words);
});

test('a lack of room on nodes that the pod was not meant for is no cause', async () => {
  const diagnosis = await ask([
    node('a', { cpu: 1 }),
    node('b', { labels: { pool: 'x' }, cordoned: true }),
    api({ requests: { cpu: '2' }, nodeSelector: { pool: 'x' } }),
  ]);
  expect(wordsOf(diagnosis)).toMatch(/cordon/);
  expect(diagnosis.causes).toHaveLength(1);
});

test.each([
  ['too small', [node('a', { cpu: 1 })]],
  ['full', [node('a'), busy('a', { cpu: '4' })]],
])('when a cordoned node has the room and the other is %s, the cordon leads', async (_, other) => {
  const diagnosis = await ask([other, node('b', { cordoned: true }), api({ requests: { cpu: '2' } })]);
  expect(codesOf(diagnosis).slice(1)).toEqual(['remaining-nodes-lack-room']);
  expect(wordsOf(diagnosis, 'remaining-nodes-lack-room')).toContain('b has the room, but is cordoned');
});

test.each([
  ['dedicated=big:NoSchedule', {}, true],
  ['dedicated=ml:NoSchedule', { [GPU]: 8 }, false],
  ['node-role.kubernetes.io/control-plane:NoSchedule', {}, false],
])('a large node tainted %s with %j is named; offered: %s', async (taint, resources, offered) => {
  const diagnosis = await ask([
    node('a'),
    node('big', { memory: '64Gi', taints: [taint], resources }),
    api({ requests: { memory: '20Gi' } }),
  ]);
  expect(diagnosis.summary).toContain('`big` has the room');
  expect(diagnosis.fixes[0].title.startsWith('Tolerate')).toBe(offered);
});

test('a misspelt resource is corrected, but not one that differs in a figure', async () => {
  const typo = await ask([gpuNode, api({ requests: { [`${GPU}s`]: '1' }, limits: { [`${GPU}s`]: '1' } })]);
  expect(typo.fixes[0]).toMatchObject({ proof: 'simulated', title: `Request \`${GPU}\` instead of \`${GPU}s\`` });
  const size = await ask([
    node('a', { resources: { 'x.test/mig-1g': 1 } }),
    api({ requests: { 'x.test/mig-2g': '1' } }),
  ]);
  expect(buttonsOf(size)).toEqual([]);
});

describe('a DaemonSet’s pod on a full node', () => {
  const priorityClass = (name, value) => object('scheduling.k8s.io/v1', 'PriorityClass', name, { value });
  const cluster = [
    node('a', { pods: 1 }),
    node('b'),
    priorityClass('system-node-critical', 2_000_001_000),
    withPods(daemonSet('logging/agent'), [{ for: 'a' }, 'b']),
  ];
  const crawler = withPods(deployment('batch/crawler'), ['a']);
  const askAgent = (...objects) => explain('logging/daemonset/agent', [cluster, objects]);

  test.each([
    [[priorityClass('checkout', 500)], 'system-node-critical'],
    [[priorityClass('node-agents', 500)], 'node-agents'],
  ])('gets the lowest class that is meant for node agents, case %#', async (classes, name) => {
    const diagnosis = await askAgent(crawler, classes);
    expect(codesOf(diagnosis)).toEqual(['daemonset-pod-shut-out']);
    expect(diagnosis.fixes[0]).toMatchObject({
      proof: 'simulated',
      diff: expect.stringContaining(`priorityClassName: ${name}`),
    });
  });

  test('gets no button that would evict a pod without a controller', async () => {
    const diagnosis = await askAgent(busy('a', {}));
    expect(buttonsOf(diagnosis)).toEqual([]);
    expect(diagnosis.fixes[0].title).toContain('nothing would recreate');
  });
});

describe('preemption under way', () => {
  const waiter = api({ requests: { cpu: '2' } }, [{ priority: 10, status: { nominatedNodeName: 'a' } }]);
  const victim = (cpu, minutes, more?) =>
    busy('a', { cpu }, { metadata: { deletionTimestamp: minutesAgo(minutes), ...more } });

  test('is waited for, and shrinks nothing', async () => {
    const diagnosis = await ask([node('a'), victim('3', -0.5), waiter]);
    expect(diagnosis).toMatchObject({
      advice: 'wait',
      causes: [{ code: 'preemption-under-way', waiting: 'preemption' }],
      fixes: [],
    });
    expect(diagnosis.summary).toContain('within 30 seconds');
  });

  test('is still waited for once the victims are gone', async () => {
    expect((await ask([node('a'), waiter])).causes).toMatchObject([{ waiting: 'preemption' }]);
  });

  test('needs a person once a victim is overdue', async () => {
    const diagnosis = await ask([node('a'), victim('3', 10, { finalizers: ['example.test/hold'] }), waiter]);
    expect(diagnosis.advice).toBe('act');
    expect(wordsOf(diagnosis)).toMatch(/10 minutes past its grace period.*example.test\/hold/s);
  });

  test('is not claimed when the victims’ room would not be enough', async () => {
    const rival = pod('batch/rival', { on: 'a', priority: 20, requests: { cpu: '3' } });
    expect(codesOf(await ask([node('a'), victim('1', 0), rival, waiter]))).toEqual(['cluster-full']);
  });
});
