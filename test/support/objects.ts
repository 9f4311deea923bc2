import { createHash } from 'node:crypto';

/*
 * Builders of API objects. `node` and `deployment` can be sent to a real API server; the others give what controllers
 * and kubelets would have made, for tests of the engine.
 */

/** The time at which engine tests look at their cluster. */
export const NOW = Date.parse('2026-03-01T12:00:00Z');
export const minutesAgo = (minutes) => new Date(NOW - minutes * 60_000).toISOString();

export const ZONE = 'topology.kubernetes.io/zone';
export const HOSTNAME = 'kubernetes.io/hostname';
export const CONTROL_PLANE = 'node-role.kubernetes.io/control-plane';

const hashOf = (value) => createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 8);

/** Any object. `id` is `namespace/name`, or a bare name for a cluster-scoped kind. */
export function object(apiVersion, kind, id, { labels, annotations, metadata, ...rest } = {}) {
  const [name, namespace] = id.split('/').reverse();
  const uid = `uid-${hashOf([kind, id])}`;
  return {
    apiVersion,
    kind,
    metadata: { name, namespace, uid, creationTimestamp: minutesAgo(14), labels, annotations, ...metadata },
    ...rest,
  };
}

/** From kubectl's `key=value:Effect`. */
export function taint(text) {
  const [, key, value, effect] = /^([^=:]+)(?:=([^:]*))?:(\w+)$/.exec(text);
  return { key, ...(value ? { value } : {}), effect };
}

/** `conditions` overrides a healthy node's, as in `{ Ready: 'Unknown' }`; their taints are not added for you. */
export function node(name, options = {}) {
  const { cpu = 4, memory = '16Gi', pods = 110, resources, zone, labels, annotations, taints = [], cordoned } = options;
  const amounts = Object.entries({ cpu, memory, pods, 'ephemeral-storage': '100Gi', ...resources });
  const size = Object.fromEntries(amounts.map(([resource, amount]) => [resource, String(amount)]));
  const states = { Ready: 'True', MemoryPressure: 'False', DiskPressure: 'False', ...options.conditions };
  return object('v1', 'Node', name, {
    labels: { [HOSTNAME]: name, 'kubernetes.io/os': 'linux', ...(zone ? { [ZONE]: zone } : {}), ...labels },
    annotations,
    metadata: { creationTimestamp: minutesAgo(600), ...options.metadata },
    spec: {
      taints: taints.map((entry) => (typeof entry === 'string' ? taint(entry) : entry)),
      unschedulable: cordoned,
    },
    status: {
      capacity: size,
      allocatable: size,
      conditions: Object.entries(states).map(([type, status]) => ({
        type,
        status,
        lastTransitionTime: minutesAgo(15),
      })),
    },
  });
}

/** A pod spec. `requests`, `limits`, `image` and `container` shape its one container; the rest is taken as it is. */
export function podSpec({ requests, limits, image = 'example.test/app:1', container, ...spec } = {}) {
  const resources = { ...(requests ? { requests } : {}), ...(limits ? { limits } : {}) };
  return { containers: [{ name: 'main', image, resources, ...container }], ...spec };
}

const controlledBy = ({ apiVersion, kind, metadata: { name, uid } }) => [
  { apiVersion, kind, name, uid, controller: true },
];

/** With `on` it is running and ready on that node; without, the scheduler has refused it. `status` is merged over that. */
export function pod(id, { on, labels, annotations, metadata, owner, status, ...spec } = {}) {
  const lastTransitionTime = minutesAgo(14);
  const conditions = on
    ? ['PodScheduled', 'Initialized', 'Ready'].map((type) => ({ type, status: 'True', lastTransitionTime }))
    : [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable', lastTransitionTime }];
  return object('v1', 'Pod', id, {
    labels,
    annotations,
    metadata: { ...(owner ? { ownerReferences: controlledBy(owner) } : {}), ...metadata },
    spec: { schedulerName: 'default-scheduler', ...podSpec(spec), ...(on ? { nodeName: on } : {}) },
    status: { phase: on ? 'Running' : 'Pending', conditions, ...status },
  });
}

/** The status of an assigned pod whose container waits, for `pod`'s `status`. */
export function waiting(reason, message?, { phase = 'Pending', container = 'main', ...more } = {}) {
  return {
    phase,
    conditions: [
      { type: 'PodScheduled', status: 'True', lastTransitionTime: minutesAgo(14) },
      { type: 'Ready', status: 'False', lastTransitionTime: minutesAgo(14) },
    ],
    containerStatuses: [
      { name: container, ready: false, restartCount: 0, state: { waiting: { reason, message } }, ...more },
    ],
  };
}

function controller(apiVersion, kind, id, { labels, annotations, metadata, podLabels, spec, ...shape }, own) {
  const app = id.split('/')[1];
  const template = { metadata: { labels: { app, ...podLabels } }, spec: podSpec(shape) };
  const selector = kind === 'Job' ? {} : { selector: { matchLabels: { app } } };
  return object(apiVersion, kind, id, {
    labels,
    annotations,
    metadata,
    spec: { ...selector, template, ...own, ...spec },
  });
}

/** The controller alone, whose pods are labelled `app=<name>`. `spec` is merged into its own; the rest goes to `podSpec`. */
export const deployment = (id, { replicas = 1, ...options } = {}) =>
  controller('apps/v1', 'Deployment', id, options, { replicas });
export const statefulSet = (id, { replicas = 1, ...options } = {}) =>
  controller('apps/v1', 'StatefulSet', id, options, { replicas, serviceName: 'none' });
export const daemonSet = (id, options = {}) => controller('apps/v1', 'DaemonSet', id, options, {});
export const job = (id, options = {}) => controller('batch/v1', 'Job', id, { restartPolicy: 'Never', ...options }, {});

/** A pod in `withPods`: a node's name for one that runs there, `null` for one that is unscheduled, or `pod` options. */
const podOptions = (entry) => (typeof entry === 'string' ? { on: entry } : (entry ?? {}));

function podOf(owner, template, name, labels, entry) {
  const { labels: own, annotations } = template.metadata;
  const shape = { ...structuredClone(template.spec), labels: { ...own, ...labels }, annotations, owner };
  return pod(`${owner.metadata.namespace}/${name}`, { ...shape, ...podOptions(entry) });
}

/** One revision of a Deployment: its ReplicaSet, and pods named `<name>-r<revision>-<index>`. */
export function revision(
  parent,
  number,
  pods,
  { template = parent.spec.template, replicas = pods.length, status } = {},
) {
  const { namespace, name } = parent.metadata;
  const labels = { 'pod-template-hash': `r${number}` };
  const ready = pods.filter((entry) => typeof entry === 'string').length;
  const replicaSet = object('apps/v1', 'ReplicaSet', `${namespace}/${name}-r${number}`, {
    annotations: { 'deployment.kubernetes.io/revision': String(number) },
    metadata: { ownerReferences: controlledBy(parent) },
    spec: {
      replicas,
      selector: parent.spec.selector,
      template: { ...template, metadata: { ...template.metadata, labels: { ...template.metadata.labels, ...labels } } },
    },
    status: { replicas: pods.length, readyReplicas: ready, ...status },
  });
  return [
    replicaSet,
    ...pods.map((entry, index) => podOf(replicaSet, template, `${name}-r${number}-${index}`, labels, entry)),
  ];
}

/** A controller with its status and its pods. A DaemonSet's unscheduled pod is given as `{ for: 'node' }`. */
export function withPods(parent, pods) {
  const { kind, metadata, spec } = parent;
  const ready = pods.filter((entry) => typeof entry === 'string').length;
  const status = {
    Job: { active: pods.length, ready },
    DaemonSet: { desiredNumberScheduled: pods.length, currentNumberScheduled: pods.length, numberReady: ready },
  }[kind] ?? { replicas: pods.length, readyReplicas: ready };
  const head = { ...parent, status: { ...status, ...parent.status } };
  if (kind === 'Deployment') return [head, ...revision(parent, 1, pods, { replicas: spec.replicas })];
  const children = pods.map((entry, index) => {
    const { for: target, ...options } = podOptions(entry);
    const name = `${metadata.name}-${index}`;
    const child = podOf(parent, spec.template, name, {}, options);
    const claims = (spec.volumeClaimTemplates ?? []).map(({ metadata: claim }) => ({
      name: claim.name,
      persistentVolumeClaim: { claimName: `${claim.name}-${name}` },
    }));
    if (claims.length > 0) child.spec.volumes = [...claims, ...(child.spec.volumes ?? [])];
    if (target) {
      const nodeSelectorTerms = [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [target] }] }];
      child.spec.affinity = { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } };
    }
    return child;
  });
  return [head, ...children];
}

/** An event about an object, a minute old unless `minutes` says otherwise. */
export function event(about, reason, message, { source = 'kubelet', type = 'Warning', minutes = 1, ...more } = {}) {
  const { name, namespace, uid } = about.metadata;
  return object('v1', 'Event', `${namespace ?? 'default'}/${name}.${hashOf([reason, message, minutes])}`, {
    involvedObject: { apiVersion: about.apiVersion, kind: about.kind, namespace, name, uid },
    reason,
    message,
    type,
    count: 1,
    source: { component: source },
    firstTimestamp: minutesAgo(minutes),
    lastTimestamp: minutesAgo(minutes),
    ...more,
  });
}
