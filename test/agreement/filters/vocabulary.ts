import { HOSTNAME, ZONE } from '../../support/objects.js';
import type { Random } from './random.js';

/* Few names and values, so that what is drawn for one object often bears on another. */

export const NAMESPACES = { red: { team: 'a' }, green: { team: 'a', tier: 'prod' }, blue: { team: 'b' } };
/** Shaped like a cloud's, since a regional disk's name is derived from them. */
export const ZONES = ['test-east1-a', 'test-east1-b', 'test-east1-c', 'test-east1-d'];
export const REGION = 'topology.kubernetes.io/region';
export const BETA_ZONE = 'failure-domain.beta.kubernetes.io/zone';
export const BETA_REGION = 'failure-domain.beta.kubernetes.io/region';
export const TOPOLOGY_KEYS = [ZONE, HOSTNAME, 'rack', 'disk'];
export const TAINT_KEYS = ['dedicated', 'spot', 'node.kubernetes.io/unschedulable', 'node.kubernetes.io/not-ready'];
export const APPS = ['web', 'db', 'cache', 'queue', 'batch', 'auth'];

export const EBS = 'ebs.csi.aws.com';
export const GCE = 'pd.csi.storage.gke.io';
export const LVM = 'lvm.example.test';
export const IN_TREE_DRIVERS = [
  EBS,
  GCE,
  'disk.csi.azure.com',
  'cinder.csi.openstack.org',
  'pxd.portworx.com',
  'file.csi.azure.com',
];

/** What the generators of one cluster share. */
export interface Draw {
  random: Random;
  minor: number;
  /** Whether the server has the device features switched on that are on by default only in later releases. */
  gated: boolean;
  nodeNames: string[];
}

const VALUES_VALIDATED_SINCE = 33;

function nodeRequirement({ random, nodeNames, minor }: Draw) {
  if (minor < VALUES_VALIDATED_SINCE && random.chance(0.04)) {
    return random.pick(
      { key: 'disk', operator: 'NotIn', values: ['no label!'] },
      { key: 'generation', operator: 'Gt', values: ['-1'] },
    );
  }
  return random.pick<() => object>(
    () => ({ key: ZONE, operator: random.pick('In', 'In', 'NotIn'), values: random.sample(1, 3, ZONES) }),
    () => ({ key: 'disk', operator: random.pick('In', 'NotIn'), values: random.sample(1, 2, ['ssd', 'hdd', '']) }),
    () => ({ key: random.pick('rack', 'disk', 'absent'), operator: random.pick('Exists', 'Exists', 'DoesNotExist') }),
    () => ({ key: 'generation', operator: random.pick('Gt', 'Lt'), values: [random.pick('2', '3', '007', 'new')] }),
    () => ({ key: HOSTNAME, operator: random.pick('In', 'NotIn'), values: random.sample(1, 20, nodeNames) }),
  )();
}

export function nodeSelectorTerms(draw: Draw) {
  const { random, nodeNames } = draw;
  const field = () => ({
    key: 'metadata.name',
    operator: random.pick('In', 'NotIn'),
    values: [random.pick(...nodeNames)],
  });
  return random.several(1, 3, () => ({
    matchExpressions: random.maybe(0.9, () => random.several(1, 2, () => nodeRequirement(draw))),
    matchFields: random.maybe(0.2, () => random.several(1, 2, field)),
  }));
}
