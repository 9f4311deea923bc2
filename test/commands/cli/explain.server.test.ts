import { afterAll, beforeAll, expect, test } from 'vitest';
import { startControlPlane } from '../../support/control-plane.js';
import { deployment, node, object } from '../../support/objects.js';
import { waitFor } from '../../support/wait.js';
import { runCli } from './cli.js';

const RBAC = 'rbac.authorization.k8s.io';
let plane;

beforeAll(async () => {
  plane = await startControlPlane();
  const container = { env: [{ name: 'PASSWORD', value: 'hunter2' }], args: ['--token=hunter2'] };
  await plane.admin.apply(
    node('n1', { labels: { pool: 'high-mem' } }),
    deployment('shop/api', { nodeSelector: { pool: 'highmem' }, container, annotations: { note: 'hunter2' } }),
  );
  await waitFor('the refusal', async () => {
    const events = await plane.admin.list('v1', 'Event', { namespace: 'shop' });
    return events.some(({ reason }) => reason === 'FailedScheduling');
  });
});
afterAll(() => plane?.stop());

test('a snapshot holds no secret, and replays as the same diagnosis', async () => {
  const env = { KUBECONFIG: plane.kubeconfig };
  const ask = ['explain', 'shop/deploy/api', '-o', 'json'];
  const [live, saved] = await Promise.all([runCli(ask, { env }), runCli(['snapshot'], { env })]);
  expect(saved.stdout).toContain('PASSWORD');
  expect(saved.stdout).not.toContain('hunter2');
  const replayed = await runCli([...ask, '-f', '-'], { input: saved.stdout });
  expect(JSON.parse(live.stdout).causes[0].code).toBe('node-selector-unmatched');
  expect(JSON.parse(replayed.stdout)).toEqual({
    ...JSON.parse(live.stdout),
    observedAt: JSON.parse(saved.stdout).savedAt,
  });
});

test("with rights in one namespace it uses the context's, and says what it could not see", async () => {
  const token = await plane.serviceAccountToken('shop', 'tenant');
  const roleRef = { apiGroup: RBAC, kind: 'ClusterRole', name: 'view' };
  const subjects = [{ kind: 'ServiceAccount', namespace: 'shop', name: 'tenant' }];
  await plane.admin.apply(object(`${RBAC}/v1`, 'RoleBinding', 'shop/tenant', { roleRef, subjects }));
  const kubeconfig = ['--kubeconfig', plane.kubeconfigFor({ token, namespace: 'shop' })];
  const [own, other] = await Promise.all([
    runCli(['explain', '-o', 'json', ...kubeconfig]),
    runCli(['explain', '-n', 'kube-system', ...kubeconfig]),
  ]);
  const [diagnosis] = JSON.parse(own.stdout).items;
  expect(diagnosis.workload.name).toBe('api');
  expect(diagnosis.notChecked.join(' ')).toMatch(/Node\b.* objects: not permitted/);
  expect(diagnosis.summary).not.toMatch(/has no nodes|no node has/i);
  expect(diagnosis.fixes.filter(({ proof }) => proof === 'simulated')).toEqual([]);
  expect(other).toMatchObject({ code: 1, stdout: '', stderr: expect.stringMatching(/Pod objects: not permitted/) });
});
