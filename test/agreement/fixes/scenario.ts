import { daemonSet, deployment, HOSTNAME, node, object, podSpec, statefulSet, ZONE } from '../../support/objects.js';

/** The label that keeps each scenario's pods on its own nodes, so that many can share one control plane. */
export const SCENARIO_LABEL = 'scenario';
export const APP = { app: 'app' };

export const spreadOver = (topologyKey, more = {}) => ({
  maxSkew: 1,
  topologyKey,
  whenUnsatisfiable: 'DoNotSchedule',
  labelSelector: { matchLabels: APP },
  ...more,
});

export const termOver = (topologyKey, matchLabels = APP) => ({
  requiredDuringSchedulingIgnoredDuringExecution: [{ topologyKey, labelSelector: { matchLabels } }],
});

export const specOf = (workload) => workload.spec.template?.spec ?? workload.spec;

export function scenarioNode(id, suffix, options) {
  return node(`${id}-${suffix}`, { ...options, labels: { [SCENARIO_LABEL]: id, ...options.labels } });
}

export function barePod(id, name, labels, shape) {
  return object('v1', 'Pod', `${id}/${name}`, { labels, spec: podSpec(shape) });
}

function randomNodes(id, random) {
  const zones = ['zone-a', 'zone-b', 'zone-c'].slice(0, random.between(1, 3));
  return Array.from({ length: random.between(2, 5) }, (_, index) =>
    scenarioNode(id, index, {
      cpu: random.pick(2, 4, 4, 8),
      memory: random.pick('8Gi', '16Gi'),
      zone: zones[index % zones.length],
      labels: { 'disk-type': 'fast-ssd', pool: index === 0 || random.chance(0.7) ? 'high-mem' : 'general' },
    }),
  );
}

function randomShape(random) {
  const shape = {
    requests: { cpu: random.pick('100m', '250m', '500m', '900m'), memory: random.pick('128Mi', '512Mi', '2Gi') },
  };
  if (random.chance(0.25)) {
    const more = random.chance(0.3) ? { matchLabelKeys: ['pod-template-hash'] } : {};
    shape.topologySpreadConstraints = [spreadOver(random.pick(ZONE, HOSTNAME), more)];
  }
  if (random.chance(0.15)) shape.affinity = { podAntiAffinity: termOver(HOSTNAME) };
  else if (random.chance(0.1)) shape.container = { ports: [{ containerPort: 80, hostPort: 8080 }] };
  if (random.chance(0.15))
    shape.initContainers = [
      { name: 'prepare', image: 'example.test/prepare:1', resources: { requests: { cpu: '300m' } } },
    ];
  return shape;
}

function randomWorkload(id, nodes, random) {
  const shape = randomShape(random);
  const onePerNode = shape.affinity || shape.container;
  const replicas = random.between(1, onePerNode ? nodes.length : 5);
  switch (
    random.pick(
      'Deployment',
      'Deployment',
      'Deployment',
      'Deployment',
      'StatefulSet',
      'StatefulSet',
      'DaemonSet',
      'Pod',
    )
  ) {
    case 'Deployment': {
      const rollingUpdate = { maxSurge: random.pick(1, 2, '50%'), maxUnavailable: random.pick(0, 0, 1) };
      const strategy = random.pick({}, {}, { type: 'Recreate' }, { rollingUpdate });
      return deployment(`${id}/app`, { ...shape, replicas, spec: { strategy } });
    }
    case 'StatefulSet': {
      const updateStrategy = random.pick({}, { type: 'RollingUpdate' }, { type: 'OnDelete' });
      const podManagementPolicy = random.pick('OrderedReady', 'Parallel');
      return statefulSet(`${id}/app`, { ...shape, replicas, spec: { updateStrategy, podManagementPolicy } });
    }
    case 'DaemonSet':
      return daemonSet(`${id}/app`, { requests: shape.requests, nodeSelector: { [SCENARIO_LABEL]: id } });
    default:
      return barePod(id, 'app', APP, shape);
  }
}

/** A random small cluster with one workload that is meant to run on it. Faults are added to it afterwards. */
export function randomScenario(id, random) {
  const nodes = randomNodes(id, random);
  const workload = randomWorkload(id, nodes, random);
  const others = nodes
    .filter(() => random.chance(0.4))
    .map(({ metadata }, index) =>
      barePod(
        id,
        `other-${index}`,
        { app: 'other' },
        { nodeName: metadata.name, requests: { cpu: random.pick('200m', '1'), memory: '1Gi' } },
      ),
    );
  const policies = [];
  if (random.chance(0.15)) {
    const limits = [
      { type: 'Container', min: { cpu: random.pick('10m', '100m') }, defaultRequest: { cpu: '100m', memory: '64Mi' } },
    ];
    policies.push(object('v1', 'LimitRange', `${id}/defaults`, { spec: { limits } }));
  }
  if (random.chance(0.15)) {
    const pods = String(others.length + (workload.spec.replicas ?? nodes.length) + random.between(0, 2));
    policies.push(object('v1', 'ResourceQuota', `${id}/budget`, { spec: { hard: { pods } } }));
  }
  return { id, nodes, workload, others, policies, objects: [] };
}

export const isScalable = ({ workload }) => workload.spec.replicas !== undefined;

export const isNotDaemon = ({ workload }) => workload.kind !== 'DaemonSet';

export const isDeployment = ({ workload }) => workload.kind === 'Deployment';

export const grow = ({ workload }, replicas) => {
  if (workload.spec.replicas) workload.spec.replicas = replicas;
};

export const setAffinity = ({ workload }, affinity) => {
  specOf(workload).affinity = { ...specOf(workload).affinity, ...affinity };
};
