import type { KubeObject } from '../../support/admin-client.js';
import { ZONE } from '../../support/objects.js';
import { type Draw, NAMESPACES, ZONES } from './vocabulary.js';

export const DEVICES_SINCE = 34;

const [GPU, NIC] = ['gpu.example.test', 'nic.example.test'];
const CLAIMS_PER_NAMESPACE = 8;

const resource = (kind: string, metadata: object, rest: object) => ({
  apiVersion: 'resource.k8s.io/v1',
  kind,
  metadata,
  ...rest,
});
const ofDriver = (driver: string) => [{ cel: { expression: `device.driver == "${driver}"` } }];
const inZone = (zone: string) => ({
  nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'In', values: [zone] }] }],
});

function sliceOf(driver: string, pool: string, generation: number, size: number, reach: object) {
  const devices = Array.from({ length: size }, (_, index) => ({ name: `device-${index}` }));
  const spec = { driver, pool: { name: pool, generation, resourceSliceCount: 1 }, devices, ...reach };
  return resource('ResourceSlice', { name: `${pool}-${driver}-${generation}` }, { spec });
}

function allocatedClaim(metadata: object, { spec }: KubeObject, devices: { name: string }[]) {
  const onNode = {
    nodeSelectorTerms: [{ matchFields: [{ key: 'metadata.name', operator: 'In', values: [spec.nodeName] }] }],
  };
  const results = devices.map(({ name }) => ({
    request: 'r0',
    driver: spec.driver,
    pool: spec.pool.name,
    device: name,
  }));
  return resource('ResourceClaim', metadata, {
    spec: { devices: { requests: [{ name: 'r0', exactly: { deviceClassName: 'any', count: devices.length } }] } },
    status: { allocation: { devices: { results }, nodeSelector: spec.nodeName ? onNode : spec.nodeSelector } },
  });
}

export function randomDeviceClaims({ random }: Draw) {
  const names = Array.from({ length: CLAIMS_PER_NAMESPACE }, (_, index) => `devices-${index}`);
  return random.sample(1, 2, [...names, 'absent']).map((name) => ({ name, resourceClaimName: name }));
}

/** Selectors test only the driver's name: any other CEL is reported as not evaluated, so it has no verdict to compare. */
export function randomDevices({ random, nodeNames, minor }: Draw): KubeObject[] {
  if (minor < DEVICES_SINCE) return [];
  const slices: KubeObject[] = [
    ...random
      .sample(nodeNames.length / 2, nodeNames.length / 2, nodeNames)
      .map((nodeName) => sliceOf(random.pick(GPU, GPU, NIC), nodeName, 2, random.between(1, 3), { nodeName })),
    sliceOf(NIC, 'fabric', 2, 2, { nodeSelector: inZone(random.pick(...ZONES)) }),
  ];
  const outdated = random
    .sample(3, 3, slices.slice(0, -1))
    .map(({ spec }) => sliceOf(spec.driver, spec.pool.name, 1, 4, { nodeName: spec.nodeName }));
  const taken = random.sample(slices.length / 2, slices.length / 2, slices);
  const hold = (metadata: object) => {
    const slice = taken.pop();
    return slice ? [allocatedClaim(metadata, slice, random.sample(1, 2, slice.spec.devices))] : [];
  };
  const request = (index: number) => ({
    name: `r${index}`,
    exactly: {
      deviceClassName: random.chance(0.05) ? 'absent' : random.pick('gpu', 'gpu', 'nic', 'any'),
      ...(random.chance(0.15) ? { allocationMode: 'All' } : { count: random.pick(1, 1, 2) }),
      selectors: random.maybe(0.15, () => ofDriver(random.pick(GPU, NIC))),
    },
  });
  const claims = Object.keys(NAMESPACES).flatMap((namespace) =>
    Array.from({ length: CLAIMS_PER_NAMESPACE }, (_, index) => {
      const metadata = { namespace, name: `devices-${index}` };
      if (random.chance(0.15)) return hold(metadata);
      return [
        resource('ResourceClaim', metadata, {
          spec: { devices: { requests: random.several(1, random.pick(1, 2), request) } },
        }),
      ];
    }).flat(),
  );
  return [
    resource('DeviceClass', { name: 'gpu' }, { spec: { selectors: ofDriver(GPU) } }),
    resource('DeviceClass', { name: 'nic' }, { spec: { selectors: ofDriver(NIC) } }),
    resource('DeviceClass', { name: 'any' }, { spec: {} }),
    ...slices,
    ...outdated,
    ...claims,
    ...[...taken.keys()].flatMap((index) => hold({ namespace: 'red', name: `held-${index}` })),
  ];
}
