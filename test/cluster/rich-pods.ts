import { HOSTNAME, pod } from '../support/objects.js';

const sized = (name, cpu, more = {}) => ({
  name,
  image: 'example.test/app:1',
  resources: { requests: { cpu } },
  ...more,
});
const status = (name, more) => ({ name, image: 'i', imageID: '', ready: false, restartCount: 0, ...more });
const term = {
  topologyKey: HOSTNAME,
  labelSelector: { matchLabels: { app: 'x' }, matchExpressions: [{ key: 'tier', operator: 'In', values: ['a', ''] }] },
  namespaces: ['a', 'b'],
  namespaceSelector: {},
  matchLabelKeys: ['absent'],
  mismatchLabelKeys: ['other'],
};

const nodeAffinity = (term) => ({ requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] } });
const spread = {
  maxSkew: 2,
  minDomains: 3,
  topologyKey: HOSTNAME,
  whenUnsatisfiable: 'DoNotSchedule',
  labelSelector: { matchLabels: { app: 'x' } },
  matchLabelKeys: ['absent'],
  nodeAffinityPolicy: 'Ignore',
  nodeTaintsPolicy: 'Honor',
};

/** Of each disk, only the fields that are kept. */
const DISKS = [
  { gcePersistentDisk: { pdName: 'g', readOnly: true } },
  { awsElasticBlockStore: { volumeID: 'a', readOnly: true } },
  { iscsi: { targetPortal: '192.0.2.1', iqn: 'iqn.2001-04.test.example:disk', lun: 0, readOnly: true } },
  { rbd: { monitors: ['192.0.2.1'], image: 'r', pool: 'p', readOnly: true } },
  { cinder: { volumeID: 'c', readOnly: true } },
  { azureFile: { secretName: 's', shareName: 'f', readOnly: true } },
  { vsphereVolume: { volumePath: 'v' } },
  { azureDisk: { diskName: 'd', diskURI: 'https://example.test/d', readOnly: true } },
  { portworxVolume: { volumeID: 'p', readOnly: true } },
];

const claimSpec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };

/** Pods that between them set every field that a record keeps, with the classes that they need. */
export const RICH_PODS = [
  { apiVersion: 'scheduling.k8s.io/v1', kind: 'PriorityClass', metadata: { name: 'low' }, value: -10 },
  {
    apiVersion: 'node.k8s.io/v1',
    kind: 'RuntimeClass',
    metadata: { name: 'heavy' },
    handler: 'h',
    overhead: { podFixed: { cpu: '7m' } },
  },
  pod('rich/everything', {
    on: 'n1',
    labels: { empty: '', constructor: 'x' },
    owner: { apiVersion: 'apps/v1', kind: 'ReplicaSet', metadata: { name: 'owner-é', uid: 'uid-1' } },
    priorityClassName: 'low',
    runtimeClassName: 'heavy',
    initContainers: [
      sized('init', '2'),
      sized('sidecar', '300m', { restartPolicy: 'Always', ports: [{ containerPort: 1, hostPort: 65_535 }] }),
    ],
    containers: [
      sized('main', '100m', { ports: [{ containerPort: 53, hostPort: 53, protocol: 'UDP', hostIP: '192.0.2.1' }] }),
    ],
    affinity: {
      podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term, { topologyKey: HOSTNAME }] },
    },
    volumes: [
      { name: 'claim', persistentVolumeClaim: { claimName: 'data' } },
      { name: 'scratch', ephemeral: { volumeClaimTemplate: { spec: claimSpec } } },
    ],
    status: {
      containerStatuses: [
        status('main', { resources: { requests: { cpu: '3' } }, allocatedResources: { memory: '1Gi' } }),
      ],
      initContainerStatuses: [status('init', { state: { waiting: { reason: 'ErrImagePull' } } })],
    },
  }),
  pod('rich/disks', { on: 'n1', volumes: DISKS.map((disk, index) => ({ name: `disk-${index}`, ...disk })) }),
  pod('rich/nominated', { resources: { requests: { cpu: '5' } }, status: { nominatedNodeName: 'n1' } }),
  pod('rich/rules', {
    on: 'n1',
    nodeSelector: { pool: 'a', empty: '' },
    tolerations: [{ operator: 'Exists' }, { key: 'k', value: 'v', effect: 'NoExecute', tolerationSeconds: 0 }],
    affinity: {
      nodeAffinity: nodeAffinity({ matchExpressions: [{ key: 'disk', operator: 'Exists' }] }),
      podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] },
      podAntiAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, podAffinityTerm: term }] },
    },
    topologySpreadConstraints: [spread],
    volumes: [
      { name: 'claim', persistentVolumeClaim: { claimName: 'data' } },
      { name: 'cache', emptyDir: {} },
      { name: 'logs', hostPath: { path: '/logs' } },
    ],
  }),
  pod('rich/sized', {
    priorityClassName: 'low',
    runtimeClassName: 'heavy',
    activeDeadlineSeconds: 2 ** 31 - 1,
    resources: { requests: { cpu: '3' }, limits: { cpu: '4' } },
    initContainers: [sized('init', '2'), sized('sidecar', '300m', { restartPolicy: 'Always' })],
    limits: { cpu: '1', memory: '1Gi' },
  }),
  pod('rich/daemon', {
    affinity: {
      nodeAffinity: nodeAffinity({ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['n1'] }] }),
    },
  }),
  pod('rich/other-scheduler', { schedulerName: 'other' }),
  pod('rich/devices', { resourceClaims: [{ name: 'gpu', resourceClaimName: 'gpu' }] }),
  pod('rich/leaving', { on: 'n1' }),
  pod('rich/done', { on: 'n1', status: { phase: 'Succeeded' } }),
];
