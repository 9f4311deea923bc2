import {
  daemonSet,
  deployment,
  HOSTNAME,
  job,
  object,
  podSpec,
  statefulSet,
  taint,
  ZONE,
} from '../../support/objects.js';
import { SCENARIO_LABEL, scenarioNode, specOf, spreadOver, termOver } from '../fixes/scenario.js';

export const PROVISIONER = 'disk.example.test';

/** What all scenarios share. */
export const COMMON = [
  object('scheduling.k8s.io/v1', 'PriorityClass', 'urgent', { value: 1000 }),
  object('storage.k8s.io/v1', 'CSIDriver', PROVISIONER, { spec: { attachRequired: false } }),
  object('storage.k8s.io/v1', 'StorageClass', 'network', { provisioner: PROVISIONER }),
  object('storage.k8s.io/v1', 'StorageClass', 'local', {
    provisioner: 'kubernetes.io/no-provisioner',
    volumeBindingMode: 'WaitForFirstConsumer',
  }),
];

function randomNodes(id, random) {
  const zones = ['zone-a', 'zone-b', 'zone-c'].slice(0, random.between(1, 3));
  return Array.from({ length: random.between(2, 6) }, (_, index) =>
    scenarioNode(id, index, {
      cpu: random.pick(2, 4, 4, 8),
      memory: random.pick('8Gi', '16Gi'),
      zone: zones[index % zones.length],
      labels: { pool: index === 0 || random.chance(0.7) ? 'general' : 'fast' },
      taints: index > 1 && random.chance(0.15) ? ['team=batch:NoSchedule'] : [],
    }),
  );
}

const randomRequests = (random) => ({
  cpu: random.pick('100m', '100m', '0.25', '250m', '500m', '500m', '1', '1500m'),
  memory: random.pick('128Mi', '512Mi', '1024Mi', '2Gi'),
});

function randomRules(name, random) {
  const own = { app: name };
  const spread = () => {
    const more = random.chance(0.3) ? { matchLabelKeys: ['pod-template-hash'] } : {};
    return [spreadOver(random.pick(ZONE, HOSTNAME), { labelSelector: { matchLabels: own }, ...more })];
  };
  return {
    topologySpreadConstraints: random.maybe(0.2, spread),
    affinity: random.maybe(0.2, () => ({ podAntiAffinity: termOver(random.pick(HOSTNAME, HOSTNAME, ZONE), own) })),
    container: random.maybe(0.1, () => ({ ports: [{ containerPort: 80, hostPort: random.pick(8080, 8081) }] })),
    nodeSelector: random.maybe(0.15, () => ({ pool: random.pick('general', 'general', 'fast') })),
    tolerations: random.maybe(0.2, () => [taint('team=batch:NoSchedule')]),
    priorityClassName: random.maybe(0.08, () => 'urgent'),
  };
}

/** Volumes for a StatefulSet's claims: some on the nodes' own disks, which may be too few. */
function randomStorage({ id, nodes, support }, name, random) {
  const storageClassName = random.pick('network', 'local');
  const labels = { for: `${id}-${name}` };
  const spec = { accessModes: ['ReadWriteOnce'], storageClassName, resources: { requests: { storage: '1Gi' } } };
  if (storageClassName === 'network') return [{ metadata: { name: 'data' }, spec }];
  for (const { metadata } of nodes.filter(() => random.chance(0.8))) {
    const nodeSelectorTerms = [{ matchExpressions: [{ key: HOSTNAME, operator: 'In', values: [metadata.name] }] }];
    support.push(
      object('v1', 'PersistentVolume', `${metadata.name}-${name}`, {
        labels: { ...labels, [SCENARIO_LABEL]: id },
        spec: {
          accessModes: spec.accessModes,
          storageClassName,
          capacity: { storage: '1Gi' },
          local: { path: '/data' },
          nodeAffinity: { required: { nodeSelectorTerms } },
        },
      }),
    );
  }
  return [{ metadata: { name: 'data' }, spec: { ...spec, selector: { matchLabels: labels } } }];
}

function randomWorkload(scenario, name, random) {
  const id = `${scenario.id}/${name}`;
  const shape = { requests: randomRequests(random), ...randomRules(name, random) };
  const replicas = random.between(1, 4);
  const kind = random.pick(...Array(5).fill('Deployment'), 'StatefulSet', 'StatefulSet', 'DaemonSet', 'Job', 'Pod');
  if (kind === 'Deployment') {
    const rollingUpdate = { maxSurge: random.pick(1, 2, '50%'), maxUnavailable: random.pick(0, 0, 1) };
    const strategy = random.pick({}, {}, { type: 'Recreate' }, { rollingUpdate });
    return deployment(id, { ...shape, replicas, spec: { strategy } });
  }
  if (kind === 'StatefulSet') {
    const podManagementPolicy = random.pick('OrderedReady', 'Parallel');
    const volumeClaimTemplates = random.maybe(0.4, () => randomStorage(scenario, name, random));
    return statefulSet(id, { ...shape, replicas, spec: { podManagementPolicy, volumeClaimTemplates } });
  }
  if (kind === 'DaemonSet') {
    const { requests, priorityClassName } = shape;
    return daemonSet(id, { requests, priorityClassName, nodeSelector: { [SCENARIO_LABEL]: scenario.id } });
  }
  if (kind === 'Job') return job(id, { ...shape, spec: { parallelism: random.between(1, 3) } });
  return object('v1', 'Pod', id, { labels: { app: name }, spec: podSpec(shape) });
}

/** A small cluster with a few workloads, most of which run. `support` is what they need beside them. */
function randomCluster(id, random, most) {
  const scenario = { id, nodes: randomNodes(id, random), support: [] };
  return {
    ...scenario,
    workloads: random.several(1, most, (index) => randomWorkload(scenario, `old${index}`, random)),
  };
}

const EDITS = [
  () => {},
  (workload) => Object.assign(specOf(workload).containers[0], { image: 'example.test/app:2' }),
  (workload) => Object.assign(specOf(workload).containers[0], { image: 'example.test/app:2' }),
  (workload, random) => Object.assign(specOf(workload).containers[0].resources, { requests: randomRequests(random) }),
  (workload, random) =>
    Object.assign(specOf(workload).containers[0].resources.requests, { cpu: random.pick('3', '64') }),
  (workload, random) => workload.spec.replicas && Object.assign(workload.spec, { replicas: random.between(1, 7) }),
  (workload) => delete workload.spec.replicas,
  (workload) =>
    workload.kind !== 'DaemonSet' && delete specOf(workload).nodeSelector && delete specOf(workload).affinity,
  (workload) => Object.assign(specOf(workload), { nodeSelector: { ...specOf(workload).nodeSelector, pool: 'fast' } }),
];

function randomPolicies(id, random) {
  const hard = random.pick({ pods: String(random.between(4, 14)) }, { 'requests.cpu': String(random.between(2, 10)) });
  const limit = random.pick({ max: { cpu: '1' } }, { min: { cpu: '200m' } }, { default: { memory: '1Gi' } });
  return [
    random.maybe(0.15, () => object('v1', 'ResourceQuota', `${id}/budget`, { spec: { hard } })),
    random.maybe(0.1, () =>
      object('v1', 'LimitRange', `${id}/limits`, { spec: { limits: [{ type: 'Container', ...limit }] } }),
    ),
  ].filter(Boolean);
}

/** Some of the cluster's workloads changed or as they are, and new ones, with policies and accounts of their own. */
export function randomRelease(id, random) {
  const cluster = randomCluster(id, random, 3);
  const release = { id, nodes: cluster.nodes, support: randomPolicies(id, random) };
  const changed = structuredClone(cluster.workloads.filter(() => random.chance(0.7)));
  for (const workload of changed.filter(({ kind }) => kind !== 'Pod' && kind !== 'Job')) {
    for (const edit of random.sample(1, 2, EDITS)) edit(workload, random);
  }
  const added = random.several(changed.length > 0 ? 0 : 1, 2, (index) =>
    randomWorkload(release, `new${index}`, random),
  );
  for (const workload of added.filter(() => random.chance(0.15))) {
    const { name } = workload.metadata;
    specOf(workload).serviceAccountName = name;
    if (random.chance(0.7)) release.support.push(object('v1', 'ServiceAccount', `${id}/${name}`));
  }
  return { ...cluster, release: { support: release.support, workloads: [...changed, ...added] } };
}

/** A node, a zone or a pool to drain or to lose, under disruption budgets. */
export function randomDisruption(id, random) {
  const cluster = randomCluster(id, random, 5);
  for (const { metadata } of cluster.workloads.filter(({ kind }) => kind !== 'DaemonSet' && random.chance(0.4))) {
    const rule = random.pick(
      ...[1, 1, 2, '50%', '100%'].map((minAvailable) => ({ minAvailable })),
      ...[0, 1, 1, '30%'].map((maxUnavailable) => ({ maxUnavailable })),
    );
    const spec = { selector: { matchLabels: { app: metadata.name } }, ...rule };
    cluster.support.push(object('policy/v1', 'PodDisruptionBudget', `${id}/${metadata.name}`, { spec }));
  }
  const { name, labels } = random.pick(...cluster.nodes).metadata;
  const key = random.pick(HOSTNAME, HOSTNAME, HOSTNAME, ZONE, ZONE, 'pool');
  return {
    ...cluster,
    verb: random.pick('drain', 'drain', 'lose'),
    selector: key === HOSTNAME ? name : `${key}=${labels[key]}`,
    targets: cluster.nodes.filter(({ metadata }) => metadata.labels[key] === labels[key]),
  };
}
