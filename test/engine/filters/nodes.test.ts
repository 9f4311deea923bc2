import { describe, expect, test } from 'vitest';
import { node, pod } from '../../support/objects.js';
import { filtersFor, finished, nominated, rejectedBy, required, terminating } from './judge.js';

describe('NodeUnschedulable', () => {
  const tolerations = [{ key: 'node.kubernetes.io/unschedulable', operator: 'Exists', effect: 'NoSchedule' }];
  test.each([
    ['a cordon rejects', {}, { a: 'cordoned' }],
    ['tolerating the cordon’s taint passes', { tolerations }, {}],
  ])('%s', (_, spec, rejected) => {
    expect(rejectedBy('NodeUnschedulable', spec, [node('a', { cordoned: true }), node('b')])).toEqual(rejected);
  });
});

test('NodeName rejects every node but the one named, where the pod does not count against itself', () => {
  const { blockersOn, snapshot } = filtersFor({ on: 'a', requests: { cpu: '3' } }, [node('a'), node('b')]);
  expect(snapshot.nodes.map((one) => blockersOn(one).map(({ plugin }) => plugin))).toEqual([[], ['NodeName']]);
});

test('no filter reads a node’s conditions', () => {
  const { fits, snapshot } = filtersFor({}, [node('a', { conditions: { Ready: 'False', DiskPressure: 'True' } })]);
  expect(fits(snapshot.node('a'))).toBe(true);
});

test('every failing plugin is reported, in the scheduler’s order, with every taint', () => {
  const objects = [node('a', { cordoned: true, taints: ['x:NoSchedule', 'y:NoExecute'] })];
  const { blockersOn, snapshot } = filtersFor({ nodeSelector: { pool: 'big' }, requests: { cpu: '5' } }, objects);
  expect(blockersOn(snapshot.node('a'))).toMatchObject([
    { plugin: 'NodeUnschedulable' },
    { plugin: 'TaintToleration', taints: [{ key: 'x' }, { key: 'y' }] },
    { plugin: 'NodeAffinity' },
    { plugin: 'NodeResourcesFit', needed: 5000n, requested: 0n, allocatable: 4000n },
  ]);
});

describe('TaintToleration', () => {
  test.each([
    ['NoExecute rejects like NoSchedule', 'k=v:NoExecute', undefined, false],
    ['PreferNoSchedule never rejects', 'k=v:PreferNoSchedule', undefined, true],
    ['an empty key with Exists tolerates everything', 'k=v:NoSchedule', { operator: 'Exists' }, true],
    ['an empty effect tolerates every effect', 'k=v:NoExecute', { key: 'k', value: 'v' }, true],
    ['an empty operator is Equal, so the value has to match', 'k=v:NoSchedule', { key: 'k' }, false],
    ['another effect does not tolerate', 'k=v:NoExecute', { key: 'k', value: 'v', effect: 'NoSchedule' }, false],
  ])('%s', (_, taint, toleration, passes) => {
    const rejected = rejectedBy('TaintToleration', { tolerations: toleration && [toleration] }, [
      node('a', { taints: [taint] }),
    ]);
    expect(rejected).toEqual(passes ? {} : { a: 'untolerated' });
  });
});

describe('NodeAffinity', () => {
  const nodes = [node('a', { labels: { n: '3' } }), node('b', { labels: { n: 'x' } }), node('c')];
  const n = (operator, ...values) => ({ matchExpressions: [{ key: 'n', operator, values }] });
  const name = (operator, value) => ({ key: 'metadata.name', operator, values: [value] });
  test.each([
    ['terms are alternatives', [n('In', '3'), n('In', 'x')], undefined, 'c'],
    ['the nodeSelector must hold as well', [n('In', '3'), n('In', 'x')], { n: 'x' }, 'ac'],
    ['an empty term matches nothing', [{}], undefined, 'abc'],
    ['an unparsable term matches nothing', [n('NotIn', 'no label!')], undefined, 'abc'],
    ['NotIn matches an absent label', [n('NotIn', '3')], undefined, 'a'],
    ['Gt fails on an absent label and on one that is no integer', [n('Gt', '2')], undefined, 'bc'],
    ['Lt is strict', [n('Lt', '3')], undefined, 'abc'],
    ['matchFields selects by name', [{ matchFields: [name('In', 'b')] }], undefined, 'ac'],
    ['contradictory fields match nothing', [{ matchFields: [name('In', 'a'), name('In', 'b')] }], undefined, 'abc'],
  ])('%s', (_, nodeSelectorTerms, nodeSelector, rejected) => {
    const spec = { nodeSelector, affinity: { nodeAffinity: required({ nodeSelectorTerms }) } };
    expect(Object.keys(rejectedBy('NodeAffinity', spec, nodes)).join('')).toBe(rejected);
  });
});

describe('NodePorts', () => {
  const ports = (port = {}) => [{ containerPort: 80, hostPort: 80, ...port }];
  const using = (port?) => ({ container: { ports: ports(port) } });
  const sidecar = { initContainers: [{ name: 'proxy', restartPolicy: 'Always', ports: ports() }] };
  test.each([
    ['the protocol defaults to TCP', using({ protocol: 'TCP' }), using(), 34, true],
    ['another protocol is another port', using({ protocol: 'UDP' }), using(), 34, false],
    ['the default address clashes with every other', using({ hostIP: '127.0.0.1' }), using(), 34, true],
    [':: is no wildcard', using({ hostIP: '127.0.0.1' }), using({ hostIP: '::' }), 34, false],
    ['a terminating pod keeps its port', using(), { ...using(), ...terminating }, 34, true],
    ['a finished pod does not', using(), { ...using(), ...finished }, 34, false],
    ['a sidecar’s port counts from 1.34', using(), sidecar, 34, true],
    ['a sidecar’s port is overlooked before', using(), sidecar, 33, false],
  ])('%s', (_, spec, other, minor, clashes) => {
    const rejected = rejectedBy('NodePorts', spec, [node('a'), pod('other/p', { on: 'a', ...other })], { minor });
    expect(rejected).toEqual(clashes ? { a: 'port-taken' } : {});
  });
});

describe('NodeResourcesFit', () => {
  const other = (cpu, more = { on: 'a' }) => pod('other/p', { requests: { cpu }, ...more });
  test.each([
    ['an exact fit passes', { cpu: '1' }, [node('a'), other('3')], undefined],
    ['one millicore more fails', { cpu: '1001m' }, [node('a'), other('3')], 'cpu'],
    [
      'each lacking resource is named',
      { cpu: '5', memory: '17Gi', 'ephemeral-storage': '1Ti' },
      [node('a')],
      'cpu,memory,ephemeral-storage',
    ],
    ['a zero request passes on an overcommitted node', { cpu: '0' }, [node('a'), other('9')], undefined],
    ['the pod count applies without any request', undefined, [node('a', { pods: 1 }), other('0')], 'pods'],
    [
      'an absent resource counts as none',
      { 'hugepages-2Mi': '2Mi', 'x.test/gpu': '1' },
      [node('a')],
      'hugepages-2Mi,x.test/gpu',
    ],
    ['a terminating pod keeps its room', { cpu: '2' }, [node('a'), other('3', { on: 'a', ...terminating })], 'cpu'],
    ['a finished pod is invisible', { cpu: '2' }, [node('a'), other('3', { on: 'a', ...finished })], undefined],
    ['a nominated pod of equal priority holds room', { cpu: '2' }, [node('a'), other('3', nominated('a'))], 'cpu'],
    [
      'a nominated pod of lower priority does not',
      { cpu: '2' },
      [node('a'), other('3', { ...nominated('a'), priority: -1 })],
      undefined,
    ],
  ])('%s', (_, requests, objects, lacking) => {
    expect(rejectedBy('NodeResourcesFit', { requests }, objects).a).toBe(lacking);
  });

  test('a pod’s own nomination holds no room against it', () => {
    expect(rejectedBy('NodeResourcesFit', { requests: { cpu: '3' }, ...nominated('a') }, [node('a')])).toEqual({});
  });
});

describe('preemption', () => {
  const resident = (name, cpu, priority, more?) =>
    pod(`other/${name}`, { on: 'a', requests: { cpu }, priority, ...more });
  const full = [node('a'), resident('low', '1', 1), resident('middle', '1', 5), resident('equal', '2', 10)];
  const repelled = {
    affinity: {
      podAntiAffinity: required([
        { topologyKey: 'kubernetes.io/hostname', labelSelector: { matchLabels: { app: 'x' } }, namespaceSelector: {} },
      ]),
    },
  };
  test.each([
    ['the least important pods go, and no more than needed', { requests: { cpu: '1' } }, full, ['low']],
    ['several go if one is not enough', { requests: { cpu: '2' } }, full, ['middle', 'low']],
    ['a pod of equal priority never goes', { requests: { cpu: '3' } }, full, undefined],
    ['preemptionPolicy Never evicts nothing', { requests: { cpu: '1' }, preemptionPolicy: 'Never' }, full, undefined],
    ['no eviction lifts a selector', { requests: { cpu: '1' }, nodeSelector: { pool: 'x' } }, full, undefined],
    ['a pod that fits needs no victims', {}, full, []],
    ['an eviction lifts an anti-affinity', repelled, [...full, resident('x', '0', 1, { labels: { app: 'x' } })], ['x']],
  ])('%s', (_, spec, objects, victims) => {
    const { victimsOn, snapshot } = filtersFor({ priority: 10, ...spec }, objects);
    expect(victimsOn(snapshot.node('a'))?.map(({ name }) => name)).toEqual(victims);
  });
});
