/* The fixes that are asked of each workload, in this order. Each starts from what the one before left in Git. */

const podOf = (workload) => workload.spec.template.spec;
const claimOf = (object) => (object.kind === 'PersistentVolumeClaim' ? object : object.spec.volumeClaimTemplates[0]);

function size(workload, requests, limits?) {
  const container = podOf(workload).containers[0];
  container.resources = { ...container.resources, requests: { ...container.resources?.requests, ...requests } };
  if (limits) container.resources.limits = { ...container.resources.limits, ...limits };
}

function requireZones(workload, values) {
  const matchExpressions = [{ key: 'topology.kubernetes.io/zone', operator: 'In', values }];
  const pod = podOf(workload);
  const required = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [{ matchExpressions }] } };
  pod.affinity = { ...pod.affinity, nodeAffinity: { ...pod.affinity?.nodeAffinity, ...required } };
}

function tolerate(workload, key) {
  const pod = podOf(workload);
  pod.tolerations = [...(pod.tolerations ?? []), { key, operator: 'Equal', value: 'batch', effect: 'NoSchedule' }];
}

function select(workload, labels) {
  podOf(workload).nodeSelector = { ...podOf(workload).nodeSelector, ...labels };
}

export const POD_FIXES = [
  ['selector', 'add a selector', (workload) => select(workload, { pol: 'genral' })],
  ['selector', 'correct its value', (workload) => select(workload, { pol: 'general' })],
  ['selector', 'correct its key', (workload) => select(workload, { pol: undefined, pool: 'general' })],
  ['toleration', 'add a toleration', (workload) => tolerate(workload, 'dedicated')],
  ['toleration', 'add a second', (workload) => tolerate(workload, 'team')],
  ['resources', 'set a request and a limit', (workload) => size(workload, { memory: '64Gi' }, { memory: '64Gi' })],
  ['resources', 'lower the request', (workload) => size(workload, { memory: '6Gi' })],
  ['affinity', 'require a zone', (workload) => requireZones(workload, ['eu-west-1z'])],
  ['affinity', 'correct the zone', (workload) => requireZones(workload, ['eu-west-1a'])],
];

const setClass = (name) => (object) => {
  claimOf(object).spec.storageClassName = name;
};

export const CLAIM_FIXES = [
  ['storage class', 'set a class', setClass('fsat')],
  ['storage class', 'correct the class', setClass('fast')],
];
