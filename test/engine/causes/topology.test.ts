import { describe, expect, test } from 'vitest';
import { codesOf, explain, wordsOf } from '../../support/explain.js';
import { deployment, HOSTNAME, node, object, pod, withPods, ZONE } from '../../support/objects.js';
import { API, apartBy, api, applicable, besideBy, controlPlane, spread, writesOf } from '../../support/shapes.js';

const namespaces = ['shop', 'billing'].map((name) => object('v1', 'Namespace', name));

describe('a spread', () => {
  test('over a retired label is pointed at its successor', async () => {
    const diagnosis = await explain(API, [
      node('n', { zone: 'a' }),
      api(spread('failure-domain.beta.kubernetes.io/zone')),
    ]);
    expect(codesOf(diagnosis)).toEqual(['spread-label-missing']);
    expect(writesOf(diagnosis.fixes[0])).toEqual({ 'topologySpreadConstraints/0/topologyKey': ZONE });
  });

  test('that counts a tainted node is told to honour taints', async () => {
    const diagnosis = await explain(API, [node('n'), controlPlane(), api(spread(HOSTNAME), ['n', null])]);
    expect(codesOf(diagnosis)).toEqual(['spread-counts-unusable-domain']);
    expect(writesOf(diagnosis.fixes[0])).toEqual({ 'topologySpreadConstraints/0/nodeTaintsPolicy': 'Honor' });
  });

  test('with too few domains says how many there are', async () => {
    const diagnosis = await explain(API, [
      node('a', { zone: 'a' }),
      node('b', { zone: 'b' }),
      api(spread(ZONE, { minDomains: 3 }), ['a', 'b', null]),
    ]);
    expect(codesOf(diagnosis)).toEqual(['spread-too-few-domains']);
    expect(writesOf(diagnosis.fixes[0])).toEqual({ 'topologySpreadConstraints/0/minDomains': 2 });
  });

  test('into a full zone says where to add a node', async () => {
    const objects = [
      node('a', { zone: 'a' }),
      node('c', { zone: 'c' }),
      pod('shop/hog', { on: 'c', requests: { cpu: '4' } }),
    ];
    const diagnosis = await explain(API, [objects, api({ ...spread(ZONE), requests: { cpu: '1' } }, ['a', null])]);
    expect(codesOf(diagnosis)[0]).toBe('spread-skew');
    expect(diagnosis.fixes.map(({ title }) => title)).toContain(`Add a node with \`${ZONE}=c\``);
  });
});

describe('pod affinity', () => {
  const wantsLedger = api(besideBy(HOSTNAME, { app: 'ledger' }));

  test('finds its target in another namespace', async () => {
    const diagnosis = await explain(API, [
      namespaces,
      node('n'),
      pod('billing/ledger', { on: 'n', labels: { app: 'ledger' } }),
      wantsLedger,
    ]);
    expect(codesOf(diagnosis)).toEqual(['pod-affinity-unmatched']);
    expect(Object.values(writesOf(diagnosis.fixes[0]))).toEqual([['billing']]);
  });

  test('corrects a slip in its labels', async () => {
    const diagnosis = await explain(API, [
      node('n'),
      pod('shop/ledger', { on: 'n', labels: { app: 'Ledger' } }),
      wantsLedger,
    ]);
    expect(diagnosis.fixes[0]).toMatchObject({
      title: 'Look for `app=Ledger` instead of `app=ledger`',
      proof: 'simulated',
    });
  });

  test('follows a target that is stuck itself, and mends that one', async () => {
    const ledger = withPods(deployment('shop/ledger', { nodeSelector: { pool: 'highmem' } }), [null]);
    const diagnosis = await explain(API, [node('n', { labels: { pool: 'high-mem' } }), ledger, wantsLedger]);
    expect(wordsOf(diagnosis)).toContain('No node has pool=highmem');
    expect(diagnosis.fixes[0]).toMatchObject({ proof: 'modelled', steps: [{ target: { name: 'ledger' } }] });
  });

  test('ends when two pods wait for each other', async () => {
    const ledger = withPods(deployment('shop/ledger', besideBy(HOSTNAME, { app: 'api' })), [null]);
    expect(codesOf(await explain(API, [node('n'), ledger, wantsLedger]))).toEqual(['pod-affinity-unmatched']);
  });

  test("says that its target's node is full", async () => {
    const ledger = pod('shop/ledger', { on: 'full', labels: { app: 'ledger' }, requests: { cpu: '4' } });
    const diagnosis = await explain(API, [
      node('full'),
      node('idle'),
      ledger,
      api({ ...besideBy(HOSTNAME, { app: 'ledger' }), requests: { cpu: '1' } }),
    ]);
    expect(codesOf(diagnosis)[0]).toBe('pod-affinity-target-blocked');
    expect(diagnosis.summary).toMatch(/`full` is .*CPU short/);
  });
});

test('anti-affinity with more replicas than zones can fall back to one per node', async () => {
  const nodes = [node('a1', { zone: 'a' }), node('a2', { zone: 'a' })];
  const diagnosis = await explain(API, [nodes, api(apartBy(ZONE), ['a1', null])]);
  expect(codesOf(diagnosis)).toEqual(['anti-affinity-exhausted']);
  expect(applicable(diagnosis)[0].title).toContain('Keep the pods apart by node');
});

test('relaxing anti-affinity keeps a replica serving, or else comes after adding a node', async () => {
  const [two, one] = await Promise.all(
    [['a', 'b'], ['a']].map((names) =>
      explain(API, [names.map((name) => node(name)), api(apartBy(HOSTNAME), [...names, null])]),
    ),
  );
  expect(two.fixes[0].sideEffects).toContain('As few as 1 of 2 replicas serve meanwhile.');
  expect(one.fixes.map(({ title, sideEffects }) => sideEffects[1] ?? title)).toEqual([
    'Add a node',
    'No replica serves until the new one is ready.',
  ]);
});

test("another workload's anti-affinity is laid at its door", async () => {
  const diagnosis = await explain(API, [node('n'), withPods(deployment('shop/db', apartBy(HOSTNAME)), ['n']), api({})]);
  expect(diagnosis.causes).toMatchObject([{ code: 'repelled-by-other-pod', root: { kind: 'Deployment', name: 'db' } }]);
});

test('a host port names its holder and no bystander', async () => {
  const port = (hostPort) => ({ container: { ports: [{ containerPort: 1, hostPort }] } });
  const holders = [pod('edge/proxy', { on: 'n', ...port(443) }), pod('edge/exporter', { on: 'n', ...port(9100) })];
  const diagnosis = await explain(API, [node('n'), holders, api(port(443))]);
  expect(codesOf(diagnosis)).toEqual(['host-port-taken']);
  expect(wordsOf(diagnosis)).toContain('host port 443, already held by Pod edge/proxy');
  expect(wordsOf(diagnosis)).not.toContain('exporter');
});

test('a term that matches most pods is judged as one that matches few', async () => {
  const nodes = [node('a1', { zone: 'a' }), node('a2', { zone: 'a' }), node('b1', { zone: 'b' }), node('bare')];
  const blockedWith = async (matches) => {
    const crowd = Array.from({ length: matches }, (_, index) =>
      pod(`shop/web-${index}`, { on: 'a2', labels: { tier: 'web' } }),
    );
    const bystander = pod('shop/db', { on: 'b1', labels: { tier: 'db' } });
    const diagnosis = await explain(API, [nodes, crowd, bystander, api(apartBy(ZONE, { tier: 'web' }))]);
    return diagnosis.nodes.filter(({ blockers }) => blockers.length > 0).map(({ name }) => name);
  };
  expect(await blockedWith(1)).toEqual(['a1', 'a2']);
  expect(await blockedWith(40)).toEqual(['a1', 'a2']);
});
