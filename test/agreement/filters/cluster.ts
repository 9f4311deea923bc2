import type { KubeObject } from '../../support/admin-client.js';
import type { ControlPlane } from '../../support/control-plane.js';
import { NOMINEES_PROFILE, profileOf } from './oracle.js';
import { DEVICES_SINCE, randomDevices, TAINT_RULES_API } from './random-devices.js';
import { randomNodes } from './random-nodes.js';
import { randomNominee, randomProbe, randomResident } from './random-pods.js';
import { randomStorage } from './random-storage.js';
import { type Draw, NAMESPACES } from './vocabulary.js';

const WRITERS = 8;
const RESIDENTS_PER_NODE = 2;
const NODES_PER_NOMINEE = 5;

/** The kinds that a cluster is made of, with their folders in etcd. */
function kindsIn({ minor, gated }: Draw) {
  const storage = {
    StorageClass: 'storageclasses',
    CSINode: 'csinodes',
    CSIDriver: 'csidrivers',
    CSIStorageCapacity: 'csistoragecapacities',
    VolumeAttachment: 'volumeattachments',
  };
  const devices = { DeviceClass: 'deviceclasses', ResourceSlice: 'resourceslices', ResourceClaim: 'resourceclaims' };
  return Object.entries({
    v1: {
      Node: 'minions',
      Pod: 'pods',
      PersistentVolume: 'persistentvolumes',
      PersistentVolumeClaim: 'persistentvolumeclaims',
    },
    'storage.k8s.io/v1': storage,
    'resource.k8s.io/v1': minor >= DEVICES_SINCE ? devices : {},
    [TAINT_RULES_API]: gated ? { DeviceTaintRule: 'devicetaintrules' } : {},
  }).flatMap(([apiVersion, kinds]) => Object.entries(kinds).map(([kind, folder]) => ({ apiVersion, kind, folder })));
}

/** Straight from etcd: through the API, finalizers would wait for controllers that are not running. */
async function wipe(plane: ControlPlane, draw: Draw): Promise<void> {
  const base64 = (key: string) => Buffer.from(key).toString('base64');
  for (const { folder } of kindsIn(draw)) {
    const body = JSON.stringify({ key: base64(`/registry/${folder}/`), range_end: base64(`/registry/${folder}0`) });
    const response = await fetch(`${plane.etcdUrl}/v3/kv/deleterange`, { method: 'POST', body });
    if (!response.ok) throw new Error(`etcd would not delete ${folder}: ${await response.text()}`);
  }
}

/** An object marked `doomed` is deleted again, and lingers for its grace period or its finalizer. */
async function write(plane: ControlPlane, objects: KubeObject[]): Promise<KubeObject[]> {
  const written: KubeObject[] = [];
  const queue = objects.entries();
  const writer = async () => {
    for (const [index, { doomed, ...object }] of queue) {
      written[index] = await plane.admin.apply(object);
      if (doomed) await plane.admin.delete(object);
    }
  };
  await Promise.all(Array.from({ length: WRITERS }, writer));
  return written;
}

/** The claims that the ephemeral volume controller would make. Now and then one is late, or is left from another pod. */
function ephemeralClaimsOf({ metadata, spec }: KubeObject, fate: string): KubeObject[] {
  const owner = {
    apiVersion: 'v1',
    kind: 'Pod',
    name: metadata.name,
    uid: fate === 'foreign' ? 'earlier' : metadata.uid,
    controller: true,
  };
  return (spec.volumes ?? [])
    .filter(({ ephemeral }) => ephemeral && fate !== 'late')
    .map(({ name, ephemeral }) => ({
      apiVersion: 'v1',
      kind: 'PersistentVolumeClaim',
      metadata: { namespace: metadata.namespace, name: `${metadata.name}-${name}`, ownerReferences: [owner] },
      spec: ephemeral.volumeClaimTemplate.spec,
    }));
}

/** Replaces the cluster with a random one, in which a copy of each of `probes` random pods waits for each profile. */
export async function buildCluster(plane: ControlPlane, draw: Draw, probes: number, plugins: string[]): Promise<void> {
  const { random, nodeNames } = draw;
  const times = <T>(count: number, make: (index: number) => T) =>
    Array.from({ length: count }, (_, index) => make(index));
  await wipe(plane, draw);
  await write(
    plane,
    Object.entries(NAMESPACES).map(([name, labels]) => ({
      apiVersion: 'v1',
      kind: 'Namespace',
      metadata: { name, labels },
    })),
  );
  await write(plane, [
    ...randomNodes(draw),
    ...randomStorage(draw),
    ...randomDevices(draw),
    ...times(nodeNames.length * RESIDENTS_PER_NODE, (index) => randomResident(`resident-${index}`, draw)),
    ...times(nodeNames.length / NODES_PER_NOMINEE, (index) =>
      randomNominee(`nominee-${index}`, draw, NOMINEES_PROFILE),
    ),
  ]);
  const originals = times(probes, (index) => randomProbe(`probe-${index}`, draw));
  const fates = originals.map(() => (random.chance(0.8) ? 'made' : random.pick('late', 'foreign')));
  const copies = originals.flatMap(({ metadata, spec, ...pod }) =>
    plugins.map(profileOf).map((profile) => ({
      ...pod,
      metadata: { ...metadata, name: `${metadata.name}-${profile}` },
      spec: { ...spec, schedulerName: profile },
    })),
  );
  const written = await write(plane, copies);
  await write(
    plane,
    written.flatMap((pod, index) => ephemeralClaimsOf(pod, fates[Math.floor(index / plugins.length)])),
  );
}

/** The objects as the API server stores them, defaults and all: what the scheduler sees. */
export async function readCluster(plane: ControlPlane, draw: Draw): Promise<KubeObject[]> {
  const kinds = [...kindsIn(draw), { apiVersion: 'v1', kind: 'Namespace' }];
  return (await Promise.all(kinds.map(({ apiVersion, kind }) => plane.admin.list(apiVersion, kind)))).flat();
}
