import { describe, expect, test } from 'vitest';
import {
  daemonSet,
  deployment,
  job,
  node,
  object,
  pod,
  podSpec,
  statefulSet,
  withPods,
} from '../../support/objects.js';
import { asApplied, ask, codeOf, nodes, onePerNode } from './ask.js';

const cpu = (amount) => ({ requests: { cpu: String(amount) } });
const strict = { spec: { strategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: 0 } } } };
const api = (options = {}) => deployment('shop/api', options);
const check = async (release, objects, options?) => (await ask({ release }, objects, options)).workloads[0];
const running = (manifest, pods) => withPods(asApplied(manifest), pods);

describe('new workloads', () => {
  test('five replicas that need a node each do not fit on three', async () => {
    const result = await check([api({ replicas: 5, ...onePerNode('api') })], nodes(3));
    expect(result).toMatchObject({ desired: 5, placed: 3, verdict: 'stuck' });
    expect(codeOf(result)).toBe('anti-affinity-exhausted');
    expect(result.diagnosis.fixes[0]).toMatchObject({ proof: 'simulated', steps: [], commands: [] });
    expect(result.field.slice(0, 4)).toEqual(['spec', 'template', 'spec', 'affinity']);
  });

  test('every kind is counted', async () => {
    const template = { spec: podSpec(cpu(3)) };
    const release = [
      statefulSet('shop/db', { replicas: 2 }),
      daemonSet('shop/agent'),
      job('shop/import', { spec: { parallelism: 4, completions: 3 } }),
      object('batch/v1', 'CronJob', 'shop/nightly', { spec: { jobTemplate: { spec: { template } } } }),
      object('batch/v1', 'CronJob', 'shop/weekly', { spec: { jobTemplate: { spec: { template } } } }),
      object('v1', 'Pod', 'shop/bare', { spec: podSpec() }),
    ];
    const { verdict, workloads } = await ask({ release }, nodes(1));
    expect(verdict).toBe('fits');
    expect(workloads.map(({ placed }) => placed)).toEqual([2, 1, 3, 1, 1, 1]);
  });

  test('one that gets through only by winning a rare race for a quota is uncertain', async () => {
    const recreated = (image) =>
      deployment('shop/web', { replicas: 4, image, spec: { strategy: { type: 'Recreate' } } });
    const rolled = (image) => api({ replicas: 4, image, ...strict });
    const four = ['n1', 'n1', 'n1', 'n1'];
    const quota = object('v1', 'ResourceQuota', 'shop/budget', { spec: { hard: { pods: '6' } } });
    const newcomers = [...'abcdefgh'].map((name) => deployment(`shop/${name}`));
    const result = await ask({ release: [quota, recreated('web:2'), rolled('api:2'), ...newcomers] }, [
      nodes(1),
      running(recreated('web:1'), four),
      running(rolled('api:1'), four),
    ]);
    expect([result.verdict, result.of('web').verdict, result.of('api').verdict]).toEqual([
      'stuck',
      'stuck',
      'uncertain',
    ]);
  });

  test('two that fit only one at a time are each uncertain, and together stuck', async () => {
    const result = await ask({ release: [api(cpu(3)), deployment('shop/web', cpu(3))] }, nodes(1));
    expect(result.workloads.map(({ verdict }) => verdict)).toEqual(['uncertain', 'uncertain']);
    expect(result).toMatchObject({ verdict: 'stuck', summary: expect.stringContaining('do not all fit together') });
  });

  test('where scoring decides, the verdict is uncertain', async () => {
    const result = await ask({ release: [api({ replicas: 2, ...cpu(2) }), deployment('shop/big', cpu(4))] }, nodes(2));
    expect(result.verdict).toBe('uncertain');
    expect(result.of('big').reasons[0]).toContain('which nodes the scheduler picks');
  });

  test.each([
    ['stuck', 'the cluster fills', 1, 110],
    ['uncertain', 'the limit comes first', 50, 5000],
  ])('a billion replicas are %s where %s', async (verdict, _, amount, placed) => {
    expect(await check([api({ replicas: 1e9 })], nodes(amount))).toMatchObject({ verdict, desired: 1e9, placed });
  });

  test('a pod of higher priority preempts, and its victim is followed', async () => {
    const urgent = object('scheduling.k8s.io/v1', 'PriorityClass', 'urgent', { value: 10 });
    const filler = withPods(deployment('shop/filler', cpu(3)), ['n1']);
    const result = await ask({ release: [urgent, api({ ...cpu(3), priorityClassName: 'urgent' })] }, [
      nodes(1),
      filler,
    ]);
    expect(result.of('api')).toMatchObject({ verdict: 'fits', notes: [expect.stringContaining('preempt 1 pod')] });
    expect(result.of('filler')).toMatchObject({ verdict: 'stuck', displaced: 1, placed: 0 });
  });
});

describe('a workload that runs already', () => {
  const tight = { replicas: 2, ...onePerNode('api'), ...strict };

  test('an upgrade to 64 CPUs is stuck', async () => {
    const result = await check([api(cpu(64))], [nodes(2), running(api(cpu(1)), ['n1'])]);
    expect(result).toMatchObject({ verdict: 'stuck', desired: 1, placed: 0 });
    expect(result.diagnosis.summary).toContain('64');
  });

  test('a changed template rolls out under its strategy', async () => {
    const live = [nodes(2), running(api(tight), ['n1', 'n2'])];
    const next = { ...tight, image: 'example.test/app:2' };
    expect(codeOf(await check([api(next)], live))).toBe('rollout-deadlock');
    expect(await check([api({ ...next, spec: { strategy: { type: 'Recreate' } } })], live)).toMatchObject({
      verdict: 'fits',
      placed: 2,
    });
  });

  test("the API server's defaults and spellings start no rollout", async () => {
    const written = { ...tight, requests: { cpu: '0.5', memory: '1024Mi' }, tolerations: [], hostNetwork: false };
    const [live, ...rest] = running(api(written), ['n1', 'n2']);
    live.spec.template = {
      metadata: { ...live.spec.template.metadata, annotations: { 'kubectl.kubernetes.io/restartedAt': 'noon' } },
      spec: podSpec({
        ...onePerNode('api'),
        requests: { cpu: '500m', memory: '1Gi' },
        dnsPolicy: 'ClusterFirst',
        container: { imagePullPolicy: 'IfNotPresent' },
      }),
    };
    expect(await check([api(written)], [nodes(2), live, rest])).toMatchObject({ verdict: 'fits', placed: 2 });
  });

  test('a field goes only if the last apply wrote it', async () => {
    const confined = api({ nodeSelector: { pool: 'gone' } });
    expect((await check([api()], [nodes(1), running(confined, [null])])).verdict).toBe('fits');
    const kept = await check([api()], [nodes(1), withPods(confined, [null])]);
    expect(kept).toMatchObject({ verdict: 'stuck', notes: [expect.stringContaining('keeps `nodeSelector`')] });
  });

  test('an autoscaler keeps the live replica count', async () => {
    const spec = { scaleTargetRef: { kind: 'Deployment', name: 'api' }, minReplicas: 1, maxReplicas: 9 };
    const live = [nodes(1), running(api({ replicas: 2 }), ['n1', 'n1'])];
    const autoscaler = object('autoscaling/v2', 'HorizontalPodAutoscaler', 'shop/api', { spec });
    expect((await check([api({ replicas: 7 })], [live, autoscaler])).desired).toBe(2);
    expect((await check([api({ replicas: 7 })], live)).desired).toBe(7);
  });

  test('a Pending pod may take the room that a rollout frees', async () => {
    const recreated = (image) => api({ ...cpu(3), image, spec: { strategy: { type: 'Recreate' } } });
    const live = [nodes(1), running(recreated('app:1'), ['n1'])];
    expect((await check([recreated('app:2')], live)).verdict).toBe('fits');
    expect((await check([recreated('app:2')], [live, pod('shop/waiting', cpu(3))])).verdict).toBe('uncertain');
  });

  test("a Job's template cannot change, unless it is a hook", async () => {
    const live = [nodes(1), running(job('shop/migrate'), ['n1'])];
    const next = (annotations?) => [job('shop/migrate', { image: 'app:2', annotations })];
    expect(await check(next(), live)).toMatchObject({
      verdict: 'stuck',
      reasons: [expect.stringContaining('cannot be changed')],
    });
    expect((await check(next({ 'helm.sh/hook': 'pre-upgrade' }), live)).verdict).toBe('fits');
    expect(await check(next({ 'helm.sh/hook': 'test' }), live)).toBeUndefined();
  });
});

describe('what a release brings with it', () => {
  const claim = (storageClassName) => ({
    accessModes: ['ReadWriteOnce'],
    storageClassName,
    resources: { requests: { storage: '5Gi' } },
  });
  const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
  const fromEnv = (source) => ({ container: { envFrom: [{ [source]: { name: 'settings' } }] } });

  test.each([
    ['service-account-missing', { serviceAccountName: 'own' }, [object('v1', 'ServiceAccount', 'shop/own')]],
    [
      'priority-class-missing',
      { priorityClassName: 'high' },
      [object('scheduling.k8s.io/v1', 'PriorityClass', 'high', { value: 1 })],
    ],
    ['configmap-missing', fromEnv('configMapRef'), [object('v1', 'ConfigMap', 'shop/settings')]],
    ['secret-missing', fromEnv('secretRef'), [object('v1', 'Secret', 'shop/settings')]],
    [
      'secret-missing',
      { volumes: [{ name: 'tls', secret: { secretName: 'tls' } }] },
      [object('v1', 'Secret', 'shop/tls')],
    ],
    [
      'claim-missing',
      { volumes },
      [
        object('v1', 'PersistentVolumeClaim', 'shop/data', { spec: claim('manual') }),
        object('v1', 'PersistentVolume', 'disk', { spec: { ...claim('manual'), capacity: { storage: '5Gi' } } }),
      ],
    ],
  ])('mends %s', async (code, shape, needed) => {
    const without = await check([api(shape)], nodes(1));
    expect([without.verdict, codeOf(without)]).toEqual(['stuck', code]);
    expect(without.diagnosis.causes[0].evidence).toEqual([]);
    expect((await check([api(shape), ...needed], nodes(1))).verdict).toBe('fits');
  });

  test.each([
    ['quota-exceeded', 2, object('v1', 'ResourceQuota', 'shop/budget', { spec: { hard: { 'limits.cpu': '3' } } })],
    [
      'limit-range-violated',
      0,
      object('v1', 'LimitRange', 'shop/sizes', { spec: { limits: [{ type: 'Container', max: { cpu: '500m' } }] } }),
    ],
    [
      'pod-security-violated',
      0,
      object('v1', 'Namespace', 'shop', { labels: { 'pod-security.kubernetes.io/enforce': 'restricted' } }),
    ],
  ])('causes %s', async (code, placed, policy) => {
    const limits = { cpu: '1' };
    const result = await check(
      [policy, api({ replicas: 3, limits })],
      [nodes(2), pod('shop/old', { on: 'n1', limits })],
    );
    expect([result.verdict, result.placed, codeOf(result)]).toEqual(['stuck', placed, code]);
  });

  test("a storage quota stops a StatefulSet's claims", async () => {
    const release = [
      object('v1', 'ResourceQuota', 'shop/budget', { spec: { hard: { 'requests.storage': '10Gi' } } }),
      object('storage.k8s.io/v1', 'StorageClass', 'fast', { provisioner: 'disk.example.test' }),
      statefulSet('shop/db', {
        replicas: 3,
        spec: { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec: claim('fast') }] },
      }),
    ];
    expect(await check(release, nodes(1))).toMatchObject({
      verdict: 'stuck',
      placed: 2,
      reasons: [expect.stringContaining('requests.storage')],
    });
  });

  test("a new LimitRange's defaults reach the pods of a workload that runs already", async () => {
    const limits = [{ type: 'Container', max: { cpu: '1' } }];
    const release = [
      object('v1', 'LimitRange', 'shop/sizes', { spec: { limits } }),
      api({ ...cpu(1), image: 'app:2' }),
    ];
    expect((await check(release, [nodes(1), running(api(cpu(1)), ['n1'])])).verdict).toBe('fits');
  });

  test('a namespace of its own', async () => {
    const elsewhere = deployment('fresh/api');
    expect((await check([elsewhere], nodes(1))).verdict).toBe('uncertain');
    expect((await check([elsewhere, object('v1', 'Namespace', 'fresh')], nodes(1))).verdict).toBe('fits');
  });
});

describe('what is not modelled is never passed off as fitting', () => {
  const webhooks = [{ name: 'inject.example.test', rules: [{ resources: ['pods'], operations: ['CREATE'] }] }];
  const mutating = object('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', 'inject', { webhooks });

  test.each([
    ['inject.example.test', [api()], [mutating], {}],
    ['volcano', [api({ schedulerName: 'volcano' })], [], {}],
    ['gate', [api({ schedulingGates: [{ name: 'example.test/gate' }] })], [], {}],
    ['not modelled', [object('db.example.test/v1', 'Postgres', 'shop/db', { spec: { instances: 3 } })], [], {}],
    ['quotas could not be read', [api()], [], { gaps: [{ kind: 'ResourceQuota', problem: 'forbidden' }] }],
    ['Not every pod', [api()], [], { gaps: [{ kind: 'Pod', problem: 'forbidden' }] }],
  ])('%s', async (reason, release, objects, options) => {
    expect(await check(release, [nodes(1), objects], options)).toMatchObject({
      verdict: 'uncertain',
      reasons: [expect.stringContaining(reason)],
    });
  });

  test('but a webhook that the release itself installs casts no doubt', async () => {
    expect((await check([api(), mutating], nodes(1))).verdict).toBe('fits');
  });

  test('a sidecar that the live pods show is counted', async () => {
    const containers = [...podSpec().containers, { name: 'proxy', image: 'proxy:1', resources: cpu(3) }];
    const live = [nodes(1), mutating, running(api(), [{ on: 'n1', containers }])];
    expect(await check([api({ replicas: 2 })], live)).toMatchObject({ verdict: 'stuck', placed: 1 });
  });

  test('a node that Karpenter would add', async () => {
    const template = { spec: { requirements: [], nodeClassRef: { name: 'default' } } };
    const pool = object('karpenter.sh/v1', 'NodePool', 'general', {
      spec: { template },
      status: { conditions: [{ type: 'Ready', status: 'True' }] },
    });
    const existing = node('n1', { labels: { 'karpenter.sh/nodepool': 'general' } });
    const result = await ask({ release: [api({ replicas: 2, ...cpu(3) })] }, [existing, pool]);
    expect(result).toMatchObject({ verdict: 'needs-scale-up', workloads: [{ placed: 1 }] });
  });
});
