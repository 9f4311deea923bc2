import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { Recorder } from '../../src/cluster/snapshot-export/recorder.js';
import { investigateAll, type RawObject, sourceFromObjects } from '../../src/index.js';
import type { KubeObject } from '../support/admin-client.js';
import type { BotOptions } from '../support/bot.js';
import { startControlPlane } from '../support/control-plane.js';
import { startKubelet, waitingStatus } from '../support/kubelet.js';
import { NOW, node, withPods } from '../support/objects.js';
import { temporaryFolder } from '../support/processes.js';
import { grantGroup, impersonationRules, kubeconfigWith, OPERATOR_RULES, READ_RULES } from '../support/rbac.js';
import { startRedis } from '../support/redis.js';
import { CHANNELS, GROUPS } from '../support/slack/stand-in.js';
import { startGitOps } from './gitops.js';
import {
  HEALTHY,
  INFRASTRUCTURE,
  MISSING_IMAGE,
  PROVISIONER,
  SPREAD,
  STUCK_LATER,
  UNSCHEDULABLE,
} from './workloads.js';

const OPERATOR_GROUP = 'why-pending:platform';
const ALERTS = { channel: CHANNELS.alerts, pendingFor: '5s', digest: { after: 20 } };

/** What the demo's bot looks at. */
export interface DemoCluster {
  live: boolean;
  bot: Omit<BotOptions, 'slack'>;
  /** With `cluster`, where there are several. */
  pods(): KubeObject[];
  /** An administrator's, for running a fix's command by hand. */
  kubeconfig?: string;
  /** Cures the one alert that no click can. Absent once that is done. */
  pushImage?(): Promise<unknown>;
  /** Commands worth trying. */
  suggestions: string[];
  stop(): Promise<unknown>;
}

/** A throwaway control plane and Redis. The bot has only its own rights there, and fixes run by impersonation. */
export async function liveCluster(): Promise<DemoCluster> {
  const redis = await startRedis();
  const plane = await startControlPlane().catch((error) => redis.stop().then(() => Promise.reject(error)));
  const { admin } = plane;
  let isPushed = false;
  const kubelet = startKubelet(admin, {
    provisioner: PROVISIONER,
    status: (pod) => (isPushed ? undefined : failedPull(pod)),
  });
  const pushImage = () => {
    isPushed = true;
    return Promise.all([...pods.values()].filter(failedPull).map((pod) => admin.delete(pod)));
  };
  const pods = new Map<string, KubeObject>();
  const stopWatching = admin.watch('v1', 'Pod', (pod, type) =>
    type === 'DELETED' ? pods.delete(pod.metadata.uid) : pods.set(pod.metadata.uid, pod),
  );
  await admin.apply(INFRASTRUCTURE, HEALTHY, UNSCHEDULABLE, STUCK_LATER);
  const gitops = await startGitOps(admin).catch((error) =>
    console.log(`The demo has no pull request: ${error.message.split('\n')[0]}`),
  );
  await grantGroup(plane, OPERATOR_GROUP, OPERATOR_RULES);
  const operators = [{ slackGroups: [GROUPS.platform], kubernetesGroups: [OPERATOR_GROUP] }];
  return {
    live: true,
    bot: {
      kubeconfig: await kubeconfigWith(plane, 'bot', [...READ_RULES, ...impersonationRules(OPERATOR_GROUP)]),
      redisUrl: redis.url,
      config: { clusters: [{ name: 'demo' }], alerts: ALERTS, remediation: { operators }, gitops: gitops?.config },
      env: gitops?.env,
    },
    kubeconfig: withContextNamed('demo', plane.kubeconfig),
    get pushImage() {
      return isPushed ? undefined : pushImage;
    },
    pods: () => [...pods.values()],
    suggestions: ['shop/checkout', 'deploy/trainer -n ml', 'all', 'history', 'audit', 'status', 'help'],
    async stop() {
      await gitops?.stop();
      stopWatching();
      kubelet.stop();
      return Promise.all([plane.stop(), redis.stop()]);
    },
  };
}

/** Two example clusters as files, which the bot serves read-only on its embedded state. */
export async function savedClusters(): Promise<DemoCluster> {
  const folder = temporaryFolder('examples');
  const examples = {
    demo: [
      ...INFRASTRUCTURE,
      ...withPods(HEALTHY, ['general-a', 'general-b']),
      ...UNSCHEDULABLE.flatMap((workload) => withPods(workload, Array(workload.spec.replicas).fill(null))),
    ],
    drained: [
      ...['a', 'b', 'c'].map((zone) => node(`general-${zone}`, { zone: `zone-${zone}`, cordoned: zone === 'c' })),
      ...withPods(SPREAD, ['general-a', 'general-b', null]),
    ],
  };
  const clusters = [];
  for (const [name, objects] of Object.entries(examples)) {
    const file = join(folder.path, `${name}.json`);
    writeFileSync(file, await snapshotOf(JSON.parse(JSON.stringify(objects, broughtUpToNow))));
    clusters.push({ name, files: [file] });
  }
  return {
    live: false,
    bot: { config: { clusters, alerts: ALERTS } },
    pods: () =>
      Object.entries(examples).flatMap(([cluster, objects]) =>
        objects.filter(({ kind }) => kind === 'Pod').map((pod) => ({ ...pod, cluster })),
      ),
    suggestions: ['shop/checkout', 'shop/sessions --cluster drained', 'all', 'help'],
    stop: async () => folder.remove(),
  };
}

/** A copy of a kubeconfig in which the commands that the bot shows, with their `--context`, run as they are. */
function withContextNamed(name: string, path: string): string {
  const config = parse(readFileSync(path, 'utf8'));
  const copy = `${path}.${name}`;
  writeFileSync(copy, stringify({ ...config, contexts: [{ ...config.contexts[0], name }], 'current-context': name }), {
    mode: 0o600,
  });
  return copy;
}

/** What `why-pending snapshot` would save of a cluster of exactly these objects. */
async function snapshotOf(objects: RawObject[]): Promise<string> {
  const recorder = new Recorder();
  for (const object of objects) recorder.add(object);
  const { snapshot, lookup } = sourceFromObjects(objects, { version: 'v1.34.0' });
  const now = Date.now();
  for await (const _ of investigateAll({ snapshot, lookup: recorder.recording(lookup), now }));
  return [...recorder.file(snapshot, now)].join('');
}

function failedPull(pod: KubeObject) {
  if (pod.spec.containers[0].image !== MISSING_IMAGE) return undefined;
  return waitingStatus(pod, 'ErrImagePull', `failed to resolve reference "${MISSING_IMAGE}": not found`);
}

/** The builders date everything from a fixed moment. */
function broughtUpToNow(key: string, value: unknown) {
  if (typeof value !== 'string' || !/Time(stamp)?$/.test(key)) return value;
  return new Date(Date.parse(value) + Date.now() - NOW).toISOString();
}
