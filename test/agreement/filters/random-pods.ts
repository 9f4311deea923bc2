import type { KubeObject } from '../../support/admin-client.js';
import { HOSTNAME, ZONE } from '../../support/objects.js';
import { DEVICES_SINCE, randomDeviceClaims } from './random-devices.js';
import { inTreeDisk, randomClaimName, waitingClaimSpec } from './random-storage.js';
import { APPS, type Draw, NAMESPACES, nodeSelectorTerms, TAINT_KEYS, TOPOLOGY_KEYS, ZONES } from './vocabulary.js';

const POD_LEVEL_RESOURCES_SINCE = 34;
const RESIZE_SINCE = 33;

function quantities({ random }: Draw) {
  return {
    cpu: random.maybe(0.7, () => random.pick('0', '100m', '250m', '0.5', '500m', '333333u', '1')),
    memory: random.maybe(0.7, () => random.pick('0', '256Mi', '0.5Gi', '1G', '1e9', '1.2Gi', '128m', '1Gi')),
  };
}

function containersOf(draw: Draw, podLevel: boolean) {
  const { random } = draw;
  const ports = random.sample(4, 4, [80, 443, 8080, 9090]);
  const port = () => {
    const hostPort = ports.pop();
    const hostIP = random.pick(undefined, undefined, '0.0.0.0', '127.0.0.1', '127.0.0.2', '::');
    return hostPort
      ? [{ containerPort: hostPort, hostPort, hostIP, protocol: random.pick(undefined, 'TCP', 'UDP') }]
      : [];
  };
  const container = (name: string) => {
    // Through DRA, 1.34 gives an init container devices of its own; later releases let it use the others'.
    const gatedChance = name.startsWith('init') ? 0 : 0.15;
    const exact = {
      'example.test/gpu': random.maybe(draw.gated ? gatedChance : 0.08, () => random.pick('0', '1', '2')),
      'hugepages-2Mi': podLevel ? undefined : random.maybe(0.06, () => random.pick('64Mi', '128Mi')),
    };
    const amounts = { ...quantities(draw), 'ephemeral-storage': random.maybe(0.1, () => random.pick('4Gi', '10G')) };
    if (exact['hugepages-2Mi']) amounts.cpu ??= '100m';
    if (podLevel) Object.assign(amounts, { cpu: '50m', memory: '64Mi' });
    const resources = random.chance(0.15) ? { limits: { ...amounts, ...exact } } : { requests: amounts, limits: exact };
    return { name, image: 'example.test/app:1', resources, ports: random.maybe(0.3, port) };
  };
  const init = (index: number) => ({ ...container(`init-${index}`), restartPolicy: random.pick('Always', undefined) });
  return {
    containers: random.several(1, random.pick(1, 2), (index) => container(`main-${index}`)),
    initContainers: random.maybe(0.3, () => random.several(1, 3, init)),
  };
}

function labelSelector({ random }: Draw) {
  if (random.chance(0.1)) return random.pick({}, undefined);
  return random.pick<object>(
    { matchLabels: { app: random.pick(...APPS) } },
    { matchLabels: { app: random.pick(...APPS), track: random.pick('stable', 'canary') } },
    {
      matchExpressions: [{ key: 'app', operator: random.pick('In', 'In', 'NotIn'), values: random.sample(1, 3, APPS) }],
    },
    { matchExpressions: [{ key: 'track', operator: random.pick('Exists', 'DoesNotExist') }] },
  );
}

function affinityTerm(draw: Draw, topologyKey: string, selector = labelSelector(draw)) {
  const { random } = draw;
  const labelKeys =
    selector && random.maybe(0.2, () => ({ [random.pick('matchLabelKeys', 'mismatchLabelKeys')]: ['revision'] }));
  return {
    topologyKey,
    labelSelector: selector,
    namespaces: random.maybe(0.2, () => random.sample(1, 2, Object.keys(NAMESPACES))),
    namespaceSelector: random.maybe(0.25, () =>
      random.pick<object>({}, { matchLabels: { team: 'a' } }, { matchLabels: { tier: 'prod' } }),
    ),
    ...labelKeys,
  };
}

const required = (terms: unknown) => terms && { requiredDuringSchedulingIgnoredDuringExecution: terms };

function spreadConstraint(draw: Draw, topologyKey: string) {
  const { random } = draw;
  const selector = labelSelector(draw);
  const hard = random.chance(0.85);
  return {
    topologyKey,
    maxSkew: random.pick(1, 1, 1, 2, 3),
    whenUnsatisfiable: hard ? 'DoNotSchedule' : 'ScheduleAnyway',
    labelSelector: selector,
    minDomains: hard ? random.maybe(0.25, () => random.between(1, 6)) : undefined,
    nodeAffinityPolicy: random.pick(undefined, 'Honor', 'Ignore'),
    nodeTaintsPolicy: random.pick(undefined, 'Honor', 'Ignore'),
    matchLabelKeys: selector && random.maybe(0.25, () => random.sample(1, 2, ['revision', 'absent'])),
  };
}

function toleration({ random }: Draw) {
  const effect = random.pick(undefined, undefined, 'NoSchedule', 'NoExecute', 'PreferNoSchedule');
  if (random.chance(0.1)) return { operator: 'Exists', effect };
  const match = random.chance(0.5)
    ? { operator: 'Exists' }
    : { operator: random.pick('Equal', undefined), value: random.pick('a', 'b', undefined) };
  return { key: random.pick(...TAINT_KEYS), effect, ...match };
}

function volumesOf(draw: Draw, { ephemeral }: { ephemeral: boolean }) {
  const { random } = draw;
  const source = () => {
    if (random.chance(0.3)) return inTreeDisk(draw);
    if (ephemeral && random.chance(0.12))
      return { ephemeral: { volumeClaimTemplate: { spec: waitingClaimSpec(draw) } } };
    return { persistentVolumeClaim: { claimName: randomClaimName(draw) } };
  };
  return random.maybe(0.6, () => random.several(1, 3, (index) => ({ name: `volume-${index}`, ...source() })));
}

function podOf(name: string, draw: Draw, spec: KubeObject): KubeObject {
  const { random, minor } = draw;
  const podLevel = minor >= POD_LEVEL_RESOURCES_SINCE && random.chance(0.12);
  const labels = {
    app: random.pick(...APPS),
    track: random.pick('stable', 'canary', undefined),
    revision: random.pick('1', '2', undefined),
  };
  const whole = { cpu: random.pick('500m', '1500m', undefined), memory: random.pick('1Gi', '3Gi') };
  return {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { namespace: random.pick(...Object.keys(NAMESPACES)), name, labels },
    spec: {
      ...containersOf(draw, podLevel),
      resources: podLevel ? { requests: whole } : undefined,
      overhead: random.maybe(0.1, () => ({ cpu: '250m', memory: '120Mi' })),
      priority: random.pick(0, 0, 10, 20),
      preemptionPolicy: 'Never',
      ...spec,
    },
  };
}

/** Other pods' anti-affinity is mostly narrow, or a few of them would close every zone. */
function repelling(draw: Draw, probability: number) {
  const { random } = draw;
  const term = () => affinityTerm(draw, random.pick(HOSTNAME, HOSTNAME, HOSTNAME, HOSTNAME, 'rack', 'rack', ZONE));
  return { podAntiAffinity: required(random.maybe(probability, () => random.several(1, 2, term))) };
}

function resizing(pod: KubeObject, draw: Draw) {
  const { random } = draw;
  const statusOf = ({ name, image }: KubeObject) => ({
    ...{ name, image, imageID: '', ready: true, restartCount: 0 },
    resources: random.maybe(0.8, () => ({ requests: quantities(draw) })),
    allocatedResources: random.maybe(0.6, () => quantities(draw)),
  });
  const pending = { type: 'PodResizePending', status: 'True', reason: random.pick('Infeasible', 'Deferred') };
  return {
    phase: 'Running',
    containerStatuses: pod.spec.containers.map(statusOf),
    initContainerStatuses: pod.spec.initContainers?.map(statusOf),
    conditions: random.maybe(0.6, () => [pending]),
  };
}

/** A pod on a node, put there whether it fits or not. Some are finished, being deleted or being resized. */
export function randomResident(name: string, draw: Draw): KubeObject {
  const { random, nodeNames, minor } = draw;
  const nodeName = random.chance(0.02) ? 'gone' : random.pick(...nodeNames);
  const attracting = required(random.maybe(0.05, () => [affinityTerm(draw, ZONE)]));
  const affinity = { ...repelling(draw, 0.06), podAffinity: attracting };
  const pod = podOf(name, draw, { nodeName, affinity, volumes: volumesOf(draw, { ephemeral: false }) });
  if (random.chance(0.07)) return { ...pod, status: { phase: random.pick('Succeeded', 'Failed') } };
  if (minor >= RESIZE_SINCE && random.chance(0.2)) return { ...pod, status: resizing(pod, draw) };
  return { ...pod, doomed: random.chance(0.1) };
}

/** A pod that waits with a node in mind. */
export function randomNominee(name: string, draw: Draw, schedulerName: string): KubeObject {
  const pod = podOf(name, draw, {
    schedulerName,
    affinity: repelling(draw, 0.4),
    volumes: volumesOf(draw, { ephemeral: false }),
  });
  return { ...pod, status: { nominatedNodeName: draw.random.pick(...draw.nodeNames) } };
}

/** A pod to be judged, which may use every feature at once. */
export function randomProbe(name: string, draw: Draw): KubeObject {
  const { random, minor } = draw;
  const anyKey = () => random.pick(...TOPOLOGY_KEYS);
  const newcomers = { matchLabels: { app: 'new' } };
  const isFirstOfGroup = random.chance(0.08);
  const attracting = () =>
    random.several(1, 2, () => affinityTerm(draw, anyKey(), isFirstOfGroup ? newcomers : undefined));
  const pod = podOf(name, draw, {
    tolerations: random.several(0, 3, () => toleration(draw)),
    nodeSelector: random.maybe(0.2, () =>
      random.pick<object>({ [ZONE]: random.pick(...ZONES) }, { disk: random.pick('ssd', '') }),
    ),
    affinity: {
      nodeAffinity: required(random.maybe(0.35, () => ({ nodeSelectorTerms: nodeSelectorTerms(draw) }))),
      podAffinity: required(random.maybe(isFirstOfGroup ? 1 : 0.2, attracting)),
      podAntiAffinity: required(random.maybe(0.25, () => random.several(1, 2, () => affinityTerm(draw, anyKey())))),
    },
    topologySpreadConstraints: random.maybe(0.5, () =>
      random.sample(1, 2, TOPOLOGY_KEYS).map((key) => spreadConstraint(draw, key)),
    ),
    volumes: volumesOf(draw, { ephemeral: true }),
    resourceClaims: random.maybe(minor >= DEVICES_SINCE ? 0.4 : 0, () => randomDeviceClaims(draw)),
  });
  // With its alpha gate on, 1.34 refuses a pod that has a claim and also takes a GPU from a device plugin.
  const wantsGpu = pod.spec.containers.some(({ resources }) => resources.limits['example.test/gpu']);
  if (draw.gated && wantsGpu) pod.spec.resourceClaims = undefined;
  if (isFirstOfGroup) pod.metadata.labels.app = 'new';
  return pod;
}
