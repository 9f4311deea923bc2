import type { KubeObject } from '../../support/admin-client.js';
import { ZONE } from '../../support/objects.js';
import { GPU, NIC, ofDriver, randomProperties, randomSelectors } from './random-selectors.js';
import { type Draw, NAMESPACES, ZONES } from './vocabulary.js';

export const DEVICES_SINCE = 34;
export const TAINT_RULES_API = 'resource.k8s.io/v1alpha3';

const CLAIMS_PER_NAMESPACE = 16;

const resource = (kind: string, metadata: object, rest: object) => ({
  apiVersion: 'resource.k8s.io/v1',
  kind,
  metadata,
  ...rest,
});
const inZone = (zone: string) => ({
  nodeSelectorTerms: [{ matchExpressions: [{ key: ZONE, operator: 'In', values: [zone] }] }],
});

const randomTaint = ({ random }: Draw) => ({
  key: random.pick('example.test/hot', 'example.test/worn'),
  value: random.pick('a', undefined),
  effect: random.pick('NoSchedule', 'NoExecute'),
});

function randomToleration(draw: Draw) {
  const { key, value, effect } = randomTaint(draw);
  return draw.random.pick<object>(
    { key, value, effect },
    { key, value },
    { key, operator: 'Exists' },
    { operator: 'Exists', effect },
  );
}

function randomTaintRules(draw: Draw): KubeObject[] {
  const { random, nodeNames } = draw;
  const selectors = [
    { driver: random.pick(GPU, NIC), device: 'device-2' },
    ...random.several(4, 4, () => ({ pool: random.pick(...nodeNames), driver: random.pick(GPU, undefined) })),
  ];
  return selectors.map((deviceSelector, index) => ({
    ...resource('DeviceTaintRule', { name: `rule-${index}` }, { spec: { deviceSelector, taint: randomTaint(draw) } }),
    apiVersion: TAINT_RULES_API,
  }));
}

function sliceOf(draw: Draw, driver: string, pool: string, generation: number, size: number, reach: object) {
  const devices = Array.from({ length: size }, (_, index) => ({
    name: `device-${index}`,
    ...randomProperties(draw),
    taints: draw.random.maybe(draw.gated ? 0.2 : 0, () => [randomTaint(draw)]),
  }));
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

export function randomDevices(draw: Draw): KubeObject[] {
  const { random, nodeNames, minor, gated } = draw;
  if (minor < DEVICES_SINCE) return [];
  const slices: KubeObject[] = [
    ...random
      .sample(nodeNames.length / 2, nodeNames.length / 2, nodeNames)
      .map((nodeName) => sliceOf(draw, random.pick(GPU, GPU, NIC), nodeName, 2, random.between(1, 4), { nodeName })),
    sliceOf(draw, NIC, 'fabric', 2, 2, { nodeSelector: inZone(random.pick(...ZONES)) }),
  ];
  const outdated = random
    .sample(3, 3, slices.slice(0, -1))
    .map(({ spec }) => sliceOf(draw, spec.driver, spec.pool.name, 1, 4, { nodeName: spec.nodeName }));
  const taken = random.sample(slices.length / 2, slices.length / 2, slices);
  const hold = (metadata: object) => {
    const slice = taken.pop();
    return slice ? [allocatedClaim(metadata, slice, random.sample(1, 2, slice.spec.devices))] : [];
  };
  const wish = (amount: object = { count: random.pick(1, 1, 1, 2) }) => ({
    deviceClassName: random.chance(0.03) ? 'absent' : random.pick('gpu', 'gpu', 'nic', 'any', 'any'),
    ...amount,
    selectors: random.maybe(0.7, () => randomSelectors(draw)),
    tolerations: random.maybe(gated ? 0.4 : 0, () => [randomToleration(draw)]),
  });
  // An alternative that asks for all devices is not evaluated before 1.36, so it has no verdict to compare.
  const request = (index: number) => ({
    name: `r${index}`,
    ...(random.chance(0.15)
      ? { firstAvailable: random.several(2, 3, (choice) => ({ name: `choice-${choice}`, ...wish() })) }
      : { exactly: wish(random.maybe(0.15, () => ({ allocationMode: 'All' }))) }),
  });
  const claims = Object.keys(NAMESPACES).flatMap((namespace) =>
    Array.from({ length: CLAIMS_PER_NAMESPACE }, (_, index) => {
      const metadata = { namespace, name: `devices-${index}` };
      if (random.chance(0.15)) return hold(metadata);
      const requests = random.several(1, random.pick(1, 2), request);
      return [resource('ResourceClaim', metadata, { spec: { devices: { requests } } })];
    }).flat(),
  );
  return [
    resource(
      'DeviceClass',
      { name: 'gpu' },
      { spec: { selectors: ofDriver(GPU), extendedResourceName: gated ? 'example.test/gpu' : undefined } },
    ),
    resource('DeviceClass', { name: 'nic' }, { spec: { selectors: ofDriver(NIC) } }),
    resource('DeviceClass', { name: 'any' }, { spec: {} }),
    ...(gated ? randomTaintRules(draw) : []),
    ...slices,
    ...outdated,
    ...claims,
    ...[...taken.keys()].flatMap((index) => hold({ namespace: 'red', name: `held-${index}` })),
  ];
}
