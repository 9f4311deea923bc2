import type { KubeObject } from '../../support/admin-client.js';
import { HOSTNAME, ZONE } from '../../support/objects.js';
import {
  BETA_REGION,
  BETA_ZONE,
  type Draw,
  EBS,
  GCE,
  LVM,
  NAMESPACES,
  nodeSelectorTerms,
  REGION,
  ZONES,
} from './vocabulary.js';

const CLAIMS_PER_NAMESPACE = 24;
const WAITING_CLASSES = ['local', 'local', 'zonal', 'lvm', 'in-tree'];

const storage = (kind: string, name: string, rest: KubeObject) => ({
  apiVersion: 'storage.k8s.io/v1',
  kind,
  metadata: { name },
  ...rest,
});

function classesOf({ random }: Draw) {
  const waiting = (name: string, provisioner: string, allowedTopologies?: object[]) =>
    storage('StorageClass', name, { provisioner, volumeBindingMode: 'WaitForFirstConsumer', allowedTopologies });
  const topologies = [
    { matchLabelExpressions: [{ key: ZONE, values: random.sample(1, 2, ZONES) }] },
    {
      matchLabelExpressions: [
        { key: 'disk', values: ['ssd'] },
        { key: REGION, values: ['west'] },
      ],
    },
  ];
  return [
    waiting('local', 'kubernetes.io/no-provisioner'),
    waiting('zonal', EBS, random.sample(1, 2, topologies)),
    waiting('lvm', LVM),
    waiting('in-tree', `kubernetes.io/${random.pick('aws-ebs', 'gce-pd', 'portworx-volume', 'azure-file')}`),
    storage('StorageClass', 'immediate', { provisioner: GCE }),
    storage('CSIDriver', LVM, { spec: { storageCapacity: random.chance(0.85) } }),
    storage('CSIDriver', EBS, { spec: {} }),
  ];
}

function capacitiesOf({ random, nodeNames }: Draw) {
  return random.several(8, 16, (index) =>
    storage('CSIStorageCapacity', `room-${index}`, {
      storageClassName: random.pick('lvm', 'lvm', 'lvm', 'zonal'),
      nodeTopology: random.maybe(0.9, () => ({
        matchLabels: random.pick<object>(
          { [HOSTNAME]: random.pick(...nodeNames) },
          { rack: `r${random.between(1, 10)}` },
          { [ZONE]: random.pick(...ZONES) },
        ),
      })),
      capacity: random.maybe(0.9, () => random.pick('1Gi', '5Gi', '20Gi')),
      maximumVolumeSize: random.maybe(0.3, () => random.pick('2Gi', '10Gi')),
    }),
  );
}

/** A source that a PersistentVolume or a pod can name. Disks are few, so that pods meet on them. */
export function inTreeDisk({ random }: Draw) {
  const id = random.between(1, 3);
  const readOnly = random.chance(0.4);
  return random.pick<KubeObject>(
    { awsElasticBlockStore: { volumeID: random.pick(`vol-${id}`, `aws://z1/vol-${id}`), readOnly } },
    { awsElasticBlockStore: { volumeID: `vol-${id}` } },
    { gcePersistentDisk: { pdName: `disk-${id}`, readOnly } },
    { gcePersistentDisk: { pdName: `disk-${id}`, readOnly } },
    { azureDisk: { diskName: `disk-${id}`, diskURI: `/subscriptions/s/disks/disk-${id}`, kind: 'Managed' } },
    { cinder: { volumeID: `cinder-${id}` } },
    { portworxVolume: { volumeID: `px-${id}` } },
    { azureFile: { secretName: 'account', shareName: `share-${id}` } },
    {
      iscsi: {
        targetPortal: 'portal.example.test',
        iqn: `iqn.2020-01.test.example:${id}`,
        lun: random.between(0, 1),
        readOnly,
      },
    },
    {
      rbd: {
        monitors: random.sample(1, 2, ['m1', 'm2', 'm3']),
        image: `image-${id % 2}`,
        pool: random.pick('rbd', 'fast', undefined),
        readOnly,
      },
    },
  );
}

function volumeOf(name: string, draw: Draw, spec: KubeObject): KubeObject {
  const { random, nodeNames } = draw;
  const csi = () => ({
    csi: { driver: random.pick(EBS, EBS, GCE, LVM), volumeHandle: random.pick(name, name, name, 'vol-1') },
  });
  const only = (key: string, values: string[]) => [{ matchExpressions: [{ key, operator: 'In', values }] }];
  const terms = random.pick<() => object[] | undefined>(
    () => undefined,
    () => only(random.pick(ZONE, ZONE, BETA_ZONE), random.sample(1, 2, ZONES)),
    () => only(HOSTNAME, random.sample(1, 8, [...nodeNames, ...nodeNames.map((node) => `host-${node}`)])),
    () => nodeSelectorTerms(draw),
  )();
  const labels = {
    [random.pick(ZONE, BETA_ZONE)]: random.maybe(0.4, () => random.sample(1, random.pick(1, 2), ZONES).join('__')),
    [random.pick(REGION, BETA_REGION)]: random.maybe(0.15, () => random.pick('east', 'west')),
    grade: random.pick('gold', 'silver'),
  };
  return {
    apiVersion: 'v1',
    kind: 'PersistentVolume',
    metadata: { name, labels },
    spec: {
      capacity: { storage: '10Gi' },
      accessModes: ['ReadWriteOnce'],
      ...(random.chance(0.6) ? csi() : inTreeDisk(draw)),
      nodeAffinity: terms && { required: { nodeSelectorTerms: terms } },
      ...spec,
    },
  };
}

export function waitingClaimSpec({ random }: Draw) {
  return {
    storageClassName: random.pick(...WAITING_CLASSES),
    accessModes: [random.pick('ReadWriteOnce', 'ReadWriteOnce', 'ReadWriteOnce', 'ReadWriteMany')],
    volumeMode: random.chance(0.1) ? 'Block' : undefined,
    selector: random.maybe(0.2, () => ({ matchLabels: { grade: 'gold' } })),
    resources: { requests: { storage: random.pick('1Gi', '2Gi', '5Gi', '8G', '20Gi') } },
  };
}

/** Sizes differ, because the scheduler's choice among equals depends on the order of a hash map. */
function staticVolume(index: number, draw: Draw, claimRef?: object) {
  const { random } = draw;
  const volume = volumeOf(`static-${index}`, draw, {
    storageClassName: random.pick('local', 'local', 'local', 'zonal', 'lvm'),
    capacity: { storage: `${random.pick(1, 2, 5, 10) * 1024 + index}Mi` },
    accessModes: random.sample(1, 2, ['ReadWriteOnce', 'ReadWriteMany']),
    volumeMode: random.chance(0.15) ? 'Block' : undefined,
    claimRef,
  });
  return {
    ...volume,
    doomed: random.chance(0.05),
    status: random.maybe(0.9, () => ({ phase: random.chance(0.9) ? 'Available' : 'Released' })),
  };
}

function claimOf(namespace: string, index: number, draw: Draw): KubeObject[] {
  const { random, nodeNames } = draw;
  const name = `claim-${index}`;
  const claim = (spec: object, annotations?: object, more?: object) => ({
    apiVersion: 'v1',
    kind: 'PersistentVolumeClaim',
    metadata: { namespace, name, annotations },
    spec: { ...waitingClaimSpec(draw), ...spec },
    ...more,
  });
  const volumeName = `${namespace}-${index}`;
  const volume = () => volumeOf(volumeName, draw, { claimRef: { namespace, name } });
  const completed = { 'pv.kubernetes.io/bind-completed': 'yes' };
  if (random.chance(0.5)) {
    const accessModes = [random.chance(0.2) ? 'ReadWriteOncePod' : 'ReadWriteOnce'];
    return [claim({ volumeName, accessModes }, completed), volume()];
  }
  if (random.chance(0.65)) return [claim({})];
  return random.pick<() => KubeObject[]>(
    () => [claim({}, { 'volume.kubernetes.io/selected-node': random.pick(...nodeNames) })],
    () => [
      claim({}),
      staticVolume(100 + index + 100 * Object.keys(NAMESPACES).indexOf(namespace), draw, {
        namespace,
        name,
        uid: random.pick(undefined, undefined, 'earlier'),
      }),
    ],
    () => [claim({ storageClassName: undefined }, { 'volume.beta.kubernetes.io/storage-class': 'local' })],
    () => [claim({ storageClassName: random.pick('immediate', 'absent', '', undefined) })],
    () => [claim({ volumeName }), volume()],
    () => [claim({ volumeName }, completed)],
    () => [claim({ volumeName }, completed, { status: { phase: 'Lost' } }), volume()],
    () => [claim({ volumeName }, completed, { doomed: true }), volume()],
  )();
}

export function randomClaimName({ random }: Draw): string {
  return random.chance(0.02) ? 'absent' : `claim-${random.between(1, CLAIMS_PER_NAMESPACE)}`;
}

export function randomStorage(draw: Draw): KubeObject[] {
  const { random, nodeNames } = draw;
  const claimed = Object.keys(NAMESPACES).flatMap((namespace) =>
    Array.from({ length: CLAIMS_PER_NAMESPACE }, (_, index) => claimOf(namespace, index + 1, draw)).flat(),
  );
  const volumes = claimed.filter(({ kind }) => kind === 'PersistentVolume');
  const attachments = random.several(nodeNames.length / 4, nodeNames.length / 2, (index) => {
    const { metadata, spec } = random.pick(...volumes);
    const source = { persistentVolumeName: metadata.name };
    return storage('VolumeAttachment', `attachment-${index}`, {
      spec: { attacher: spec.csi?.driver ?? EBS, nodeName: random.pick(...nodeNames), source },
    });
  });
  return [
    ...classesOf(draw),
    ...capacitiesOf(draw),
    ...claimed,
    ...random.several(10, 20, (index) => staticVolume(index, draw)),
    ...attachments,
  ];
}
