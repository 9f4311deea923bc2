import { afterAll, beforeAll, expect, it } from 'vitest';
import { connect } from '../../../../src/cluster/api/client.js';
import { loadCluster } from '../../../../src/cluster/live/load.js';
import { diagnose } from '../../../../src/engine/pipeline/diagnose.js';
import { startControlPlane } from '../../../support/control-plane.js';

const NAMESPACE = 'ops';
const RBAC = 'rbac.authorization.k8s.io';
const metadata = (name) => ({ name, namespace: NAMESPACE });
const container = { name: 'main', image: 'example.test/kube-scheduler:v1.29.0', args: ['--scheduler-name=packer'] };

let plane;
beforeAll(async () => {
  plane = await startControlPlane({ scheduler: false, controllers: false });
});
afterAll(() => plane?.stop());

function bind(role, subject) {
  const roleRef = { apiGroup: RBAC, kind: 'ClusterRole', name: role };
  return plane.admin.apply({
    apiVersion: `${RBAC}/v1`,
    kind: 'ClusterRoleBinding',
    metadata: { name: `packer-${role}` },
    roleRef,
    subjects: [subject],
  });
}

async function answer() {
  const source = await loadCluster(connect({ kubeconfig: plane.kubeconfig }), { namespace: NAMESPACE });
  const { causes } = await diagnose({ kind: 'Pod', namespace: NAMESPACE, name: 'app' }, { ...source, now: Date.now() });
  return causes.flatMap(({ chain }) => chain).join('\n');
}

it("asks the real API server what a scheduler's service account lacks, until the stock roles cover it", async () => {
  const labels = { app: 'packer' };
  const spec = { containers: [container] };
  await plane.admin.apply({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: metadata('default') });
  const host = await plane.admin.apply({
    apiVersion: 'apps/v1',
    kind: 'StatefulSet',
    metadata: metadata('packer'),
    spec: { serviceName: 'none', selector: { matchLabels: labels }, template: { metadata: { labels }, spec } },
  });
  const ownerReferences = [
    { apiVersion: 'apps/v1', kind: 'StatefulSet', name: 'packer', uid: host.metadata.uid, controller: true },
  ];
  await plane.admin.apply(
    {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: { ...metadata('packer-0'), labels, ownerReferences },
      spec: { ...spec, nodeName: 'n1' },
    },
    {
      apiVersion: 'v1',
      kind: 'Pod',
      metadata: metadata('app'),
      spec: { schedulerName: 'packer', containers: [{ name: 'main', image: 'example.test/app:1' }] },
    },
  );
  const status = { phase: 'Running', conditions: [{ type: 'Ready', status: 'True' }] };
  await plane.admin.patch(
    { apiVersion: 'v1', kind: 'Pod', ...metadata('packer-0') },
    { status },
    { type: 'merge', subresource: 'status' },
  );
  expect(await answer()).toMatch(/RBAC does not allow .* list `pods`/);

  await bind('system:kube-scheduler', { kind: 'ServiceAccount', ...metadata('default') });
  await expect.poll(answer).toMatch(/RBAC does not allow .* to list `storageclasses\.storage\.k8s\.io`\.$/m);

  await bind('system:volume-scheduler', { kind: 'Group', apiGroup: RBAC, name: `system:serviceaccounts:${NAMESPACE}` });
  await expect.poll(answer).not.toContain('RBAC');
});
