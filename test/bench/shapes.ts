import { deployment, HOSTNAME, node, ZONE } from '../support/objects.js';
import { range } from './probes.js';

export const PODS_PER_NODE = 30;
export const REPLICAS = 30;
const APPS_PER_NAMESPACE = 50;
export const ZONES = ['zone-a', 'zone-b', 'zone-c'];
/** Its nodes are tainted, so a spread over zones cannot use them. */
const RESERVED_ZONE = 'zone-d';
const RESERVED_EVERY = 100;

/* Names have a fixed width, so that they can be swapped inside an encoded object. */
const numbered = (prefix, width) => (index) => prefix + String(index).padStart(width, '0');
export const nodeName = numbered('node-', 5);
export const appName = numbered('app-', 6);
export const namespaceName = numbered('team-', 4);
export const podSuffix = numbered('p', 4);

export const appsAmong = (nodes) => Math.ceil((nodes * PODS_PER_NODE) / REPLICAS);
export const namespacesAmong = (nodes) => Math.ceil(appsAmong(nodes) / APPS_PER_NAMESPACE);
export const namespaceOfApp = (app, nodes) => namespaceName(app % namespacesAmong(nodes));

const digest = (seed) => seed.toString(16).padStart(8, '5').repeat(8);

export function benchNode(index) {
  const reserved = index % RESERVED_EVERY === RESERVED_EVERY - 1;
  const object = node(nodeName(index), {
    cpu: 16,
    memory: '64Gi',
    zone: reserved ? RESERVED_ZONE : ZONES[index % ZONES.length],
    taints: reserved ? ['reserved=batch:NoSchedule'] : [],
    labels: {
      'kubernetes.io/arch': 'amd64',
      'topology.kubernetes.io/region': 'region-1',
      'node.kubernetes.io/instance-type': 'standard-16',
      pool: `pool-${index % 8}`,
    },
    annotations: { 'volumes.kubernetes.io/controller-managed-attach-detach': 'true' },
  });
  object.status.images = range(25, (image) => ({
    names: [`registry.example.test/images/image-${image}@sha256:${digest(image)}`],
    sizeBytes: 100_000_000 + image,
  }));
  return object;
}

const selecting = (labels) => ({ labelSelector: { matchLabels: labels } });
const avoiding = (term) => ({
  affinity: {
    podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey: HOSTNAME, ...term }] },
  },
});
const spreading = (app) => ({
  topologySpreadConstraints: [
    { maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'DoNotSchedule', ...selecting({ app }) },
  ],
});
export const claiming = (claimName) => ({ volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }] });

/** Of twenty workloads, two have anti-affinity, four a spread, and one a volume for each pod. */
export const SHAPES = {
  plain: () => ({}),
  antiAffinity: (app) => avoiding(selecting({ app })),
  spread: spreading,
  volume: () => ({}),
  oversized: () => ({ requests: { cpu: '12', memory: '1Gi' } }),
};
export const shapeOf = (app) =>
  ['antiAffinity', 'antiAffinity', 'volume', ...range(4, () => 'spread')][app % 20] ?? 'plain';

export function benchDeployment(namespace, app, replicas, shape = {}) {
  const probe = { httpGet: { path: '/healthz', port: 8080 } };
  const object = deployment(`${namespace}/${app}`, {
    replicas,
    labels: { app, team: namespace },
    podLabels: {
      'app.kubernetes.io/name': app,
      'app.kubernetes.io/version': '2.14.1',
      team: namespace,
      tier: 'backend',
    },
    image: `registry.example.test/${namespace}/${app}:2.14.1`,
    requests: { cpu: '250m', memory: '512Mi' },
    limits: { memory: '2Gi' },
    container: {
      args: ['--port=8080', '--log-format=json'],
      env: range(10, (index) => ({ name: `SETTING_${index}`, value: `https://${app}.example.test/setting/${index}` })),
      ports: [{ name: 'http', containerPort: 8080 }],
      readinessProbe: probe,
      livenessProbe: probe,
    },
    ...shape,
  });
  object.spec.template.metadata.annotations = { 'prometheus.io/scrape': 'true', 'checksum/config': digest(7) };
  return object;
}

export function runningStatus({ spec }) {
  const now = new Date().toISOString().replace(/\.\d+/, '');
  const conditions = ['PodReadyToStartContainers', 'Initialized', 'Ready', 'ContainersReady', 'PodScheduled'];
  return {
    phase: 'Running',
    startTime: now,
    hostIP: '192.0.2.10',
    podIP: '198.51.100.10',
    conditions: conditions.map((type) => ({ type, status: 'True', lastTransitionTime: now })),
    containerStatuses: spec.containers.map(({ name, image, resources }) => ({
      name,
      image,
      imageID: `${image}@sha256:${digest(1)}`,
      containerID: `containerd://${digest(2)}`,
      ready: true,
      started: true,
      restartCount: 0,
      state: { running: { startedAt: now } },
      resources,
      allocatedResources: resources.requests,
    })),
  };
}

export function boundVolume(namespace, name, zone) {
  const common = { accessModes: ['ReadWriteOnce'], storageClassName: 'zonal' };
  const volumeName = `pv-${name}`;
  const nodeSelectorTerms = [{ matchExpressions: [{ key: ZONE, operator: 'In', values: [zone] }] }];
  return [
    {
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { namespace, name, annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } },
      spec: { ...common, volumeName, resources: { requests: { storage: '10Gi' } } },
      status: { phase: 'Bound' },
    },
    {
      apiVersion: 'v1',
      kind: 'PersistentVolume',
      metadata: { name: volumeName },
      spec: {
        ...common,
        capacity: { storage: '10Gi' },
        csi: { driver: 'disk.csi.example.test', volumeHandle: volumeName },
        claimRef: { namespace, name },
        nodeAffinity: { required: { nodeSelectorTerms } },
      },
      status: { phase: 'Bound' },
    },
  ];
}

/** The stuck workloads that are diagnosed. `running` of their replicas are placed beforehand, one in each zone. */
export const CASES = {
  resource: { shape: SHAPES.oversized(), running: 0, stuck: 3 },
  affinity: { shape: avoiding({ ...selecting({ tier: 'backend' }), namespaceSelector: {} }), running: 0, stuck: 3 },
  spread: { shape: spreading('spread'), running: ZONES.length, stuck: 3 },
  volume: { shape: claiming('stranded'), running: 0, stuck: 1 },
};
export const CASE_NAMESPACE = namespaceName(0);
