import {
  bool,
  inline,
  int32,
  type MessageSchema,
  nested,
  nestedList,
  quantityMap,
  string,
  stringMap,
  strings,
  time,
} from './protobuf.js';

const METADATA = {
  1: string('name'),
  3: string('namespace'),
  5: string('uid'),
  8: time('creationTimestamp'),
  9: time('deletionTimestamp'),
  11: stringMap('labels'),
  13: nestedList('ownerReferences', {
    1: string('kind'),
    3: string('name'),
    4: string('uid'),
    5: string('apiVersion'),
    6: bool('controller'),
  }),
};

const REQUESTS = { 2: quantityMap('requests') };
const RESOURCES = { 1: quantityMap('limits'), ...REQUESTS };

const CONTAINER = {
  1: string('name'),
  6: nestedList('ports', { 2: int32('hostPort'), 4: string('protocol'), 5: string('hostIP') }),
  8: nested('resources', RESOURCES),
  24: string('restartPolicy'),
};

/** Of a disk, what tells it from another and whether it can be shared. */
const VOLUME_SOURCE = {
  1: nested('hostPath', {}),
  2: nested('emptyDir', {}),
  3: nested('gcePersistentDisk', { 1: string('pdName'), 4: bool('readOnly') }),
  4: nested('awsElasticBlockStore', { 1: string('volumeID'), 4: bool('readOnly') }),
  8: nested('iscsi', { 2: string('iqn'), 6: bool('readOnly') }),
  10: nested('persistentVolumeClaim', { 1: string('claimName') }),
  11: nested('rbd', { 1: strings('monitors'), 2: string('image'), 4: string('pool'), 8: bool('readOnly') }),
  13: nested('cinder', { 1: string('volumeID'), 3: bool('readOnly') }),
  18: nested('azureFile', { 1: string('secretName'), 2: string('shareName'), 3: bool('readOnly') }),
  20: nested('vsphereVolume', { 1: string('volumePath') }),
  22: nested('azureDisk', { 1: string('diskName'), 2: string('diskURI'), 5: bool('readOnly') }),
  24: nested('portworxVolume', { 1: string('volumeID'), 3: bool('readOnly') }),
  29: nested('ephemeral', {}),
};

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const REQUIREMENT = { 1: string('key'), 2: string('operator'), 3: strings('values') };

const SELECTOR = {
  1: stringMap('matchLabels'),
  2: nestedList('matchExpressions', REQUIREMENT),
};

const AFFINITY_TERM = {
  1: nested('labelSelector', SELECTOR),
  2: strings('namespaces'),
  3: string('topologyKey'),
  4: nested('namespaceSelector', SELECTOR),
  5: strings('matchLabelKeys'),
  6: strings('mismatchLabelKeys'),
};

const NODE_TERM = { 1: nestedList('matchExpressions', REQUIREMENT), 2: nestedList('matchFields', REQUIREMENT) };

const AFFINITY = {
  1: nested('nodeAffinity', { 1: nested(REQUIRED, { 1: nestedList('nodeSelectorTerms', NODE_TERM) }) }),
  2: nested('podAffinity', { 1: nestedList(REQUIRED, AFFINITY_TERM) }),
  3: nested('podAntiAffinity', { 1: nestedList(REQUIRED, AFFINITY_TERM) }),
};

const SPREAD_CONSTRAINT = {
  1: int32('maxSkew'),
  2: string('topologyKey'),
  3: string('whenUnsatisfiable'),
  4: nested('labelSelector', SELECTOR),
  5: int32('minDomains'),
  6: string('nodeAffinityPolicy'),
  7: string('nodeTaintsPolicy'),
  8: strings('matchLabelKeys'),
};

const SPEC = {
  1: nestedList('volumes', { 1: string('name'), 2: inline(VOLUME_SOURCE) }),
  2: nestedList('containers', CONTAINER),
  5: int32('activeDeadlineSeconds'),
  7: stringMap('nodeSelector'),
  10: string('nodeName'),
  18: nested('affinity', AFFINITY),
  19: string('schedulerName'),
  20: nestedList('initContainers', CONTAINER),
  22: nestedList('tolerations', { 1: string('key'), 2: string('operator'), 3: string('value'), 4: string('effect') }),
  24: string('priorityClassName'),
  25: int32('priority'),
  31: string('preemptionPolicy'),
  32: quantityMap('overhead'),
  33: nestedList('topologySpreadConstraints', SPREAD_CONSTRAINT),
  39: nestedList('resourceClaims', {}),
  40: nested('resources', RESOURCES),
};

const CONTAINER_STATUS = {
  1: string('name'),
  2: nested('state', { 1: nested('waiting', { 1: string('reason') }) }),
  10: quantityMap('allocatedResources'),
  11: nested('resources', REQUESTS),
};

const STATUS = {
  1: string('phase'),
  2: nestedList('conditions', { 1: string('type'), 2: string('status'), 5: string('reason') }),
  8: nestedList('containerStatuses', CONTAINER_STATUS),
  10: nestedList('initContainerStatuses', CONTAINER_STATUS),
  11: string('nominatedNodeName'),
  19: quantityMap('allocatedResources'),
  20: nested('resources', REQUESTS),
};

/** The fields of a Pod that `slimPod` reads, numbered as in k8s.io/api/core/v1/generated.proto. */
export const POD_SCHEMA: MessageSchema = {
  1: nested('metadata', METADATA),
  2: nested('spec', SPEC),
  3: nested('status', STATUS),
};
