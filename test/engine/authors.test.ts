import { describe, expect, test } from 'vitest';
import { explain, wordsOf } from '../support/explain.js';
import { deployment, job, node, object, pod, withPods } from '../support/objects.js';

const API = 'shop/deploy/api';
const general = node('a', { labels: { pool: 'general' } });
/** A Deployment whose stuck pod differs from its template as given. */
const admitted = (template, pod) => withPods(deployment('shop/api', template), [pod]);
const touched = (fix) => fix.steps.map(({ verb, target }) => `${verb} ${target.kind}`);
const namespace = (annotations) => object('v1', 'Namespace', 'shop', { annotations });
const webhook = (name, match = {}) =>
  object('admissionregistration.k8s.io/v1', 'MutatingWebhookConfiguration', name, {
    webhooks: [{ name, rules: [{ apiGroups: [''], operations: ['CREATE'], resources: ['pods'] }], ...match }],
  });

async function ask(objects, target = API, options = {}) {
  const diagnosis = await explain(target, objects, options);
  expect(diagnosis.fixes.flatMap(touched)).not.toContain('patch Deployment');
  return { ...diagnosis, fix: diagnosis.fixes[0], summary: diagnosis.summary.replaceAll('`', '') };
}

describe('a node selector', () => {
  const runtimeClass = (nodeSelector) =>
    object('node.k8s.io/v1', 'RuntimeClass', 'sandbox', { handler: 'runsc', scheduling: { nodeSelector } });
  const sandboxed = (nodeSelector) => [
    runtimeClass(nodeSelector),
    admitted({ runtimeClassName: 'sandbox' }, { nodeSelector }),
  ];

  test("a RuntimeClass's typo is corrected there, and the stuck pod is replaced", async () => {
    const { summary, fix } = await ask([general, sandboxed({ pool: 'genral' })]);
    expect(summary).toContain('RuntimeClass sandbox adds the node selector pool=genral');
    expect(fix.title).toBe(
      'Change `scheduling.nodeSelector.pool` from `genral` to `general` in RuntimeClass `sandbox`',
    );
    expect([fix.proof, ...touched(fix)]).toEqual(['simulated', 'patch RuntimeClass', 'delete Pod']);
  });

  test('a RuntimeClass never loses its last label', async () => {
    const { fixes } = await ask([general, sandboxed({ gvisor: 'true' })]);
    expect(fixes.flatMap(touched)).toEqual([]);
    expect(fixes[0].title).toContain('Label the nodes that have the runtime `runsc` with `gvisor=true`');
  });

  test.each(['scheduler.alpha.kubernetes.io/node-selector', 'openshift.io/node-selector'])('%s', async (key) => {
    const nodeSelector = { pool: 'genral', 'kubernetes.io/os': 'linux' };
    const { summary, fix } = await ask([
      general,
      namespace({ [key]: 'pool=genral, kubernetes.io/os=linux' }),
      admitted({}, { nodeSelector }),
    ]);
    expect(summary).toContain(
      `Namespace shop adds the node selector pool=genral to all its pods, through its annotation ${key}`,
    );
    expect(fix.diff).toContain(`+     ${key}: pool=general,kubernetes.io/os=linux`);
  });

  test('it is named when it sends the pod to nodes that are full', async () => {
    const { summary } = await ask([
      general,
      node('b', { cpu: 1, labels: { pool: 'small' } }),
      pod('other/hog', { on: 'b', requests: { cpu: '1' } }),
      namespace({ 'openshift.io/node-selector': 'pool=small' }),
      admitted({ requests: { cpu: '1' } }, { nodeSelector: { pool: 'small' } }),
    ]);
    expect(summary).toContain('Namespace shop adds the node selector pool=small');
  });

  test("OpenShift's default for the cluster, on a bare pod", async () => {
    const scheduler = object('config.openshift.io/v1', 'Scheduler', 'cluster', {
      spec: { defaultNodeSelector: 'type=user' },
    });
    const bare = pod('shop/solo', {
      nodeSelector: { type: 'user' },
      annotations: { 'openshift.io/scc': 'restricted-v2' },
    });
    expect((await ask([general, scheduler, bare], 'shop/solo')).fix.title).toContain('`spec.defaultNodeSelector`');
  });

  test.each([
    [undefined, 'ResourceFlavor'],
    [{ pool: 'genral' }, 'Job'],
  ])("a flavor's label in a Job that was submitted with %j is changed in the %s", async (submitted, kind) => {
    const kueue = (type, id, rest) => object('kueue.x-k8s.io/v1beta2', type, id, rest);
    const { fix } = await ask(
      [
        general,
        withPods(job('shop/load', { nodeSelector: { pool: 'genral' }, labels: { 'kueue.x-k8s.io/queue-name': 'q' } }), [
          null,
        ]),
        kueue('ResourceFlavor', 'cheap', { spec: { nodeLabels: { pool: 'genral' } } }),
        kueue('Workload', 'shop/job-load', {
          metadata: { ownerReferences: [{ kind: 'Job', name: 'load' }] },
          spec: { podSets: [{ name: 'main', template: { spec: { nodeSelector: submitted } } }] },
          status: { admission: { podSetAssignments: [{ name: 'main', flavors: { cpu: 'cheap' } }] } },
        }),
      ],
      'shop/job/load',
    );
    expect(fix.diff).toMatch(new RegExp(`^# ${kind} `));
  });

  test("a typo in the template's own selector is mended there, whatever else was added", async () => {
    const { summary, fixes } = await explain(API, [
      general,
      namespace({ 'openshift.io/node-selector': 'kubernetes.io/os=linux' }),
      admitted({ nodeSelector: { pool: 'genral' } }, { nodeSelector: { pool: 'genral', 'kubernetes.io/os': 'linux' } }),
    ]);
    expect(summary).not.toContain('Namespace');
    expect(touched(fixes[0])).toEqual(['patch Deployment']);
  });
});

describe('a toleration', () => {
  const tainted = node('a', { taints: ['team=search:NoSchedule'] });
  const toleration = (value) => ({ key: 'team', operator: 'Equal', value, effect: 'NoSchedule' });

  test("the namespace's default is corrected", async () => {
    const tolerations = [toleration('serach')];
    const { fix } = await ask([
      tainted,
      namespace({ 'scheduler.alpha.kubernetes.io/defaultTolerations': JSON.stringify(tolerations) }),
      admitted({}, { tolerations }),
    ]);
    expect(JSON.parse(fix.steps[0].body.at(-1).value)).toEqual([toleration('search')]);
    expect(fix.proof).toBe('simulated');
  });

  test('one that a webhook took out is not added again', async () => {
    const { summary } = await ask([
      tainted,
      webhook('strip'),
      admitted({ tolerations: [toleration('search')] }, { tolerations: [] }),
    ]);
    expect(summary).toContain('MutatingWebhookConfiguration strip removed the toleration team=search:NoSchedule');
  });
});

describe('a request', () => {
  const small = { requests: { memory: '1Gi' } };
  const sized = (name, requests) => ({ name, image: 'example.test/app:1', resources: { requests } });
  const inflated = (annotations) => admitted(small, { containers: [sized('main', { memory: '17Gi' })], annotations });
  const autoscaler = (resourcePolicy) =>
    object('autoscaling.k8s.io/v1', 'VerticalPodAutoscaler', 'shop/sizer', {
      spec: { targetRef: { kind: 'Deployment', name: 'api' }, resourcePolicy },
    });
  const record = { vpaUpdates: 'Pod resources updated by sizer: container 0: memory request' };

  test.each([record, undefined])('the vertical autoscaler gets a cap (%j)', async (annotations) => {
    const forAll = { containerName: '*', controlledValues: 'RequestsOnly' };
    const { summary, fix } = await ask([general, autoscaler({ containerPolicies: [forAll] }), inflated(annotations)]);
    expect(summary).toContain('VerticalPodAutoscaler shop/sizer raised the memory request of main from 1Gi to 17Gi');
    expect(fix.proof).toBe('modelled');
    expect(fix.steps[0].body.at(-1).value).toMatchObject([
      forAll,
      { ...forAll, containerName: 'main', maxAllowed: {} },
    ]);
    expect(fix.title).toContain(`\`${fix.steps[0].body.at(-1).value[1].maxAllowed.memory}\``);
  });

  test('a value that a person enters becomes the cap', async () => {
    const entered = { id: 'request/memory/main', value: '6Gi' };
    const { fix } = await ask([general, autoscaler(), inflated(record)], API, { entered });
    expect(fix.title).toBe('Set `maxAllowed.memory` of `main` to `6Gi` in VerticalPodAutoscaler `shop/sizer`');
  });

  test('a large sidecar is traced to the annotation that sizes it', async () => {
    const own = sized('main', { cpu: '3' });
    const { summary, fix } = await ask([
      general,
      admitted(
        { containers: [own] },
        { containers: [own, sized('istio-proxy', { cpu: '2' })], annotations: { 'sidecar.istio.io/proxyCPU': '2' } },
      ),
    ]);
    expect(summary).toContain('Istio injected the sidecar istio-proxy');
    expect(fix.title).toContain('takes it from the pod annotation `sidecar.istio.io/proxyCPU`');
  });

  test('otherwise the webhooks that match the pod are named, and no others', async () => {
    const { summary, fix } = await ask([
      general,
      namespace({}),
      webhook('sizer'),
      webhook('elsewhere', { namespaceSelector: { matchLabels: { team: 'bank' } } }),
      webhook('other-pods', { objectSelector: { matchLabels: { app: 'web' } } }),
      webhook('services', { rules: [{ apiGroups: [''], operations: ['CREATE'], resources: ['services'] }] }),
      inflated(),
    ]);
    expect(summary).toMatch(/\. MutatingWebhookConfiguration sizer raised/);
    expect(fix.title).toContain('MutatingWebhookConfiguration `sizer`');
  });

  test('a policy that spells out the value is named instead of its engine', async () => {
    const policy = (name, patch) =>
      object('kyverno.io/v1', 'ClusterPolicy', name, { spec: { rules: [{ mutate: { patchStrategicMerge: patch } }] } });
    const diagnosis = await ask([
      general,
      webhook('kyverno-resource-mutating-webhook-cfg'),
      policy('labels', { metadata: { labels: { team: 'shop' } } }),
      policy('floor', { spec: { containers: [{ resources: { requests: { memory: '17Gi' } } }] } }),
      inflated(),
    ]);
    expect(wordsOf(diagnosis)).toContain('\nClusterPolicy floor raised');
  });
});
