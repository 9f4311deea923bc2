import { expect, test } from 'vitest';
import { isPermissible } from '../../../src/engine/fixes/guard.js';
import { CONTROL_PLANE, deployment, job, object, pod } from '../../support/objects.js';

const patch = (before, after) => ({
  verb: 'patch',
  before: deployment('shop/api', before),
  after: deployment('shop/api', after),
});
const tolerate = (toleration) => patch({}, { tolerations: [toleration] });
const remove = (object) => ({ verb: 'delete', object });
const claim = (more) => object('v1', 'PersistentVolumeClaim', 'shop/data', more);

test.each([
  ['a wildcard toleration', tolerate({ operator: 'Exists' }), false],
  ['a control-plane toleration', tolerate({ key: CONTROL_PLANE }), false],
  ['tolerating an unready node', tolerate({ key: 'node.kubernetes.io/not-ready' }), false],
  ['tolerating pressure', tolerate({ key: 'node.kubernetes.io/memory-pressure' }), false],
  ['tolerating a starting node', tolerate({ key: 'node.cloudprovider.kubernetes.io/uninitialized' }), false],
  ['tolerating a node on its way out', tolerate({ key: 'karpenter.sh/disrupted' }), false],
  ['tolerating a dedicated node', tolerate({ key: 'dedicated', value: 'db' }), true],
  ['scaling down', patch({ replicas: 3 }, { replicas: 2 }), false],
  ['removing a gate', patch({ schedulingGates: [{ name: 'example.test/gate' }] }, {}), false],
  ['deleting a volume', remove(object('v1', 'PersistentVolume', 'disk')), false],
  [
    'deleting a claim that was once bound',
    remove(claim({ annotations: { 'pv.kubernetes.io/bind-completed': 'yes' }, status: { phase: 'Lost' } })),
    false,
  ],
  ['deleting a claim that never was', remove(claim({ status: { phase: 'Pending' } })), true],
  ['deleting a pod without a controller', remove(pod('shop/solo')), false],
  ["deleting a Job's pod, which counts as a failure", remove(pod('shop/load-0', { owner: job('shop/load') })), false],
])('%s', (_, action, permitted) => {
  expect(isPermissible({ proposals: [], actions: [action] }, { pod: pod('shop/api-0') })).toBe(permitted);
});
