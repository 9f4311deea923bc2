import { describe, expect, test } from 'vitest';
import { codesOf, explain, wordsOf } from '../../support/explain.js';
import { daemonSet, deployment, event, minutesAgo, node, object, pod, withPods } from '../../support/objects.js';
import { API, api, applicable } from '../../support/shapes.js';
import { crashing, JUST_CREATED, UNSEEN } from '../causes/add-ons.js';
import { explainRefused } from '../causes/creation/refused.js';
import { claim, mounts, storageClass } from '../causes/storage/volumes.js';

const titlesOf = ({ fixes }) => fixes.map(({ title }) => title).join('\n');

describe('EKS', () => {
  const TYPE = 'eks.amazonaws.com/compute-type';
  const fargate = node('fargate-ip-10-0-0-1', {
    pods: 1,
    labels: { [TYPE]: 'fargate' },
    taints: [`${TYPE}=fargate:NoSchedule`],
  });
  const nodes = [fargate, pod('kube-system/dns', { on: 'fargate-ip-10-0-0-1' })];
  const onFargate = (entry) => api({ schedulerName: 'fargate-scheduler' }, [entry]);

  test('a start on Fargate is waited for, but not for ever', async () => {
    const starting = await explain(API, [nodes, onFargate({ ...UNSEEN, ...JUST_CREATED })]);
    expect(starting).toMatchObject({ advice: 'wait', causes: [{ code: 'fargate-holds' }], fixes: [] });
    expect((await explain(API, [nodes, onFargate(UNSEEN)])).advice).toBe('act');
  });

  test("Fargate's refusal is the whole answer", async () => {
    const objects = onFargate(UNSEEN);
    const refusal = event(
      objects.at(-1),
      'FailedScheduling',
      'Pod not supported on Fargate: fields not supported: HostNetwork',
    );
    const diagnosis = await explain(API, [nodes, objects, refusal]);
    expect(codesOf(diagnosis)).toEqual(['fargate-holds']);
    expect(diagnosis.summary).toMatch(/HostNetwork”\.$/);
  });

  test('a pod that no profile selected needs one, and no toleration or node', async () => {
    const diagnosis = await explain(API, [nodes, api({})]);
    expect(codesOf(diagnosis)).toEqual(['fargate-no-profile']);
    expect(titlesOf(diagnosis)).toMatch(/^Add a Fargate profile that selects `shop`[^\n]*$/);
  });

  test('a DaemonSet is told to keep off Fargate', async () => {
    const agent = withPods(daemonSet('ops/agent', { tolerations: [{ operator: 'Exists' }] }), [
      { for: 'fargate-ip-10-0-0-1' },
    ]);
    expect(titlesOf(await explain('ops/ds/agent', [nodes, agent]))).toContain('NotIn (fargate)');
  });

  test('a pod ENI does not come from a device plugin', async () => {
    const eni = { 'vpc.amazonaws.com/pod-eni': '1' };
    expect(titlesOf(await explain(API, [node('n1'), api({ requests: eni, limits: eni })]))).toContain('ENABLE_POD_ENI');
  });

  describe('under Auto Mode', () => {
    const HOSTED = 'ebs.csi.eks.amazonaws.com';
    const data = claim('shop/data', { storageClassName: 'disk' });
    const ask = (provisioner, ...more) =>
      explain(API, [
        node('n1'),
        object('storage.k8s.io/v1', 'CSIDriver', HOSTED, { spec: {} }),
        storageClass('disk', { provisioner }),
        data,
        api({ volumes: mounts('data') }),
        more,
      ]);

    test("the hosted driver's error is not laid on a namesake that crashes", async () => {
      const namesake = withPods(deployment('kube-system/ebs-csi-controller'), [crashing('n1')]);
      const diagnosis = await ask(
        HOSTED,
        namesake,
        event(data, 'ProvisioningFailed', 'not authorized', { minutes: 9 }),
      );
      expect(codesOf(diagnosis)).toEqual(['provisioning-failed']);
    });

    test('a class for the ordinary driver is pointed at the hosted one', async () => {
      expect(titlesOf(await ask('ebs.csi.aws.com'))).toContain(`provisioner \`${HOSTED}\``);
    });
  });
});

describe('GKE', () => {
  const selecting = (name, entry = null) => api({ nodeSelector: { 'cloud.google.com/compute-class': name } }, [entry]);
  const cluster = [node('n1'), object('cloud.google.com/v1', 'ComputeClass', 'inference')];

  test.each(['inference', 'Scale-Out'])('the compute class %s has no node yet, and is no mistake', async (name) => {
    expect((await explain(API, [cluster, selecting(name, JUST_CREATED)])).advice).toBe('wait');
    const diagnosis = await explain(API, [cluster, selecting(name)]);
    expect(codesOf(diagnosis)).toEqual(['gke-node-on-demand']);
    expect(titlesOf(diagnosis)).toMatch(/^Check [^\n]*$/);
  });

  test('a mistyped compute class is corrected', async () => {
    const [fix] = (await explain(API, [cluster, selecting('inferense')])).fixes;
    expect(fix).toMatchObject({ proof: 'modelled', diff: expect.stringContaining('compute-class: inference') });
  });

  test('nobody is told to add a node to Autopilot', async () => {
    const diagnosis = await explain(API, [node('gk3-main-pool-1', { cpu: 1 }), api({ requests: { cpu: '2' } })]);
    expect(codesOf(diagnosis)).toEqual(['gke-node-on-demand']);
    expect(titlesOf(diagnosis)).not.toMatch(/Add a|Lower/);
  });

  test('a hosted scheduler that waits for a volume has looked at the pod', async () => {
    const annotations = { 'volume.kubernetes.io/selected-node': 'n1' };
    const data = claim('shop/data', { storageClassName: 'files', annotations });
    const workload = api({ schedulerName: 'gke.io/optimize-utilization-scheduler', volumes: mounts('data') }, [UNSEEN]);
    const begun = event(data, 'Provisioning', 'provisioning', { type: 'Normal', source: 'store' });
    const diagnosis = await explain(API, [node('n1'), storageClass('files', { late: true }), data, begun, workload]);
    expect(codesOf(diagnosis)).toEqual(['provisioner-silent']);
  });
});

describe('AKS', () => {
  const PRIORITY = 'kubernetes.azure.com/scalesetpriority';
  const system = node('system-0', {
    labels: { 'kubernetes.azure.com/mode': 'system' },
    taints: ['CriticalAddonsOnly=true:NoSchedule'],
  });
  const spot = node('spot-0', { labels: { [PRIORITY]: 'spot' }, taints: [`${PRIORITY}=spot:NoSchedule`] });

  test('a system pool is opened to an add-on only, and is not called the control plane', async () => {
    const app = await explain(API, [system, api({})]);
    expect(titlesOf(app)).toMatch(/^Add a node for ordinary pods: the system pool/);
    const addOn = await explain('mesh-system/deploy/meshd', [
      system,
      withPods(deployment('mesh-system/meshd'), [null]),
    ]);
    expect(applicable(addOn)[0].tolerates).toEqual(['CriticalAddonsOnly=true:NoSchedule']);
  });

  test('a move to spot nodes says what it risks', async () => {
    const [fix] = applicable(await explain(API, [system, spot, api({})]));
    expect(fix.sideEffects.join()).toContain('takes back at short notice');
  });

  test('a virtual node is not taken for a large machine', async () => {
    const virtual = node('virtual-node', { cpu: 10_000, taints: ['virtual-kubelet.io/provider=azure:NoSchedule'] });
    const tooBig = await explain(API, [node('n1'), virtual, api({ requests: { cpu: '8' } })]);
    expect(`${tooBig.summary} ${titlesOf(tooBig)}`).not.toContain('virtual');
    expect(codesOf(await explain(API, [node('n1'), virtual, api({ requests: { cpu: '500' } })]))).toEqual([
      'request-unit-slip',
    ]);
  });

  test('a scheduler profile is not absent because it cannot be seen', async () => {
    const worker = node('n1', { labels: { 'kubernetes.azure.com/mode': 'user' } });
    const diagnosis = await explain(API, [worker, api({ schedulerName: 'bin-packing' }, [UNSEEN])]);
    expect(codesOf(diagnosis)).toEqual(['scheduler-silent']);
    expect(applicable(diagnosis)).toEqual([]);
  });
});

describe('OpenShift', () => {
  const unusable = (name) => `provider "${name}": Forbidden: not usable by user or serviceaccount`;
  const refusal = (...clauses) =>
    `pods "api-" is forbidden: unable to validate against any security context constraint: [${[unusable('anyuid'), ...clauses, unusable('privileged')].join(', ')}]`;

  test('fixed ids are named, and left to the project', async () => {
    const message = refusal(
      'provider restricted-v2: .containers[0].runAsUser: Invalid value: 999: must be in the ranges: [1000, 1999]',
    );
    const diagnosis = await explainRefused({ message, securityContext: { runAsUser: 999, runAsNonRoot: true } });
    expect(codesOf(diagnosis)).toEqual(['scc-denied']);
    expect(wordsOf(diagnosis)).toMatch(/runAsUser: “999: must be in the ranges/);
    expect(diagnosis.fixes[0]).toMatchObject({ proof: 'modelled', diff: expect.stringMatching(/- +runAsUser: 999/) });
  });

  test('a need for privileges is left to a person', async () => {
    const diagnosis = await explainRefused({
      message: refusal('spec.volumes[0]: Invalid value: "hostPath": hostPath volumes are not allowed'),
    });
    expect(wordsOf(diagnosis)).toContain('hostPath volumes are not allowed');
    expect(applicable(diagnosis)).toEqual([]);
  });

  test('the scheduler is found in its own namespace', async () => {
    const home = 'openshift-kube-scheduler';
    const container = { name: 'kube-scheduler', command: ['/bin/bash', '-c'] };
    const scheduler = pod(`${home}/${home}-n1`, { ...crashing('n1'), container, owner: node('n1') });
    const lease = object('coordination.k8s.io/v1', 'Lease', `${home}/kube-scheduler`, {
      spec: { renewTime: minutesAgo(30) },
    });
    expect(codesOf(await explain(API, [node('n1'), scheduler, lease, api({}, [UNSEEN])]))).toEqual(['scheduler-down']);
  });
});

test('nobody is told to label a node with an architecture that it lacks', async () => {
  const diagnosis = await explain(API, [
    node('n1', { labels: { 'kubernetes.io/arch': 'amd64' } }),
    api({ nodeSelector: { 'kubernetes.io/arch': 'arm64' } }),
  ]);
  expect(titlesOf(diagnosis)).toBe('Add a node with `kubernetes.io/arch=arm64`');
});
