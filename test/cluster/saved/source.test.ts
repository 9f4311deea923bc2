import { expect, test } from 'vitest';
import { inCurrentShape } from '../../../src/cluster/device-versions.js';
import { sourceFromObjects } from '../../../src/cluster/saved/source.js';
import { object } from '../../support/objects.js';

const RBAC = 'rbac.authorization.k8s.io/v1';

test('a Secret is only ever its metadata, without annotations', async () => {
  const secret = object('v1', 'Secret', 'shop/db', { annotations: { copy: 'hunter2' }, data: { password: 'hunter2' } });
  const { lookup } = sourceFromObjects([secret]);
  const read = await lookup.list({ apiVersion: 'v1', kind: 'Secret', namespace: 'shop' });
  expect(read.value).toHaveLength(1);
  expect(JSON.stringify(read)).not.toContain('hunter2');
});

test('saved RBAC objects decide access, and a role that is not among them leaves it unknown', async () => {
  const binding = (kind, id, role, name) =>
    object(RBAC, kind, id, {
      roleRef: { kind: 'ClusterRole', name: role },
      subjects: [{ kind: 'ServiceAccount', namespace: 'ops', name }],
    });
  const { lookup } = sourceFromObjects([
    object(RBAC, 'ClusterRole', 'binder', {
      rules: [{ apiGroups: [''], resources: ['pods/binding'], verbs: ['create'] }],
    }),
    binding('RoleBinding', 'shop/b', 'binder', 'scheduler'),
    binding('ClusterRoleBinding', 'c', 'unsaved', 'other'),
  ]);
  const ask = (name, namespace, subresource) =>
    lookup.allows({
      serviceAccount: { namespace: 'ops', name },
      verb: 'create',
      group: '',
      resource: 'pods',
      subresource,
      namespace,
    });
  expect((await ask('scheduler', 'shop', 'binding')).value).toBe(true);
  expect((await ask('scheduler', 'shop', undefined)).value).toBe(false);
  expect((await ask('scheduler', 'bank', 'binding')).value).toBe(false);
  expect((await ask('other', 'shop', 'binding')).status).toBe('unknown');
});

test('device kinds of v1beta1 are read in their v1 shape, and alpha ones not at all', () => {
  const beta = (kind, spec) => inCurrentShape(object('resource.k8s.io/v1beta1', kind, 'x', { spec })).spec;
  expect(beta('ResourceClaim', { devices: { requests: [{ name: 'gpu', deviceClassName: 'big', count: 2 }] } })).toEqual(
    {
      devices: { requests: [{ name: 'gpu', exactly: { deviceClassName: 'big', count: 2 } }] },
    },
  );
  expect(beta('ResourceSlice', { devices: [{ name: 'gpu-0', basic: { attributes: {} } }] }).devices).toEqual([
    { name: 'gpu-0', attributes: {} },
  ]);
  expect(() => inCurrentShape(object('resource.k8s.io/v1alpha3', 'ResourceClaim', 'x'))).toThrow();
});
