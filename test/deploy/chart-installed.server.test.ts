import { execFile } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { offLimitsIn } from '../../src/bot/fixes/fields.js';
import { connect } from '../../src/cluster/api/client.js';
import { guardedPatch } from '../../src/engine/fixes/steps.js';
import { refOf } from '../../src/model/reference.js';
import { installChart, renderChart } from '../support/chart.js';
import { startControlPlane } from '../support/control-plane.js';
import { object } from '../support/objects.js';
import { waitFor } from '../support/wait.js';
import { claim, OBJECTS, owned } from './guarded-objects.js';

const values = {
  replicas: 2,
  redis: {},
  priorityClassName: 'system-cluster-critical',
  admissionPolicy: { webhookAnnotations: ['example.test/stamp'] },
  networkPolicy: { enabled: true },
  podDisruptionBudget: { enabled: true },
  config: {
    remediation: {
      customResources: ['databases.example.test'],
      platform: ['nodes', 'volumes', 'quotas', 'classes', 'meshOptOut'],
      operators: [
        { slackUsers: ['U0PLATFORM'], kubernetesGroups: ['why-pending:platform'] },
        { slackUsers: ['U0SHOP'], kubernetesGroups: ['why-pending:shop'], namespaces: ['shop'] },
        { slackUsers: ['U0BANK'], kubernetesGroups: ['why-pending:bank'], namespaces: ['ba*', '*-bank'] },
      ],
    },
  },
};

let plane;
let bot;
let admin;
const stored = {};
const as = (group, person) =>
  bot.as({ user: 'why-pending:operator', groups: [group], extra: { 'slack-user': [person] } });
const platform = () => as('why-pending:platform', 'U0PLATFORM');
const patch = (name, path, value, { api = platform(), subresource = undefined } = {}) =>
  api.patch(
    { ...refOf(stored[name]), subresource },
    [{ op: value === undefined ? 'remove' : /\/\d+$/.test(path) ? 'replace' : 'add', path, value }],
    { dryRun: true },
  );
const remove = (name) => platform().delete(refOf(stored[name]), { uid: stored[name].metadata.uid, dryRun: true });
/** What the bot's own rule for buttons says of the same change. */
const offLimits = async (name, path, value) => {
  const after = await patch(name, path, value, { api: admin });
  const bare = ({ metadata: { labels, annotations = {}, ownerReferences }, spec }) => ({
    ...stored[name],
    metadata: {
      labels,
      ownerReferences,
      annotations: { ...annotations, 'deprecated.daemonset.template.generation': '' },
    },
    spec,
  });
  return offLimitsIn({
    verb: 'patch',
    target: refOf(stored[name]),
    patchType: 'json',
    body: guardedPatch(bare(stored[name]), bare(after)),
  });
};
const POD = '/spec/template/spec';
const MAIN = `${POD}/containers/0`;

beforeAll(async () => {
  plane = await startControlPlane({ scheduler: false, controllers: false });
  bot = connect({ kubeconfig: (await installChart(plane, values)).kubeconfig });
  admin = connect({ kubeconfig: plane.kubeconfig });
  for (const [name, manifest] of Object.entries(OBJECTS)) stored[name] = await plane.admin.apply(manifest);
});

afterAll(async () => {
  bot?.close();
  admin?.close();
  await plane?.stop();
});

test("the chart's pods pass the restricted Pod Security level, and an upgrade keeps Redis's password", async () => {
  const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
  await plane.admin.apply(object('v1', 'Namespace', 'strict', { labels }));
  const read = (apiVersion, kind, name) => plane.admin.get({ apiVersion, kind, namespace: 'why-pending', name });
  for (const workload of [
    await read('apps/v1', 'Deployment', 'why-pending'),
    await read('apps/v1', 'StatefulSet', 'why-pending-redis'),
  ]) {
    const { spec } = workload.spec.template;
    const volumes = spec.volumes ?? [{ name: 'data', emptyDir: {} }];
    const admitted = await plane.admin.apply(
      object('v1', 'Pod', `strict/${workload.metadata.name}`, { spec: { ...spec, volumes } }),
    );
    expect(admitted.spec.priority).toBe(2_000_000_000);
    expect(admitted.spec.containers[0].securityContext.readOnlyRootFilesystem).toBe(true);
  }
  const { data } = await read('v1', 'Secret', 'why-pending-redis');
  const { notes } = await installChart(plane, values);
  expect((await read('v1', 'Secret', 'why-pending-redis')).data).toEqual(data);
  expect(notes).toContain('no default StorageClass');
});

test('a rendered chart’s Job makes Redis’s password once, and applying the chart again keeps it', async () => {
  const rendered = (await renderChart()).filter(
    ({ kind, metadata }) => kind === 'Secret' || metadata.name.endsWith('-password'),
  );
  const objects = JSON.parse(JSON.stringify(rendered).replaceAll('why-pending-redis', 'rendered-redis'));
  const [job, secret] = ['Job', 'Secret'].map((wanted) => objects.find(({ kind }) => kind === wanted));
  const { serviceAccountName, containers } = job.spec.template.spec;
  const [{ command, env }] = containers;
  const [tokenFile, caFile] = ['token', 'ca'].map((name) => join(plane.folder, `job-${name}`));
  const [{ cluster }] = parse(readFileSync(plane.kubeconfig, 'utf8')).clusters;
  writeFileSync(
    caFile,
    cluster['certificate-authority']
      ? readFileSync(cluster['certificate-authority'])
      : atob(cluster['certificate-authority-data']),
  );
  const { hostname, port } = new URL(plane.url);

  async function sync() {
    await plane.admin.apply(...objects);
    writeFileSync(tokenFile, await plane.serviceAccountToken('why-pending', serviceAccountName));
    const variables = {
      ...Object.fromEntries(env.map(({ name, value }) => [name, value])),
      KUBERNETES_SERVICE_HOST: hostname,
      KUBERNETES_SERVICE_PORT: port,
      TOKEN_FILE: tokenFile,
      NODE_EXTRA_CA_CERTS: caFile,
    };
    await expect.poll(() => promisify(execFile)(process.execPath, command.slice(1), { env: variables })).toBeDefined();
    return atob((await plane.admin.get(refOf(secret))).data.REDIS_PASSWORD);
  }

  const password = await sync();
  expect(password).toMatch(/^[\da-f]{48}$/);
  expect(await sync()).toBe(password);
});

describe('RBAC', () => {
  test("the bot's own identity can persist nothing, of any kind that the server has, and reads no Secret", async () => {
    const { groups } = await plane.admin.request('GET', '/apis');
    const allowed = [];
    for (const { name: group, preferredVersion } of [{ name: '' }, ...groups]) {
      const { resources } = await plane.admin.request(
        'GET',
        group ? `/apis/${preferredVersion.groupVersion}` : '/api/v1',
      );
      const checks = resources.flatMap(({ name, verbs }) =>
        verbs
          .filter((verb) => name === 'secrets' || !['get', 'list', 'watch'].includes(verb))
          .map(async (verb) => {
            const [resource, subresource] = name.split('/');
            if (await bot.can({ verb, group, resource, subresource, namespace: 'why-pending' })) allowed.push(name);
          }),
      );
      await Promise.all(checks);
    }
    // Reviews are questions: the server stores none.
    expect(allowed.sort()).toEqual([
      'selfsubjectaccessreviews',
      'selfsubjectreviews',
      'selfsubjectrulesreviews',
      'subjectaccessreviews',
    ]);
    await expect(patch('api', `${POD}/nodeSelector/pool`, 'b', { api: bot })).rejects.toMatchObject({ status: 403 });
  });

  test.each([
    [{ user: 'admin' }],
    [{ user: 'why-pending:operator', groups: ['system:masters'] }],
    [{ user: 'why-pending:operator', groups: ['why-pending:other'] }],
    [{ user: 'why-pending:operator', groups: ['why-pending:shop'], extra: { 'slack-user': ['U0UNLISTED'] } }],
  ])('the bot may not act as %j', async (identity) => {
    await expect(patch('api', `${POD}/nodeSelector/pool`, 'b', { api: bot.as(identity) })).rejects.toMatchObject({
      status: 403,
      message: expect.stringContaining('cannot impersonate'),
    });
  });

  test('an operator outside their namespace is refused by Kubernetes itself', async () => {
    const api = as('why-pending:shop', 'U0SHOP');
    await expect(patch('api', `${POD}/nodeSelector`, { pool: 'b' }, { api })).resolves.toBeDefined();
    await expect(patch('ledger', `${POD}/nodeSelector`, { pool: 'b' }, { api })).rejects.toMatchObject({ status: 403 });
    await expect(patch('node', '/spec/unschedulable', undefined, { api })).rejects.toMatchObject({ status: 403 });
  });
});

describe('the admission policy', () => {
  const toleration = { key: 'dedicated', value: 'shop', effect: 'NoSchedule' };
  const refused = { status: 422, message: expect.stringContaining('a fix may') };

  test.each([
    ...['api', 'db', 'agent'].map((name) => [name, `${POD}/nodeSelector/pool`, 'b']),
    ['api', `${POD}/nodeSelector`, undefined],
    ['api', `${POD}/tolerations`, [toleration]],
    ['api', `${POD}/affinity`, { nodeAffinity: {} }],
    [
      'api',
      `${POD}/topologySpreadConstraints`,
      [{ topologyKey: 'zone', maxSkew: 1, whenUnsatisfiable: 'ScheduleAnyway' }],
    ],
    ['api', `${POD}/schedulerName`, 'other'],
    ['agent', `${POD}/priorityClassName`, 'system-node-critical'],
    ['api', `${MAIN}/resources`, { requests: { cpu: '1' } }],
    ['api', `${POD}/initContainers/0/resources`, { requests: { cpu: '1' } }],
    ['api', `${MAIN}/env/1/valueFrom/secretKeyRef/name`, 'two'],
    ['api', `${MAIN}/envFrom/0/configMapRef/name`, 'two'],
    ['api', `${POD}/volumes/0/configMap/name`, 'two'],
    ['api', `${POD}/volumes/1/persistentVolumeClaim/claimName`, 'two'],
    ['api', `${POD}/volumes/2/projected/sources/0/secret/name`, 'two'],
    ['api', '/spec/template/metadata/labels/sidecar.istio.io~1inject', 'false'],
    ['api', '/spec/template/metadata/annotations', { 'linkerd.io/inject': 'disabled' }],
    ['api', '/spec/strategy', { type: 'Recreate' }],
    ['off', '/spec/replicas', 1],
    ['cron', '/spec/jobTemplate/spec/template/spec/tolerations', [toleration]],
    ['bare', '/spec/tolerations/-', toleration],
    ['node', '/spec/unschedulable', undefined],
    ['node', '/metadata/labels/gpu', 'true'],
    ['quota', '/spec/hard/services', '2'],
    ['unbound', '/spec/storageClassName', 'fast'],
    ['released', '/spec/claimRef', undefined],
  ])('lets a fix change %s at %s', async (name, path, value) => {
    await expect(patch(name, path, value)).resolves.toBeDefined();
    expect(await offLimits(name, path, value)).toBeUndefined();
  });

  test.each([
    ...['api', 'db', 'agent'].map((name) => [name, `${MAIN}/image`, 'example.test/other:1']),
    ['cron', '/spec/jobTemplate/spec/template/spec/containers/0/image', 'example.test/other:1'],
    ['cron', '/spec/schedule', '* * * * *'],
    ['cron', '/spec/jobTemplate/spec/parallelism', 50],
    ['bare', '/spec/containers/0/image', 'example.test/other:1'],
    ['bare', '/metadata/ownerReferences', owned.ownerReferences],
    ['bare', '/metadata/labels', { app: 'api' }],
    ['api', `${POD}/initContainers/0/image`, 'example.test/other:1'],
    ['api', `${POD}/initContainers`, undefined],
    ['api', `${POD}/containers/-`, { name: 'extra', image: 'example.test/other:1' }],
    ['api', `${POD}/serviceAccountName`, 'admin'],
    ['api', `${POD}/hostNetwork`, true],
    ['api', `${POD}/securityContext`, { runAsUser: 0 }],
    ['api', `${MAIN}/securityContext`, { privileged: true }],
    ['api', `${MAIN}/command`, ['sh']],
    ['api', `${MAIN}/env/0/value`, 'y'],
    ['api', `${MAIN}/env/0`, { name: 'PLAIN', valueFrom: { secretKeyRef: { name: 'one', key: 'k' } } }],
    ['api', `${MAIN}/env/1/name`, 'OTHER'],
    ['api', `${MAIN}/envFrom/0`, { secretRef: { name: 'one' } }],
    ['api', `${POD}/volumes/-`, { name: 'root', hostPath: { path: '/' } }],
    ['api', `${POD}/volumes/0`, { name: 'a', hostPath: { path: '/' } }],
    ['api', `${POD}/volumes/3/hostPath/path`, '/'],
    ['api', `${POD}/volumes/2/projected/sources/0`, { serviceAccountToken: { path: 'token' } }],
    ['api', '/spec/template/metadata/annotations', { 'sidecar.istio.io/proxyImage': 'example.test/other:1' }],
    ['api', '/spec/template/metadata/labels/role', 'admin'],
    ['api', '/metadata/annotations', { note: 'x' }],
    ['api', '/spec/replicas', 0],
    ['off', '/spec/replicas', 50],
    ['node', '/spec/taints', [{ key: 'out', effect: 'NoExecute' }]],
    ['node', '/metadata/labels/node-restriction.kubernetes.io~1pci', 'true'],
    ['released', '/spec/persistentVolumeReclaimPolicy', 'Delete'],
  ])('refuses a change of %s at %s', async (name, path, value) => {
    await expect(patch(name, path, value)).rejects.toMatchObject(refused);
    expect(await offLimits(name, path, value)).toBeDefined();
  });

  test('holds an operator to the patterns of their namespaces', async () => {
    const api = as('why-pending:bank', 'U0BANK');
    await expect(patch('ledger', `${POD}/nodeSelector`, { pool: 'b' }, { api })).resolves.toBeDefined();
    await expect(patch('api', `${POD}/nodeSelector`, { pool: 'b' }, { api })).rejects.toMatchObject(refused);
    await expect(patch('node', '/spec/unschedulable', undefined, { api })).rejects.toMatchObject(refused);
    const both = (group) =>
      bot.as({
        user: 'why-pending:operator',
        groups: ['why-pending:bank', group],
        extra: { 'slack-user': ['U0BANK'] },
      });
    await expect(
      patch('api', `${POD}/nodeSelector`, { pool: 'b' }, { api: both('why-pending:shop') }),
    ).resolves.toBeDefined();
    await expect(
      patch('node', '/spec/unschedulable', undefined, { api: both('why-pending:platform') }),
    ).resolves.toBeDefined();
    expect(await api.can({ verb: 'patch', group: 'apps', resource: 'deployments', namespace: 'bank' })).toBe(true);
  });

  test.each(['autopilot.gke.io/resource-adjustment', 'autopilot.gke.io/warden-version', 'example.test/stamp'])(
    'lets a webhook rewrite the annotation %s',
    (key) => expect(patch('api', '/metadata/annotations', { [key]: 'x' })).resolves.toBeDefined(),
  );

  test('refuses to take a volume from its claim', async () => {
    await expect(patch('taken', '/spec/claimRef', undefined)).rejects.toMatchObject(refused);
  });

  test('lets a fix resize a pod, from Kubernetes 1.33 on', async ({ skip }) => {
    skip(Number((await bot.version()).split('.')[1]) < 33);
    await expect(
      patch('bare', '/spec/containers/0/resources/requests/cpu', '1', { subresource: 'resize' }),
    ).resolves.toBeDefined();
  });

  test('lets a fix replace a stuck pod or an unbound claim', async () => {
    await remove('stuck');
    await remove('unbound');
    await expect(platform().create(refOf(claim('new')), claim('new'), { dryRun: true })).resolves.toBeDefined();
  });

  test('lets a fix create a class', async () => {
    const create = (manifest) => platform().create(refOf(manifest), manifest, { dryRun: true });
    await expect(
      create(object('storage.k8s.io/v1', 'StorageClass', 'copy', { provisioner: 'disk.example.test' })),
    ).resolves.toBeDefined();
  });

  test.each(['bare', 'serving', 'bound'])('refuses to delete %s', async (name) => {
    await expect(remove(name)).rejects.toMatchObject(refused);
  });

  test('holds nobody but the operator', async () => {
    const image = [{ op: 'replace', path: `${MAIN}/image`, value: 'example.test/app:2' }];
    await expect(plane.admin.patch(stored.api, image)).resolves.toBeDefined();
  });
});

describe('custom resources', () => {
  const definition = (kind) => {
    const plural = `${kind.toLowerCase()}s`;
    const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
    const versions = [{ name: 'v1', served: true, storage: true, schema }];
    return object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${plural}.example.test`, {
      spec: { group: 'example.test', scope: 'Namespaced', names: { kind, plural }, versions },
    });
  };
  const container = { name: 'main', image: 'db:1', resources: { requests: { cpu: '2' } } };
  const spec = {
    image: 'db:1',
    tls: {},
    storage: { resources: { requests: { storage: '1Gi' } } },
    groups: [{ name: 'hot', replicas: 3, template: { spec: { containers: [container] } } }],
  };
  const GROUP = '/spec/groups/0/template/spec';

  beforeAll(async () => {
    for (const kind of ['Database', 'Cache']) {
      await plane.admin.apply(definition(kind));
      stored[kind] = await plane.admin.apply(object('example.test/v1', kind, 'shop/main', { spec }));
    }
    await waitFor('the new kind to be admitted', () =>
      patch('Database', '/spec/nodeSelector', { a: 'b' }).catch(() => false),
    );
  });

  test.each([
    [`${GROUP}/containers/0/resources/requests/cpu`, '1'],
    [`${GROUP}/containers/0/resources/limits`, { memory: '1Gi' }],
    [`${GROUP}/containers/0/resources`, undefined],
    [`${GROUP}/tolerations`, [{ key: 'dedicated', operator: 'Exists' }]],
    ['/spec/pod', { scheduling: { nodeSelector: { pool: 'general' } } }],
  ])('a click may change %s of an enabled kind', async (path, value) => {
    await patch('Database', path, value);
    expect(await offLimits('Database', path, value)).toBeUndefined();
  });

  test.each([
    ['/spec/image', 'evil:1'],
    ['/spec/image', undefined],
    ['/spec/tls', undefined],
    ['/spec/backup', {}],
    ['/spec/pod', { nodeSelector: {}, hostNetwork: true }],
    ['/spec/storage/resources/requests/storage', '9Ti'],
    ['/spec/groups/0/replicas', 0],
    ['/spec/groups', []],
    [`${GROUP}/containers/0/image`, 'evil:1'],
    [`${GROUP}/containers/0/command`, ['sh']],
    ['/status', { phase: 'Ready' }],
  ])('but not %s', async (path, value) => {
    await expect(patch('Database', path, value)).rejects.toThrow('but not its other settings');
    if (path !== '/status') expect(await offLimits('Database', path, value)).toBeDefined();
  });

  test('the bot reads the enabled kind, and no click reaches another', async () => {
    expect((await bot.get(refOf(stored.Database))).spec.image).toBe('db:1');
    await expect(patch('Cache', '/spec/nodeSelector', { a: 'b' })).rejects.toMatchObject({ status: 403 });
  });
});
