import { describe, expect, test } from 'vitest';
import { whereByHand } from '../../../src/engine/fixes/mutability.js';
import { codesOf, explain } from '../../support/explain.js';
import { daemonSet, job, node, object, statefulSet, withPods } from '../../support/objects.js';
import { API, api } from '../../support/shapes.js';

describe('declared features', () => {
  const FEATURE = 'RestartAllContainersOnContainerExits';
  const restartPolicyRules = [{ action: 'RestartAllContainers', exitCodes: { operator: 'In', values: [9] } }];
  const app = api({ container: { restartPolicy: 'Always', restartPolicyRules } });
  const declaring = (name, ...declaredFeatures) => ({
    ...node(name),
    status: { ...node(name).status, declaredFeatures },
  });
  const rejected = ({ nodes }) => nodes.filter(({ blockers }) => blockers.length > 0).map(({ name }) => name);

  test('a node that lacks one is to be upgraded', async () => {
    const diagnosis = await explain(API, [node('old'), app], { version: 'v1.36.0' });
    expect(codesOf(diagnosis)).toEqual(['node-feature-missing']);
    expect(diagnosis.nodes[0].blockers).toMatchObject([{ plugin: 'NodeDeclaredFeatures' }]);
    expect(diagnosis.fixes[0].title).toContain('Upgrade `old` to Kubernetes 1.36');
  });

  test.each([
    ['v1.37.0', [declaring('new', FEATURE), declaring('old', 'Other')], ['old']],
    ['v1.35.0', [declaring('new', FEATURE), node('old')], ['old']],
    ['v1.35.0', [node('old')], []],
  ])('on %s, case %#', async (version, nodes, names) => {
    expect(rejected(await explain(API, [nodes, app], { version }))).toEqual(names);
  });
});

describe('a CSI driver that prevents scheduling', () => {
  const DRIVER = 'disk.csi.example.test';
  const storage = (kind, name, rest) => object('storage.k8s.io/v1', kind, name, rest);
  const ask = (preventPodSchedulingIfMissing, ...objects) =>
    explain(
      API,
      [
        node('a', { taints: ['team=shop:NoSchedule'] }),
        storage('CSIDriver', DRIVER, { spec: { preventPodSchedulingIfMissing } }),
        storage('StorageClass', 'disk', { provisioner: DRIVER, volumeBindingMode: 'WaitForFirstConsumer' }),
        object('v1', 'PersistentVolumeClaim', 'shop/data', { spec: { storageClassName: 'disk' } }),
        api({
          tolerations: [{ operator: 'Exists' }],
          volumes: [{ name: 'v', persistentVolumeClaim: { claimName: 'data' } }],
        }),
        objects,
      ],
      { version: 'v1.37.0' },
    );

  test('is followed to its DaemonSet', async () => {
    const container = { args: [`--kubelet-registration-path=/var/lib/kubelet/plugins/${DRIVER}/csi.sock`] };
    const plugin = daemonSet('storage/disk', { image: 'example.test/csi-node-driver-registrar:v2', container });
    const diagnosis = await ask(true, withPods(plugin, []));
    expect(codesOf(diagnosis)[0]).toBe('csi-plugin-missing');
    expect(diagnosis.fixes[0].steps[0].target).toMatchObject({ kind: 'DaemonSet', name: 'disk' });
  });

  test('is to be installed where nothing provides it', async () => {
    expect((await ask(true)).fixes[0].title).toBe(`Install the node plugin of \`${DRIVER}\``);
  });

  test('rejects no node where it is registered, or has not opted in', async () => {
    const registered = storage('CSINode', 'a', { spec: { drivers: [{ name: DRIVER, nodeID: 'a' }] } });
    for (const { nodes } of [await ask(true, registered), await ask(false)]) expect(nodes[0].blockers).toEqual([]);
  });
});

test.each([
  [undefined, 3],
  [2, 2],
  ['70%', 2],
])("a StatefulSet's maxUnavailable of %s leaves %i of 4 replicas serving", async (maxUnavailable, serving) => {
  const spec = { podManagementPolicy: 'Parallel', updateStrategy: { rollingUpdate: { maxUnavailable } } };
  const set = statefulSet('shop/db', { replicas: 4, requests: { cpu: '1' }, nodeSelector: { pool: 'db' }, spec });
  const nodes = [node('a'), node('b', { labels: { pool: 'db' }, taints: ['team=x:NoSchedule'] })];
  const { fixes } = await explain('shop/db-3', [nodes, withPods(set, ['a', 'a', 'a', null])], { version: 'v1.37.0' });
  const effects = fixes.find(({ title }) => title.startsWith('Tolerate')).sideEffects.join();
  expect(/As few as (\d)/.exec(effects)?.[1] ?? '3').toBe(String(serving));
});

test.each([
  [36, {}, { requests: { cpu: '1' } }, true],
  [35, {}, { requests: { cpu: '1' } }, false],
  [36, { active: 1 }, { requests: { cpu: '1' } }, false],
  [36, { conditions: [] }, { requests: { cpu: '1' } }, false],
  [36, {}, { requests: { cpu: '1' }, image: 'example.test/app:2' }, false],
])('on 1.%i a suspended Job with status %j can be patched to %j: %s', (minor, status, shape, patchable) => {
  const suspended = (options) => ({
    ...job('shop/load', { spec: { suspend: true }, ...options }),
    status: { conditions: [{ type: 'Suspended', status: 'True' }], ...status },
  });
  const edit = { before: suspended({ requests: { cpu: '9' } }), after: suspended(shape) };
  expect(whereByHand(edit, minor) === undefined).toBe(patchable);
});
