import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { installChart } from '../support/chart.js';
import { useRealCluster } from '../support/node/cluster.js';
import { BASE_IMAGE, REGISTRY } from '../support/node/registry.js';
import { SANDBOX_ADDRESS } from '../support/node/sandbox.js';
import { deployment, HOSTNAME } from '../support/objects.js';
import { CHANNELS, GROUPS, startSlack, textOf } from '../support/slack/stand-in.js';
import { waitFor } from '../support/wait.js';

const NAMESPACE = 'why-pending';

const disk = {
  apiVersion: 'v1',
  kind: 'PersistentVolume',
  metadata: { name: 'disk' },
  spec: {
    capacity: { storage: '1Gi' },
    accessModes: ['ReadWriteOnce'],
    local: { path: '/var/disk' },
    nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [{ key: HOSTNAME, operator: 'Exists' }] }] } },
  },
};

// Side by side, both replicas would unpack the same image.
const cluster = useRealCluster({ n1: { kubelet: { serializeImagePulls: true } } });
let slack;

const isReady = ({ status }) => status.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
const logOf = ({ metadata }) =>
  cluster.admin.request('GET', `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}/log`);

beforeAll(async () => {
  const { admin, plane, registry } = cluster;
  for (const image of ['bot', 'redis']) registry.publishFolder(`${image}:1`, join(process.env.BUILT_IMAGES, image));
  slack = await startSlack({ history: true, patienceMs: 15_000, host: SANDBOX_ADDRESS });
  await admin.apply(disk);
  await installChart(plane, {
    replicas: 2,
    image: { repository: `${REGISTRY}/bot`, tag: '1' },
    redis: { bundled: { image: `${REGISTRY}/redis:1` } },
    slack: { botToken: slack.botToken, appToken: slack.appToken, apiUrl: slack.apiUrl },
    config: {
      alerts: { channel: CHANNELS.alerts, pendingFor: '2s' },
      remediation: { operators: [{ slackGroups: [GROUPS.platform], kubernetesGroups: ['why-pending:platform'] }] },
    },
  });
  let pods = [];
  const areReady = async () => {
    pods = await admin.pods(NAMESPACE);
    return pods.filter(isReady).length === 3;
  };
  const giveUp = () => pods.find(({ status }) => status.containerStatuses?.[0].restartCount > 0) && 'one has crashed';
  await waitFor("the chart's pods", areReady, { timeout: 360_000, interval: 500, giveUp }).catch(async (error) => {
    for (const pod of pods) console.error(JSON.stringify(pod.status.containerStatuses), await logOf(pod).catch(String));
    throw error;
  });
});

afterAll(() => slack?.stop());

test('the image has the programs that a pull request needs', async () => {
  const command = ['sh', '-ec', 'git --version; helm version --short; kustomize version'];
  const spec = { restartPolicy: 'Never', containers: [{ name: 'tools', image: `${REGISTRY}/bot:1`, command }] };
  const pod = await cluster.admin.apply({ apiVersion: 'v1', kind: 'Pod', metadata: { name: 'tools' }, spec });
  const { status } = await cluster.admin.waitFor(pod, ({ status }) => ['Succeeded', 'Failed'].includes(status.phase));
  expect(status.phase, await logOf(pod)).toBe('Succeeded');
});

test("the chart's pods alert once, and apply a fix with the rights that the chart gives", async () => {
  const { admin } = cluster;
  const shape = { image: BASE_IMAGE, nodeSelector: { 'kubernetes.io/os': 'linx' } };
  const workload = await admin.apply(deployment('shop/checkout', shape));
  const alert = await slack.waitForControl('apply', 'shop/checkout');
  await slack.operator.click(alert, 'apply');
  await admin.waitFor(workload, ({ status }) => status.readyReplicas === 1);
  await expect.poll(() => textOf(alert)).toMatch(/recovered/i);

  expect(slack.messages().filter((message) => textOf(message).includes('shop/checkout'))).toEqual([alert]);
  expect(slack.violations).toEqual([]);
  for (const pod of await admin.pods(NAMESPACE)) expect(await logOf(pod)).not.toMatch(/forbidden|EROFS|EACCES/i);
});
