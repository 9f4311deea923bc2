import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import type { KubeObject } from '../../support/admin-client.js';
import type { ControlPlane } from '../../support/control-plane.js';
import { podSpec } from '../../support/objects.js';
import { LOOPBACK } from '../../support/ports.js';
import { waitFor } from '../../support/wait.js';
import { DEVICES_SINCE } from './random-devices.js';

/** The profile that runs the default plugins together, as a real cluster does. */
export const ALL_PLUGINS = 'All together';
export const NOMINEES_PROFILE = 'nominees';

const LAST_POD = 'last-in-the-queue';
const AN_HOUR = 3600;

export function pluginsIn(minor: number): string[] {
  return [
    ...['NodeUnschedulable', 'NodeName', 'TaintToleration', 'NodeAffinity', 'NodePorts', 'NodeResourcesFit'],
    ...[
      'VolumeRestrictions',
      'NodeVolumeLimits',
      'VolumeBinding',
      'VolumeZone',
      'PodTopologySpread',
      'InterPodAffinity',
    ],
    ...(minor >= DEVICES_SINCE ? ['DynamicResources'] : []),
  ];
}

export const profileOf = (plugin: string) => plugin.toLowerCase().replace(' ', '-');

function profilesIn(minor: number) {
  const none = { disabled: [{ name: '*' }] };
  const only = (plugin: string) => ({
    ...none,
    enabled: ['PrioritySort', 'DefaultBinder', plugin].map((name) => ({ name })),
  });
  return [
    ...pluginsIn(minor).map((plugin) => ({
      schedulerName: profileOf(plugin),
      plugins: { multiPoint: only(plugin), postFilter: none },
    })),
    { schedulerName: profileOf(ALL_PLUGINS), plugins: { postFilter: none } },
    // A pod keeps its nomination only if preemption is on and declines to act for it.
    { schedulerName: NOMINEES_PROFILE, plugins: { multiPoint: only('DefaultPreemption') } },
  ];
}

/** Writing an event and a status for each pod would be most of a run's work. */
async function readOnlyKubeconfig(plane: ControlPlane): Promise<string> {
  const [apiVersion, name] = ['rbac.authorization.k8s.io/v1', 'reader'];
  const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] }];
  const subjects = [{ kind: 'ServiceAccount', namespace: 'default', name }];
  await plane.admin.apply(
    { apiVersion, kind: 'ClusterRole', metadata: { name }, rules },
    { apiVersion, kind: 'ClusterRoleBinding', metadata: { name }, subjects, roleRef: { kind: 'ClusterRole', name } },
  );
  return plane.kubeconfigFor({ token: await plane.serviceAccountToken('default', name) });
}

/**
 * Runs the real scheduler once over every waiting pod, and gives the nodes that passed its filters, by pod name. An
 * extender records them and rejects them all, so nothing binds. A pod that passes nowhere never reaches the extender.
 */
export async function nodesPassedByScheduler(plane: ControlPlane, minor: number): Promise<Map<string, Set<string>>> {
  const passed = new Map<string, Set<string>>();
  const extender = createServer(async (request, response) => {
    const { Pod, NodeNames } = (await json(request).catch(() => ({}))) as KubeObject;
    if (Pod && !passed.has(Pod.metadata.name)) passed.set(Pod.metadata.name, new Set(NodeNames));
    response.setHeader('content-type', 'application/json').end('{"NodeNames":[]}');
  });
  await once(extender.listen(0, LOOPBACK), 'listening');
  try {
    const spec = podSpec({ schedulerName: profileOf('NodeName'), priority: -1 });
    await plane.admin.apply({ apiVersion: 'v1', kind: 'Pod', metadata: { name: LAST_POD }, spec });
    const urlPrefix = `http://${LOOPBACK}:${(extender.address() as AddressInfo).port}`;
    await plane.startScheduler({
      clientConnection: { kubeconfig: await readOnlyKubeconfig(plane), qps: 1000, burst: 1000 },
      leaderElection: { leaderElect: false },
      percentageOfNodesToScore: 100,
      podInitialBackoffSeconds: AN_HOUR,
      podMaxBackoffSeconds: AN_HOUR,
      profiles: profilesIn(minor),
      extenders: [{ urlPrefix, filterVerb: 'filter', nodeCacheCapable: true, httpTimeout: '120s' }],
    });
    await waitFor('the scheduler to reach the end of its queue', async () => passed.has(LAST_POD), {
      timeout: 300_000,
    });
    return passed;
  } finally {
    await plane.stopComponent('kube-scheduler');
    extender.closeAllConnections();
    extender.close();
  }
}
