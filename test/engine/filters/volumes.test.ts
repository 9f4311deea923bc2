import { describe, expect, test } from 'vitest';
import { render } from '../../../src/model/text.js';
import { HOSTNAME, node, object, pod, ZONE } from '../../support/objects.js';
import { filtersFor, rejectedBy, terminating } from './judge.js';

const EBS = 'ebs.csi.aws.com';
const nodes = [node('a', { zone: 'z1' }), node('b', { zone: 'z2' })];
const storage = (kind, id, rest) => object('storage.k8s.io/v1', kind, id, rest);
const using = (...names) => ({
  volumes: names.map((claimName) => ({ name: claimName, persistentVolumeClaim: { claimName } })),
});
const inline = (source) => ({ volumes: [{ name: 'disk', ...source }] });
const on = (key, ...values) => ({
  nodeAffinity: { required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: 'In', values }] }] } },
});
const waitingClass = (provisioner, more?) =>
  storage('StorageClass', 'std', { provisioner, volumeBindingMode: 'WaitForFirstConsumer', ...more });
const everywhere = (reason) => ({ a: reason, b: reason });

function claim(name, { size = '5Gi', annotations, metadata, status, ...spec } = {}) {
  const asked = { storageClassName: 'std', accessModes: ['ReadWriteOnce'], resources: { requests: { storage: size } } };
  return object('v1', 'PersistentVolumeClaim', `shop/${name}`, {
    annotations,
    metadata,
    status,
    spec: { ...asked, ...spec },
  });
}

function volume(name, { size = '5Gi', labels, phase = 'Available', ...spec } = {}) {
  const offered = { storageClassName: 'std', accessModes: ['ReadWriteOnce'], capacity: { storage: size } };
  return object('v1', 'PersistentVolume', name, { labels, spec: { ...offered, ...spec }, status: { phase } });
}

const completed = { annotations: { 'pv.kubernetes.io/bind-completed': 'yes' } };
const bound = (name, volumeOptions?, claimOptions?) => [
  claim(name, { volumeName: `pv-${name}`, ...completed, ...claimOptions }),
  volume(`pv-${name}`, {
    claimRef: { namespace: 'shop', name },
    ...(volumeOptions ?? { csi: { driver: EBS, volumeHandle: name } }),
  }),
];

describe('VolumeRestrictions', () => {
  const gce = (readOnly) => inline({ gcePersistentDisk: { pdName: 'd', readOnly } });
  const ebs = inline({ awsElasticBlockStore: { volumeID: 'd', readOnly: true } });
  const rbd = (...monitors) => inline({ rbd: { image: 'd', monitors } });
  const once = bound('data', {}, { accessModes: ['ReadWriteOncePod'] });
  test.each([
    ['a GCE disk cannot be shared with a writer', gce(true), gce(false), [], { a: 'disk-in-use' }],
    ['a GCE disk can be shared by readers', gce(true), gce(true), [], {}],
    ['an EBS volume cannot be shared even by readers', ebs, ebs, [], { a: 'disk-in-use' }],
    ['an RBD image is the same if a monitor is', rbd('m1', 'm2'), rbd('m2'), [], { a: 'disk-in-use' }],
    ['plain ReadWriteOnce is never checked', using('data'), using('data'), bound('data'), {}],
    [
      'ReadWriteOncePod in use fails every node, even by a terminating pod',
      using('data'),
      { ...using('data'), ...terminating },
      once,
      everywhere('single-pod-claim-in-use'),
    ],
    ['ReadWriteOncePod is not held by an unassigned pod', using('data'), { ...using('data'), on: undefined }, once, {}],
    ['a missing claim fails every node', using('data'), {}, [], everywhere('claim-missing')],
  ])('%s', (_, spec, other, objects, rejected) => {
    expect(rejectedBy('VolumeRestrictions', spec, [nodes, pod('shop/other', { on: 'a', ...other }), objects])).toEqual(
      rejected,
    );
  });
});

describe('NodeVolumeLimits', () => {
  const limit = (count, name = EBS) =>
    storage('CSINode', 'a', { spec: { drivers: [{ name, allocatable: count && { count } }] } });
  const held = [bound('held'), pod('shop/other', { on: 'a', ...using('held') })].flat();
  const attachment = storage('VolumeAttachment', 'left', {
    spec: { attacher: EBS, nodeName: 'a', source: { persistentVolumeName: 'pv-held' } },
  });
  test.each([
    ['a volume past the limit is rejected', using('data'), [limit(1), held, bound('data')], 34, true],
    ['a volume that is already there takes no slot', using('held'), [limit(1), held], 34, false],
    [
      'an unbound claim counts under its provisioner',
      using('data'),
      [limit(1), held, claim('data'), waitingClass(EBS)],
      34,
      true,
    ],
    [
      'an in-tree class counts under its CSI name',
      using('data'),
      [limit(1), held, claim('data'), waitingClass('kubernetes.io/aws-ebs')],
      34,
      true,
    ],
    [
      'an inline in-tree disk does too',
      inline({ awsElasticBlockStore: { volumeID: 'v' } }),
      [limit(1), held],
      34,
      true,
    ],
    ['a node without a CSINode passes', using('data'), [held, bound('data')], 34, false],
    ['a node without the driver passes', using('data'), [limit(1, 'other'), held, bound('data')], 34, false],
    ['a driver without a count passes', using('data'), [limit(undefined), held, bound('data')], 34, false],
    [
      'a leftover attachment counts from 1.32',
      using('data'),
      [limit(1), bound('held'), attachment, bound('data')],
      32,
      true,
    ],
    [
      'a leftover attachment does not count before',
      using('data'),
      [limit(1), bound('held'), attachment, bound('data')],
      31,
      false,
    ],
  ])('%s', (_, spec, objects, minor, isRejected) => {
    expect(rejectedBy('NodeVolumeLimits', spec, [nodes, ...objects], { minor })).toEqual(
      isRejected ? { a: 'limit-reached' } : {},
    );
  });
});

test('a regional GCE disk takes one slot, in whichever order its zones are listed', () => {
  const regional = (name, zones) => bound(name, { gcePersistentDisk: { pdName: 'd' }, labels: { [ZONE]: zones } });
  const limit = storage('CSINode', 'a', {
    spec: { drivers: [{ name: 'pd.csi.storage.gke.io', allocatable: { count: 1 } }] },
  });
  const held = [
    nodes,
    limit,
    regional('held', 'x-east1-a__x-east1-b'),
    pod('shop/other', { on: 'a', ...using('held') }),
  ];
  const judge = (zones) => rejectedBy('NodeVolumeLimits', using('data'), [...held, regional('data', zones)]);
  expect([judge('x-east1-b__x-east1-a'), judge('x-east1-a')]).toEqual([{}, { a: 'limit-reached' }]);
});

describe('VolumeBinding', () => {
  const local = waitingClass('kubernetes.io/no-provisioner');
  const data = claim('data');
  const tracked = [data, waitingClass(EBS), storage('CSIDriver', EBS, { spec: { storageCapacity: true } })];
  const room = (more) =>
    storage('CSIStorageCapacity', 'kube-system/room', {
      storageClassName: 'std',
      nodeTopology: { matchLabels: { [ZONE]: 'z1' } },
      ...more,
    });
  const byField = {
    nodeAffinity: {
      required: { nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: ['a'] }] }] },
    },
  };
  const migrated = storage('CSINode', 'a', {
    annotations: { 'storage.alpha.kubernetes.io/migrated-plugins': 'kubernetes.io/aws-ebs' },
    spec: {},
  });
  test.each([
    ['a missing claim fails every node', [], everywhere('claim-missing')],
    ['so does one that is being deleted', bound('data', {}, terminating), everywhere('claim-deleting')],
    ['so does one whose volume is gone', [bound('data')[0]], everywhere('volume-missing')],
    [
      'the phase Bound without the annotation is not bound',
      [local, claim('data', { volumeName: 'v', status: { phase: 'Bound' } }), volume('v')],
      everywhere('claim-unbound'),
    ],
    [
      'a claim without a class binds immediately',
      [claim('data', { storageClassName: undefined })],
      everywhere('claim-unbound'),
    ],
    ['a claim whose class is missing does too', [data], everywhere('class-missing')],
    ['a bound volume’s affinity is held against labels', bound('data', on(ZONE, 'z1')), { b: 'volume-elsewhere' }],
    ['a bound volume’s matchFields are ignored', bound('data', byField), {}],
    [
      'a migrated node needs the driver’s own zone label',
      [bound('data', { awsElasticBlockStore: { volumeID: 'v' }, ...on(ZONE, 'z1', 'z2') }), migrated],
      { a: 'volume-elsewhere' },
    ],
    [
      'a selected node rejects every other',
      [waitingClass(EBS), claim('data', { annotations: { 'volume.kubernetes.io/selected-node': 'b' } })],
      { a: 'claim-selected-other-node' },
    ],
    ['a static volume serves only where it reaches', [local, data, volume('v', on(HOSTNAME, 'a'))], { b: 'no-volume' }],
    ['a static volume must be large enough', [local, data, volume('v', { size: '5G' })], everywhere('no-volume')],
    [
      'it must have the access modes',
      [local, data, volume('v', { accessModes: ['ReadOnlyMany'] })],
      everywhere('no-volume'),
    ],
    ['it must have the volume mode', [local, data, volume('v', { volumeMode: 'Block' })], everywhere('no-volume')],
    [
      'it must match the selector',
      [local, claim('data', { selector: { matchLabels: { x: 'y' } } }), volume('v')],
      everywhere('no-volume'),
    ],
    ['it must be Available', [local, data, volume('v', { phase: 'Released' })], everywhere('no-volume')],
    [
      'a volume reserved for the claim is its only choice',
      [local, data, volume('free'), volume('v', { claimRef: { namespace: 'shop', name: 'data' }, ...on(ZONE, 'z1') })],
      { b: 'no-volume' },
    ],
    [
      'provisioning keeps to allowedTopologies',
      [data, waitingClass(EBS, { allowedTopologies: [{ matchLabelExpressions: [{ key: ZONE, values: ['z1'] }] }] })],
      { b: 'topology-not-allowed' },
    ],
    ['capacity is ignored unless the driver tracks it', [data, waitingClass(EBS), room({ capacity: '1Gi' })], {}],
    ['tracked capacity must reach the node', [tracked, room({ capacity: '5Gi' })], { b: 'no-capacity' }],
    [
      'maximumVolumeSize overrides capacity',
      [tracked, room({ capacity: '1Ti', maximumVolumeSize: '1Gi' })],
      everywhere('no-capacity'),
    ],
    [
      'capacity without a topology reaches no node',
      [tracked, room({ capacity: '1Ti', nodeTopology: undefined })],
      everywhere('no-capacity'),
    ],
  ])('%s', (_, objects, rejected) => {
    expect(rejectedBy('VolumeBinding', using('data'), [nodes, ...objects])).toEqual(rejected);
  });

  test.each([
    ['v1.29.4', everywhere('volume-elsewhere')],
    ['v1.29.5', { b: 'volume-elsewhere' }],
    ['v1.30.0', { b: 'volume-elsewhere' }],
  ])('in %s a volume that also names a node that is gone gives %j', (version, rejected) => {
    const objects = [nodes, bound('data', on(HOSTNAME, 'a', 'gone'))];
    expect(rejectedBy('VolumeBinding', using('data'), objects, { version })).toEqual(rejected);
  });

  test('a claim that is mounted twice needs its reserved volume, and any other besides', () => {
    const twice = { volumes: ['one', 'two'].map((name) => ({ name, persistentVolumeClaim: { claimName: 'data' } })) };
    const reserved = volume('reserved', { claimRef: { namespace: 'shop', name: 'data' }, ...on(ZONE, 'z1') });
    const judge = (...volumes) => rejectedBy('VolumeBinding', twice, [nodes, local, data, volumes]);
    expect(judge(reserved)).toEqual(everywhere('no-volume'));
    expect(judge(reserved, volume('spare'))).toEqual({ b: 'no-volume' });
  });

  test('claims are not summed against capacity', () => {
    const objects = [nodes, tracked, claim('more'), room({ capacity: '5Gi' })];
    expect(rejectedBy('VolumeBinding', using('data', 'more'), objects).a).toBeUndefined();
  });

  test('the smallest claim takes the smallest volume that serves, and no volume serves twice', () => {
    const volumes = [volume('large', { size: '9Gi', ...on(ZONE, 'z1') }), volume('small', { size: '6Gi' })];
    const { volumesChosenOn, fits, snapshot } = filtersFor(using('data', 'tiny'), [
      nodes,
      local,
      data,
      claim('tiny', { size: '1Gi' }),
      volumes,
    ]);
    const chosen = [...volumesChosenOn(snapshot.node('a'))].map(([name, { metadata }]) => `${name} ${metadata.name}`);
    expect(chosen).toEqual(['tiny small', 'data large']);
    expect(snapshot.nodes.map(fits)).toEqual([true, false]);
  });

  test.each([
    ...['v1.28.15', 'v1.29.10', 'v1.30.6-eks-1', 'v1.31.2+k3s1'].map((old) => [old, { a: 'volume-elsewhere' }]),
    ...['v1.29.11', 'v1.30.7', 'v1.31.3', 'v1.31', 'v1.32.0'].map((mended) => [mended, {}]),
  ])('in %s a hostname that is not the node’s name gives %j', (version, rejected) => {
    const objects = [node('a', { labels: { [HOSTNAME]: 'host' } }), bound('data', on(HOSTNAME, 'host'))];
    expect(rejectedBy('VolumeBinding', using('data'), objects, { version })).toEqual(rejected);
  });

  test.each([
    ['has yet to be made', [], 'claim-missing'],
    ['is left from another pod', [claim('new-disk')], 'claim-not-owned'],
  ])('an ephemeral volume whose claim %s fails every node', (_, objects, reason) => {
    expect(rejectedBy('VolumeBinding', inline({ ephemeral: {} }), [nodes, waitingClass(EBS), objects])).toEqual(
      everywhere(reason),
    );
  });

  test('a claim that could not be read is not called missing, nor passed in silence', () => {
    const { blockersOn, notEvaluated, snapshot } = filtersFor(using('data'), nodes, {
      gaps: [{ kind: 'PersistentVolumeClaim', problem: 'forbidden' }],
    });
    expect(blockersOn(snapshot.node('a'))).toEqual([]);
    expect(notEvaluated.map((text) => render(text))).toEqual([expect.stringContaining('claim `data`')]);
  });
});

describe('VolumeZone', () => {
  const BETA = 'failure-domain.beta.kubernetes.io/zone';
  const all = [nodes, node('bare'), node('regional', { labels: { 'topology.kubernetes.io/region': 'r' } })];
  test.each([
    ['a node with none of the labels passes, and one with only another fails', { [ZONE]: 'z1' }, ['b', 'regional']],
    ['zones are separated by two underscores', { [ZONE]: 'z1__z2' }, ['regional']],
    ['a beta label falls back to the node’s current one', { [BETA]: 'z2' }, ['a', 'regional']],
  ])('%s', (_, labels, rejected) => {
    expect(Object.keys(rejectedBy('VolumeZone', using('data'), [all, bound('data', { labels })]))).toEqual(rejected);
  });
});
