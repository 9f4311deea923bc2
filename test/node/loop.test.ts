import { afterAll, beforeAll, describe, test } from 'vitest';
import { startWorkspace } from '../e2e/fix-rig.js';
import { installChart } from '../support/chart.js';
import { useRealCluster } from '../support/node/cluster.js';
import { BASE_IMAGE } from '../support/node/registry.js';
import { daemonSet, deployment } from '../support/objects.js';
import { startRedis } from '../support/redis.js';
import { CHANNELS, controlsOf, GROUPS, textOf } from '../support/slack/stand-in.js';
import { waitFor } from '../support/wait.js';

const config = {
  alerts: { channel: CHANNELS.alerts, pendingFor: '5s', waitingFor: '10m', digest: { after: 20 } },
  remediation: { operators: [{ slackGroups: [GROUPS.platform], kubernetesGroups: ['why-pending:platform'] }] },
};

/** Twenty seconds in an init container, and ten more until the readiness probe passes. */
const SLOW_START = {
  image: BASE_IMAGE,
  terminationGracePeriodSeconds: 1,
  initContainers: [{ name: 'setup', image: BASE_IMAGE, command: ['sleep', '20'] }],
  container: { readinessProbe: { exec: { command: ['true'] }, initialDelaySeconds: 10, periodSeconds: 2 } },
};

const cluster = useRealCluster({ n1: {} });
let workspace;
let redis;

beforeAll(async () => {
  redis = await startRedis();
  const { kubeconfig } = await installChart(cluster.plane, { config });
  await cluster.admin.apply({ apiVersion: 'v1', kind: 'Node', metadata: { name: 'n1', labels: { pool: 'high-mem' } } });
  workspace = await startWorkspace({ admin: cluster.admin, redis, kubeconfig }, config);
  await workspace.addBot();
});

afterAll(async () => {
  await workspace?.stop();
  await redis?.stop();
});

const alertsAbout = (id) => workspace.slack.messages().filter((message) => textOf(message).includes(id));
const readyReplicas = async (workload) => (await cluster.admin.get(workload)).status.readyReplicas;
const recovery = (alert) =>
  waitFor('the recovery', () => /recovered/i.test(textOf(alert)), {
    timeout: 200_000,
    detail: workspace.slack.transcript,
  });

describe.concurrent('with pods that take half a minute to start', () => {
  const settings = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace: 'shop', name: 'settings' } };
  const misspelt = {
    volumes: [{ name: 'settings', configMap: { name: 'setings' } }],
    container: { ...SLOW_START.container, volumeMounts: [{ name: 'settings', mountPath: '/settings' }] },
  };

  test.for([
    ['selector', { nodeSelector: { pool: 'highmem' } }],
    ['configmap', misspelt],
  ])(
    'a mistyped %s is alerted, fixed by a click, and recovers once its pods are ready',
    async ([name, fault], { expect }) => {
      const { slack, reply } = workspace;
      const id = `shop/${name}`;
      const workload = await cluster.admin.apply(settings, deployment(id, { ...SLOW_START, replicas: 2, ...fault }));
      const alert = await slack.waitForControl('apply', id);
      await slack.operator.click(alert, 'apply');
      await reply(alert, /applied a fix/);

      await recovery(alert);
      expect(await readyReplicas(workload)).toBeGreaterThan(0);
      await reply(alert, /scheduled and ready/);
      expect(await readyReplicas(workload)).toBe(2);
      expect(alertsAbout(id)).toEqual([alert]);
      expect(slack.thread(alert).map(textOf).join('\n')).not.toMatch(/did not|still stuck|cause (has )?changed/i);
      expect(controlsOf(alert).map(({ action_id }) => action_id)).not.toContain('apply_fix');
    },
  );

  test('a rollout that is only slow opens no thread', async ({ expect }) => {
    const { admin } = cluster;
    // A running pod first: a service with no replica at all is alerted even while waiting is right.
    const workload = await admin.apply(deployment('shop/patient', { image: BASE_IMAGE }));
    await admin.waitFor(workload, ({ status }) => status.readyReplicas === 1);
    await admin.apply(deployment('shop/patient', SLOW_START));
    const isRolledOut = ({ status }) =>
      status.observedGeneration === 2 && status.replicas === 1 && status.updatedReplicas;
    await admin.waitFor(workload, isRolledOut, { timeout: 200_000 });
    expect(alertsAbout('shop/patient').map(textOf).join()).not.toMatch(/setup/);
  });

  test('pods that the kubelet rejects open a thread, which says why', async ({ expect }) => {
    const securityContext = { sysctls: [{ name: 'net.core.somaxconn', value: '1024' }] };
    // A DaemonSet backs off between pods, where a Deployment would make thousands.
    await cluster.admin.apply(daemonSet('shop/tuner', { image: BASE_IMAGE, securityContext }));
    const alert = await workspace.slack.waitForMessage(/shop\/tuner[\s\S]*rejects each new pod/);
    expect(textOf(alert)).toContain('net.core.somaxconn');
  });

  test('a missing Secret is alerted, and recovers without a click once someone creates it', async ({ expect }) => {
    const container = { ...SLOW_START.container, envFrom: [{ secretRef: { name: 'token' } }] };
    const workload = await cluster.admin.apply(deployment('shop/mailer', { ...SLOW_START, container }));
    const alert = await workspace.slack.waitForMessage(/shop\/mailer[\s\S]*Secret `shop\/token`/);
    await cluster.admin.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { namespace: 'shop', name: 'token' } });
    await recovery(alert);
    expect((await cluster.admin.pods('shop', 'app=mailer'))[0].status.phase).toBe('Running');
    expect((await cluster.admin.get(workload)).metadata.generation).toBe(1);
  });
});
