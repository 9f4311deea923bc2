import { expect, test } from 'vitest';
import { Redactor } from '../../../src/cluster/snapshot-export/redact.js';
import { deployment, object, pod } from '../../support/objects.js';

const SECRET = 'hunter2';
const container = {
  command: ['/bin/scheduler', SECRET, `--password=${SECRET}`, '--scheduler-name', 'batch', '--dry-run', SECRET],
  args: [`exec run --config=/etc/config.yaml --token ${SECRET}`, `--config=https://me:${SECRET}@example.test`],
  env: [
    { name: 'PASSWORD', value: SECRET },
    { name: 'SCHEDULER_NAME', value: 'batch' },
  ],
  livenessProbe: { exec: { command: ['check', SECRET] } },
  readinessProbe: {
    httpGet: { path: `/ready?key=${SECRET}`, httpHeaders: [{ name: 'Authorization', value: SECRET }] },
  },
  lifecycle: { preStop: { exec: { command: [SECRET] } } },
};
const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': SECRET, 'linkerd.io/inject': 'enabled' };
const terminated = { exitCode: 1, reason: 'Error', message: SECRET };
const policy = `kind: KubeSchedulerConfiguration # ${SECRET}\nextenders: [{tlsConfig: {keyData: ${SECRET}}}]\nprofiles: [{schedulerName: batch}]`;

test.each([
  pod('a/b', { container, annotations, status: { containerStatuses: [{ name: 'main', lastState: { terminated } }] } }),
  pod('a/b', { volumes: [{ flexVolume: { options: { key: SECRET } } }, { gitRepo: { repository: SECRET } }] }),
  deployment('a/b', { container, annotations }),
  object('apps/v1', 'ControllerRevision', 'a/b', { data: deployment('a/b', { container }) }),
  object('v1', 'Secret', 'a/b', { annotations, data: { key: SECRET } }),
  object('v1', 'ConfigMap', 'a/b', { data: { key: SECRET, status: SECRET, policy }, binaryData: { key: SECRET } }),
  object('v1', 'PersistentVolume', 'b', {
    spec: { mountOptions: [SECRET], csi: { volumeAttributes: { key: SECRET } } },
  }),
  object('storage.k8s.io/v1', 'StorageClass', 'b', { parameters: { restuserkey: SECRET } }),
  object('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', 'b', {
    webhooks: [{ clientConfig: { url: `https://example.test/${SECRET}` } }],
  }),
  object('argoproj.io/v1alpha1', 'Application', 'a/b', {
    spec: { source: { repoURL: `https://me:${SECRET}@example.test/x`, helm: { values: SECRET } } },
  }),
  object('karpenter.k8s.aws/v1', 'EC2NodeClass', 'b', { spec: { userData: SECRET } }),
  object('kueue.x-k8s.io/v1beta1', 'Workload', 'a/b', { spec: { podSets: [deployment('a/b', { container }).spec] } }),
  object('example.test/v1', 'Database', 'a/b', { spec: { password: SECRET }, status: { dsn: SECRET } }),
])('no secret is left in a $kind (%#)', (original) => {
  expect(JSON.stringify(original)).toContain(SECRET);
  expect(JSON.stringify(new Redactor().object(original))).not.toContain(SECRET);
});

test('what causes read is kept', () => {
  const redactor = new Redactor();
  const { metadata, spec } = redactor.object(
    pod('a/b', { container, annotations, labels: { env: 'prod', args: 'x' } }),
  );
  const [{ command, args, env }] = spec.containers;
  expect(command.filter((word) => !word.startsWith('hidden-'))).toEqual([
    '/bin/scheduler',
    '--scheduler-name',
    'batch',
    '--dry-run',
  ]);
  expect(args[0]).toMatch(/^hidden-\d+ --config=\/etc\/config.yaml$/);
  expect(env[1]).toEqual({ name: 'SCHEDULER_NAME', value: 'batch' });
  expect(metadata).toMatchObject({
    labels: { env: 'prod', args: 'x' },
    annotations: { 'linkerd.io/inject': 'enabled' },
  });
  const { data } = redactor.object(object('v1', 'ConfigMap', 'a/b', { data: { key: SECRET, policy } }));
  expect(data).toEqual({ key: '', policy: expect.stringContaining('schedulerName: batch') });
});

test('hidden values still show whether two revisions differ', () => {
  const redactor = new Redactor();
  const hidden = (value) =>
    redactor.object(pod('a/b', { container: { env: [{ name: 'A', value }] } })).spec.containers[0].env[0].value;
  expect(hidden('one')).toBe(hidden('one'));
  expect(hidden('one')).not.toBe(hidden('two'));
});
