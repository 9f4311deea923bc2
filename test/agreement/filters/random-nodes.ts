import { HOSTNAME, ZONE } from '../../support/objects.js';
import { BETA_REGION, BETA_ZONE, type Draw, IN_TREE_DRIVERS, LVM, REGION, TAINT_KEYS, ZONES } from './vocabulary.js';

const IN_TREE_PLUGINS = ['aws-ebs', 'gce-pd', 'azure-disk', 'cinder', 'portworx-volume', 'azure-file'];
const DRIVER_ZONE_LABELS = [
  'topology.ebs.csi.aws.com/zone',
  'topology.gke.io/zone',
  'topology.cinder.csi.openstack.org/zone',
];

function labelsOf(name: string, { random }: Draw) {
  const zone = random.maybe(0.88, () => random.pick(...ZONES));
  return {
    [HOSTNAME]: random.chance(0.9) ? name : random.maybe(0.7, () => random.pick(`host-${name}`, 'n0')),
    [ZONE]: random.maybe(0.95, () => zone),
    [BETA_ZONE]: random.maybe(0.2, () => (random.chance(0.8) ? zone : random.pick(...ZONES))),
    [REGION]: zone && random.maybe(0.7, () => random.pick('east', 'east', 'west')),
    [BETA_REGION]: zone && random.maybe(0.15, () => random.pick('east', 'west')),
    ...Object.fromEntries(DRIVER_ZONE_LABELS.map((key) => [key, random.maybe(0.7, () => zone)])),
    rack: random.maybe(0.85, () => `r${random.between(1, 10)}`),
    disk: random.maybe(0.8, () => random.pick('ssd', 'hdd', '')),
    generation: random.maybe(0.8, () => random.pick('1', '2', '3', '04', '10', 'old', '2.5')),
  };
}

function nodeOf(name: string, draw: Draw) {
  const { random, gated } = draw;
  // With its alpha gate on, 1.34 hands over to DRA whatever a node does not list, and nothing that it lists as 0.
  const allocatable = {
    cpu: random.pick('1', '2', '1500m', '3920m', '4'),
    memory: random.pick('2Gi', '4G', '3584Mi', '8Gi', '6e9'),
    pods: random.pick('2', '4', '6', '110', '110', '110'),
    'ephemeral-storage': random.maybe(0.9, () => random.pick('10Gi', '20G')),
    'hugepages-2Mi': random.maybe(gated ? 1 : 0.5, () => random.pick('0', '128Mi', '256Mi')),
    'example.test/gpu': random.maybe(0.5, () => random.pick(gated ? '1' : '0', '1', '2', '4')),
  };
  const taints = random.sample(0, random.pick(0, 0, 1, 2), TAINT_KEYS).map((key) => ({
    key,
    value: random.pick('a', 'b', undefined),
    effect: random.pick('NoSchedule', 'NoSchedule', 'NoExecute', 'PreferNoSchedule'),
  }));
  return {
    apiVersion: 'v1',
    kind: 'Node',
    metadata: { name, labels: labelsOf(name, draw) },
    spec: { taints, unschedulable: random.chance(0.1) },
    status: {
      capacity: { ...allocatable, cpu: '8' },
      allocatable,
      conditions: [{ type: 'Ready', status: random.pick('True', 'True', 'True', 'False') }],
    },
  };
}

function csiNodeOf(name: string, { random }: Draw) {
  const drivers = random.sample(4, 7, [...IN_TREE_DRIVERS, LVM]).map((driver) => ({
    name: driver,
    nodeID: name,
    allocatable: random.maybe(0.9, () => ({ count: random.pick(0, 1, 1, 2, 2, 3) })),
  }));
  const migrated = random.sample(0, 6, IN_TREE_PLUGINS).map((plugin) => `kubernetes.io/${plugin}`);
  const annotations = { 'storage.alpha.kubernetes.io/migrated-plugins': random.maybe(0.8, () => migrated.join()) };
  return { apiVersion: 'storage.k8s.io/v1', kind: 'CSINode', metadata: { name, annotations }, spec: { drivers } };
}

export function randomNodes(draw: Draw) {
  return draw.nodeNames.flatMap((name) => [
    nodeOf(name, draw),
    ...(draw.random.chance(0.85) ? [csiNodeOf(name, draw)] : []),
  ]);
}
