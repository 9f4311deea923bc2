import { describe, expect, test } from 'vitest';
import { whyNotClickable } from '../../src/bot/fixes/eligibility.js';
import { baselineOf, progressOf } from '../../src/bot/fixes/progress.js';
import { Redactor } from '../../src/cluster/snapshot-export/redact.js';
import { Remediation } from '../../src/config/schema/remediation.js';
import { findCustomWorkloads, findStuck } from '../../src/engine/index.js';
import { sourceFromObjects } from '../../src/index.js';
import { codesOf, explain, wordsOf } from '../support/explain.js';
import { deployment, HOSTNAME, node, object, pod, revision, statefulSet, withPods } from '../support/objects.js';

const custom = (kind, name, spec, metadata) => object('example.test/v1', kind, `shop/${name}`, { spec, metadata });
const under = ({ apiVersion, kind, metadata: { name, uid } }, controller = true) => ({
  ownerReferences: [{ apiVersion, kind, name, uid, controller }],
});
const definition = (kind, properties, shortNames = []) =>
  object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `${kind.toLowerCase()}s.example.test`, {
    spec: {
      group: 'example.test',
      names: { kind, plural: `${kind.toLowerCase()}s`, shortNames },
      versions: [{ name: 'v1', schema: { openAPIV3Schema: { properties: { spec: { properties } } } } }],
    },
  });
const sourceOf = (objects) => sourceFromObjects(JSON.parse(JSON.stringify(objects.flat(3))));
const writesOf = ({ steps }) =>
  steps.flatMap(({ target, body }) =>
    body.filter(({ op }) => op !== 'test').map(({ path, value }) => [target.kind, path, value]),
  );

const general = node('a', { labels: { pool: 'general' } });
const typo = { nodeSelector: { pool: 'genral' } };

const rollout = custom('Rollout', 'checkout', { ...deployment('shop/checkout', typo).spec, replicas: 2 });
const stable = deployment('shop/checkout').spec.template;
const revisions = [rollout, revision(rollout, 1, ['a', 'a'], { template: stable }), revision(rollout, 2, [null])];

const pool = custom('BrokerPool', 'brokers', { resources: { requests: { cpu: 4.2 } } });
const podSet = custom('PodSet', 'bus-brokers', {}, under(pool, false));
const brokers = [pool, podSet, pod('shop/bus-brokers-0', { owner: podSet, requests: { cpu: '4200m' } })];

describe('naming', () => {
  const find = (query) =>
    findCustomWorkloads(
      query,
      sourceOf([revisions, brokers, custom('Rollout', 'idle', {}), definition('Rollout', {}, ['ro'])]),
    );

  test.each([undefined, 'rollout', 'Rollouts', 'ro', 'rollouts.example.test', 'ro.v1.example.test'])(
    'as %s',
    async (kind) => {
      expect(await find({ kind, namespace: 'shop', name: 'checkout' })).toMatchObject([
        { owner: { kind: 'Rollout' }, target: { kind: 'ReplicaSet', name: 'checkout-r2' } },
      ]);
    },
  );

  test.each(['podset', 'rollouts.other.test'])('not as %s', async (kind) => {
    expect(await find({ kind, namespace: 'shop', name: 'checkout' })).toEqual([]);
  });

  test.each(['brokers', 'bus-brokers'])('%s, in any namespace, stands for the pod below it', async (name) => {
    expect(await find({ name })).toMatchObject([{ target: { kind: 'Pod', name: 'bus-brokers-0' } }]);
  });

  test('one that has made nothing is found, without a target', async () => {
    expect(await find({ kind: 'ro', namespace: 'shop', name: 'idle' })).toMatchObject([{ target: undefined }]);
  });
});

describe('counting', () => {
  test("all of a Rollout's revisions", async () => {
    const { impact } = await explain('shop/checkout-r2-0', [general, revisions]);
    expect(impact).toMatchObject({ service: true, desired: 2, serving: 2, stuck: 1 });
  });

  test('runner pods are one workload', async () => {
    const runners = ['a', undefined, undefined].map((on, index) =>
      pod(`ci/linux-${index}`, {
        on,
        ...typo,
        restartPolicy: 'Never',
        labels: { 'actions.github.com/scale-set-name': 'linux' },
        owner: object('actions.github.com/v1alpha1', 'EphemeralRunner', `ci/linux-${index}`),
      }),
    );
    const set = object('actions.github.com/v1alpha1', 'AutoscalingRunnerSet', 'ci/linux', {
      spec: { template: { spec: typo } },
    });
    expect(await explain('ci/linux-1', [general, set, runners])).toMatchObject({
      fixes: [
        { steps: [{ target: { kind: 'AutoscalingRunnerSet' } }], outcome: expect.stringContaining('Both pods fit') },
      ],
      workload: { kind: 'AutoscalingRunnerSet', name: 'linux' },
      impact: { desired: 3, serving: 1, stuck: 2 },
    });
    expect(findStuck(sourceOf(runners).snapshot).map(({ owner }) => owner.name)).toEqual(['linux', 'linux']);
  });

  test('two stuck instances are not both promised one node', async () => {
    const database = custom('Database', 'orders', { affinity: { antiAffinityType: 'required' } });
    const labels = { db: 'orders' };
    const rule = [{ labelSelector: { matchLabels: labels }, topologyKey: HOSTNAME }];
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: rule } };
    const instance = (index, on) => pod(`shop/orders-${index}`, { on, labels, affinity, owner: database });
    const cluster = [
      database,
      node('a'),
      node('b', { taints: ['team=x:NoSchedule'] }),
      instance(1, 'a'),
      instance(2),
      instance(3),
    ];
    const { summary, fixes } = await explain('shop/orders-2', cluster);
    expect(summary).toContain('has a replica');
    expect(fixes.filter(({ proof }) => proof !== 'unproven')).toEqual([]);
    expect(fixes[0].title).toBe('Add 2 nodes, one for each pod that is waiting');
    const [alone] = (await explain('shop/orders-2', cluster.slice(0, -1))).fixes.filter(({ title }) =>
      title.startsWith('Add'),
    );
    expect(alone.title).toBe('Add a node');
  });
});

describe('the field', () => {
  const fixOf = async (target, objects) => (await explain(target, objects)).fixes[0];

  test('in a whole template', async () => {
    const fix = await fixOf('shop/checkout-r2-0', [general, revisions]);
    expect(fix).toMatchObject({
      title: 'Change `nodeSelector.pool` from `genral` to `general` in Rollout `shop/checkout`',
      proof: 'modelled',
      commands: [expect.stringContaining('patch rollout.example.test/checkout')],
    });
    expect(writesOf(fix)).toEqual([['Rollout', '/spec/template/spec/nodeSelector/pool', 'general']]);
  });

  test('in the object that people edit, by its value in any notation', async () => {
    const diagnosis = await explain('shop/bus-brokers-0', [general, brokers]);
    expect(wordsOf(diagnosis)).toContain('BrokerPool shop/brokers, which sets this in spec.resources.requests.cpu');
    expect(writesOf(diagnosis.fixes[0])).toEqual([['BrokerPool', '/spec/resources/requests/cpu', expect.any(String)]]);
  });

  const component = (spec, shape, name = 'main-query') => {
    const owner = custom('Stack', 'main', spec);
    return [owner, withPods(statefulSet(`shop/${name}`, { ...shape, metadata: under(owner) }), [null])];
  };

  test("of two that hold the value, the one for this pod's role; the operator's own labels stay out", async () => {
    const shape = { nodeSelector: { pool: 'genral', 'kubernetes.io/os': 'linux' } };
    const fix = await fixOf('shop/main-query-0', [general, component({ ingest: typo, query: typo }, shape)]);
    expect(writesOf(fix)).toEqual([['Stack', '/spec/query/nodeSelector/pool', 'general']]);
    expect(fix.sideEffects.join()).toContain('`shop/main-query-0` stays Pending');
  });

  test('a switch for an anti-affinity that the operator writes itself', async () => {
    const labels = { app: 'cache' };
    const rule = [{ labelSelector: { matchLabels: labels }, topologyKey: HOSTNAME }];
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: rule } };
    const objects = [
      general,
      pod('shop/cache', { on: 'a', labels }),
      component({ antiAffinity: 'hard' }, { affinity }),
    ];
    expect((await explain('shop/main-query-0', objects)).fixes.flatMap(writesOf)).toEqual([
      ['Stack', '/spec/antiAffinity', 'soft'],
    ]);
  });

  test('where they cannot be told apart, none is picked', async () => {
    const fix = await fixOf('shop/main-x-0', [general, component({ ingest: typo, query: typo }, typo, 'main-x')]);
    expect(fix).toMatchObject({ steps: [], outcome: expect.stringContaining('Make the change in Stack `shop/main`') });
  });

  test('one that is not set is found by the schema, and only by it', async () => {
    const objects = [node('a', { taints: ['team=x:NoSchedule'] }), component({}, {})];
    const role = { properties: { pod: { properties: { tolerations: { type: 'array' } } } } };
    const fix = await fixOf('shop/main-query-0', [objects, definition('Stack', { ingest: role, query: role })]);
    expect(writesOf(fix)).toEqual([
      ['Stack', '/spec/query', { pod: { tolerations: [expect.objectContaining({ key: 'team' })] } }],
    ]);
    expect(fix.tolerates).toEqual(['team=x:NoSchedule']);
    expect((await fixOf('shop/main-query-0', objects)).steps).toEqual([]);
  });

  test('a snapshot keeps what finding it needs, and no other setting', async () => {
    const secretive = { query: { ...typo, password: 'hunter2', env: [{ name: 'TOKEN', value: 'hunter2' }] } };
    const redactor = new Redactor();
    const saved = JSON.parse(JSON.stringify(component(secretive, typo).flat())).map((each) => redactor.object(each));
    expect(JSON.stringify(saved)).not.toContain('hunter2');
    expect(writesOf(await fixOf('shop/main-query-0', [general, saved]))).toEqual([
      ['Stack', '/spec/query/nodeSelector/pool', 'general'],
    ]);
  });

  test('an owner that may not be read is named, with the rule that would allow it', async () => {
    const gaps = [{ kind: 'Rollout', problem: 'forbidden' }];
    const { notChecked, fixes } = await explain('shop/checkout-r2-0', [general, revisions.slice(1)], { gaps });
    expect(notChecked.join()).toContain('{apiGroups: ["example.test"], resources: [rollouts], verbs: [get, list]}');
    expect(fixes[0].steps).toEqual([]);
  });

  test('its button needs the kind in the config, and the next revision is followed', async () => {
    const fix = await fixOf('shop/checkout-r2-0', [general, revisions]);
    expect(whyNotClickable(fix, Remediation.parse({}))).toContain('does not list `rollouts.example.test`');
    expect(whyNotClickable(fix, Remediation.parse({ customResources: ['rollouts.example.test'] }))).toBeUndefined();
    const subject = { kind: 'ReplicaSet', namespace: 'shop', name: 'checkout-r2' };
    const baseline = baselineOf(subject, sourceOf(revisions).snapshot);
    const stateWith = (...more) =>
      progressOf(subject, undefined, sourceOf([revisions[1], more]).snapshot, baseline).state;
    expect([stateWith(), stateWith(revision(rollout, 3, [null])), stateWith(revision(rollout, 3, ['a']))]).toEqual([
      'waiting',
      'waiting',
      'ready',
    ]);
  });
});

describe('known shapes', () => {
  const sparkJob = (name, executorOn) => {
    const driver = pod(`etl/${name}-driver`, { on: 'a', requests: { cpu: '1' }, owner: custom('Batch', name, {}) });
    return [driver, pod(`etl/${name}-exec`, { on: executorOn, requests: { cpu: '2' }, owner: driver })];
  };

  test('drivers that starve their executors', async () => {
    const diagnosis = await explain('etl/x-exec', [node('a'), ['x', 'y', 'z'].map((name) => sparkJob(name))]);
    expect(codesOf(diagnosis)).toEqual(['drivers-starve-executors']);
    expect(diagnosis.fixes[0].title).toContain('Stop one job so that this one can run: delete Batch `etl/y`');
  });

  test('but not while another job runs and will free enough', async () => {
    const diagnosis = await explain('etl/x-exec', [
      node('a', { cpu: 6 }),
      sparkJob('x'),
      sparkJob('y'),
      sparkJob('z', 'a'),
    ]);
    expect(codesOf(diagnosis)).not.toContain('drivers-starve-executors');
  });

  test("a helper pod's node is full: the affinity is not softened", async () => {
    const labels = { 'app.kubernetes.io/component': 'affinity-assistant' };
    const rule = [{ labelSelector: { matchLabels: labels }, topologyKey: HOSTNAME }];
    const { summary, fixes } = await explain('ci/build', [
      node('a'),
      node('b'),
      pod('ci/assistant-0', { on: 'a', labels }),
      pod('ci/hog', { on: 'a', requests: { cpu: '4' } }),
      pod('ci/build', {
        requests: { cpu: '1' },
        affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: rule } },
      }),
    ]);
    expect(summary).toContain("Tekton's affinity assistant, `ci/assistant-0`");
    expect(fixes[0].title).toContain('Free 1 CPU on `a`');
    expect(fixes.map(({ title }) => title).join()).not.toMatch(/preference|Add a node/);
  });

  test("two replicas' local volumes are on one node: one has to go, and a new node is no help", async () => {
    const labels = { app: 'bus' };
    const rule = [{ labelSelector: { matchLabels: labels }, topologyKey: HOSTNAME }];
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: rule } };
    const nodeSelectorTerms = [{ matchExpressions: [{ key: HOSTNAME, operator: 'In', values: ['a'] }] }];
    const broker = (name, on) => [
      object('v1', 'PersistentVolume', name, {
        spec: { local: { path: '/data' }, nodeAffinity: { required: { nodeSelectorTerms } } },
      }),
      object('v1', 'PersistentVolumeClaim', `shop/${name}`, {
        annotations: { 'pv.kubernetes.io/bind-completed': 'yes' },
        spec: { volumeName: name },
        status: { phase: 'Bound' },
      }),
      pod(`shop/${name}`, {
        on,
        labels,
        affinity,
        owner: podSet,
        volumes: [{ name: 'data', persistentVolumeClaim: { claimName: name } }],
      }),
    ];
    const { fixes } = await explain('shop/bus-1', [
      node('a'),
      node('b'),
      pool,
      podSet,
      broker('bus-0', 'a'),
      broker('bus-1'),
    ]);
    expect(fixes.map(({ title }) => title)).toEqual([
      expect.stringContaining('delete its claim `shop/bus-1`'),
      expect.stringContaining('a preference in BrokerPool'),
    ]);
    expect(fixes[0]).toMatchObject({
      steps: [],
      sideEffects: [expect.stringContaining('The data on that volume is lost')],
    });
  });

  const target = { scaleTargetRef: { kind: 'Deployment', name: 'api' } };
  const keda = (rest) => object('keda.sh/v1alpha1', 'ScaledObject', 'shop/api', { spec: target, ...rest });
  const horizontal = (minReplicas) =>
    object('autoscaling/v2', 'HorizontalPodAutoscaler', 'shop/api', { spec: { ...target, minReplicas } });

  test.each([
    ['KEDA, idle', [keda(), horizontal(1)], 'none', 'KEDA has scaled the workload to zero on purpose'],
    ['KEDA, paused', [keda({ annotations: { 'autoscaling.keda.sh/paused-replicas': '0' } })], 'none', 'paused'],
    [
      'KEDA, broken',
      [keda({ status: { conditions: [{ type: 'Ready', status: 'False', message: 'no queue' }] } })],
      'act',
      'no queue',
    ],
    ['an autoscaler that may go to zero', [horizontal(0)], 'none', 'on purpose'],
    ['one that may not', [horizontal(2)], 'act', 'will not bring the pods back'],
  ])('at zero under %s', async (_, scalers, advice, words) => {
    const diagnosis = await explain('shop/deploy/api', [general, scalers, deployment('shop/api', { replicas: 0 })]);
    expect(diagnosis).toMatchObject({ advice, summary: expect.stringContaining(words) });
  });
});
