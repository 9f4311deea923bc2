import { describe, expect, test } from 'vitest';
import { codesOf, explain, wordsOf } from '../../support/explain.js';
import { CONTROL_PLANE, node, pod } from '../../support/objects.js';
import { API, api, applicable, controlPlane, nodeAffinity, writesOf } from '../../support/shapes.js';

describe('a selector that no node matches', () => {
  test.each([
    ['punctuation in a value', { tier: 'frontend' }, { tier: 'front-end' }],
    ['case in a value', { disk: 'SSD' }, { disk: 'ssd' }],
    ['swapped letters', { pool: 'bacth' }, { pool: 'batch' }],
    ['punctuation in a key', { disktype: 'ssd' }, { 'disk-type': 'ssd' }],
    ['a missing prefix', { nodegroup: 'web' }, { 'eks.amazonaws.com/nodegroup': 'web' }],
    [
      'a retired label',
      { 'beta.kubernetes.io/instance-type': 'm5.large' },
      { 'node.kubernetes.io/instance-type': 'm5.large' },
    ],
    [
      'a role marked "true" instead of ""',
      { 'node-role.kubernetes.io/worker': '' },
      { 'node-role.kubernetes.io/worker': 'true' },
    ],
    ["uname's word for an architecture", { 'kubernetes.io/arch': 'x86_64' }, { 'kubernetes.io/arch': 'amd64' }],
  ])('is corrected for %s', async (_, nodeSelector, labels) => {
    const diagnosis = await explain(API, [node('plain'), node('wanted', { labels }), api({ nodeSelector })]);
    expect(codesOf(diagnosis)).toEqual(['node-selector-unmatched']);
    expect(applicable(diagnosis)).toMatchObject([
      { proof: 'simulated', outcome: 'The pod fits, for example on `wanted`.' },
    ]);
  });

  test.each([
    ['batch-b', 'batch-a'],
    ['us-east-1c', 'us-east-1a'],
    ['m6i.large', 'm5.large'],
    ['a100', 'v100'],
  ])('does not take %s for a slip for %s', async (wanted, existing) => {
    const diagnosis = await explain(API, [
      node('n', { labels: { kind: existing } }),
      api({ nodeSelector: { kind: wanted } }),
    ]);
    expect(diagnosis.summary).not.toContain('similar');
    expect(diagnosis.fixes.map(({ title }) => title).join()).not.toContain('instead of');
  });

  test('is corrected inside node affinity', async () => {
    const affinity = nodeAffinity([{ key: 'pool', operator: 'In', values: ['highmem'] }]);
    const diagnosis = await explain(API, [node('big', { labels: { pool: 'high-mem' } }), api(affinity)]);
    expect(diagnosis.summary).toContain('node affinity');
    expect(Object.values(writesOf(diagnosis.fixes[0]))).toEqual(['high-mem']);
  });

  test('dropping the only term removes the affinity, since an empty term matches nothing', async () => {
    const diagnosis = await explain(API, [node('n'), api(nodeAffinity([{ key: 'accelerator', operator: 'Exists' }]))]);
    expect(diagnosis.fixes[0].proof).toBe('simulated');
    expect(writesOf(diagnosis.fixes[0])).toStrictEqual({ affinity: undefined });
  });

  test('never drops the architecture', async () => {
    const diagnosis = await explain(API, [
      node('n', { labels: { 'kubernetes.io/arch': 'amd64' } }),
      api({ nodeSelector: { 'kubernetes.io/arch': 'arm64' } }),
    ]);
    expect(applicable(diagnosis)).toEqual([]);
  });

  test('never unpins a pod from the node that holds its files', async () => {
    const shape = {
      nodeSelector: { 'kubernetes.io/hostname': 'retired' },
      volumes: [{ name: 'data', hostPath: { path: '/data' } }],
    };
    expect(applicable(await explain(API, [node('n'), api(shape)]))).toEqual([]);
  });

  test('that names a taint gets the label added', async () => {
    const shape = { nodeSelector: { dedicated: 'ml' }, tolerations: [{ key: 'dedicated', value: 'ml' }] };
    const diagnosis = await explain(API, [
      node('plain'),
      node('ml', { taints: ['dedicated=ml:NoSchedule'] }),
      api(shape),
    ]);
    expect(codesOf(diagnosis)[0]).toBe('selector-names-taint');
    expect(diagnosis.fixes[0]).toMatchObject({
      title: 'Label `ml` with `dedicated=ml`',
      proof: 'simulated',
      platform: ['nodes'],
    });
  });

  test('is a conflict when only the combination fails', async () => {
    const nodes = [node('a', { labels: { disk: 'ssd' } }), node('b', { labels: { pool: 'web' } })];
    const diagnosis = await explain(API, [nodes, api({ nodeSelector: { disk: 'ssd', pool: 'web' } })]);
    expect(codesOf(diagnosis)).toEqual(['node-selector-conflict']);
    expect(wordsOf(diagnosis)).toContain('No node has disk=ssd and pool=web together');
  });

  test('is a contradiction when selector and affinity want two values of one label', async () => {
    const nodes = ['web', 'db'].map((pool) => node(pool, { labels: { pool } }));
    const shape = { nodeSelector: { pool: 'web' }, ...nodeAffinity([{ key: 'pool', operator: 'In', values: ['db'] }]) };
    expect((await explain(API, [nodes, api(shape)])).summary).toContain('contradict');
  });
});

describe('a taint', () => {
  const reserved = node('db-1', { labels: { pool: 'db' }, taints: ['dedicated=db:NoSchedule'] });

  test('gets one exact toleration', async () => {
    const diagnosis = await explain(API, [node('plain'), reserved, api({ nodeSelector: { pool: 'db' } })]);
    expect(codesOf(diagnosis)).toEqual(['taint-untolerated']);
    expect(writesOf(diagnosis.fixes[0])).toEqual({
      tolerations: [{ key: 'dedicated', operator: 'Equal', value: 'db', effect: 'NoSchedule' }],
    });
    expect(diagnosis.fixes[0].tolerates).toEqual(['dedicated=db:NoSchedule']);
  });

  test.each([
    [{ key: 'dedicated', value: 'DB', effect: 'NoSchedule' }, 'has the value DB'],
    [{ key: 'dedicated', effect: 'NoSchedule' }, 'has the value ""'],
    [{ key: 'dedicated', value: 'db', effect: 'NoExecute' }, 'only with the effect NoExecute'],
    [{ key: 'dedicatd', value: 'db', effect: 'NoSchedule' }, 'not quite dedicated'],
  ])('names the near miss %j, even while ordinary nodes are merely full', async (toleration, words) => {
    const diagnosis = await explain(API, [
      node('small', { cpu: 1 }),
      reserved,
      api({ tolerations: [toleration], requests: { cpu: '2' } }),
    ]);
    expect(codesOf(diagnosis)[0]).toBe('taint-untolerated');
    expect(wordsOf(diagnosis)).toContain(words);
  });

  test("of another team's pool is neither blamed nor tolerated when the pod's own nodes are full", async () => {
    const diagnosis = await explain(API, [
      node('n'),
      pod('shop/hog', { on: 'n', requests: { cpu: '4' } }),
      reserved,
      api({ requests: { cpu: '1' } }),
    ]);
    expect(codesOf(diagnosis)).not.toContain('taint-untolerated');
    expect(diagnosis.fixes.flatMap((fix) => fix.tolerates)).toEqual([]);
  });

  test('of the control plane is tolerated only for a workload that asks for those nodes', async () => {
    expect(applicable(await explain(API, [controlPlane(), api({})]))).toEqual([]);
    const tolerations = [{ key: 'node-role.kubernetes.io/master', effect: 'NoSchedule' }];
    const diagnosis = await explain(API, [controlPlane(), api({ tolerations })]);
    expect(wordsOf(diagnosis)).toContain('before Kubernetes renamed it');
    expect(diagnosis.fixes[0].tolerates).toEqual([`${CONTROL_PLANE}:NoSchedule`]);
  });
});
