import { bound, claim, mounts, storageClass } from '../engine/causes/storage/volumes.js';
import { nodePool, refusal } from '../engine/integrations/karpenter-objects.js';
import {
  daemonSet,
  deployment,
  event,
  HOSTNAME,
  job,
  minutesAgo,
  node,
  object,
  pod,
  revision,
  statefulSet,
  waiting,
  withPods,
  ZONE,
} from '../support/objects.js';
import { apartBy, api, besideBy, controlPlane, cordoned, rollingApi, spread } from '../support/shapes.js';

const pool = (name, ...names) => names.map((each) => node(each, { labels: { pool: name } }));
const busy = (on, requests, more?) => pod(`batch/load-${on}`, { on, requests, ...more });

/** `shop/api` with one pod on `n1`, and what the kubelet has said of it, as reason and message. */
function onNode(shape, status, ...events) {
  const objects = api(shape, [{ on: 'n1', status }]);
  return [node('n1'), objects, events.map(([reason, message, more]) => event(objects.at(-1), reason, message, more))];
}

/** `shop/api`, whose pod the API server refuses. */
function refused(shape, message) {
  const parent = deployment('shop/api', shape);
  const conditions = [{ type: 'ReplicaFailure', status: 'True', reason: 'FailedCreate', message }];
  return [node('n1'), parent, revision(parent, 1, [], { replicas: 1, status: { conditions } })];
}

const crashed = (terminated) =>
  waiting('CrashLoopBackOff', 'back-off 5m0s', {
    phase: 'Running',
    restartCount: 6,
    lastState: { terminated: { startedAt: minutesAgo(3), finishedAt: minutesAgo(2), ...terminated } },
  });

function pullFails(image, reason) {
  const message = `failed to pull and unpack image "${image}": ${reason}`;
  return waiting('ErrImagePull', message);
}

function initializing(initContainer, status) {
  const initContainerStatuses = [{ name: initContainer.name, ready: false, restartCount: 0, ...status }];
  return onNode({ initContainers: [initContainer] }, { ...waiting('PodInitializing'), initContainerStatuses });
}

function atKarpenterLimit() {
  const objects = api({ requests: { cpu: '3' } }, ['n1', null]);
  return [
    node('n1', { labels: { 'karpenter.sh/nodepool': 'general' } }),
    nodePool('general', { limits: { cpu: '4' }, status: { resources: { cpu: '4' } } }),
    objects,
    refusal(objects, 'all available instance types exceed limits for nodepool (NodePool=general)'),
  ];
}

function scaleUp(reason, message) {
  const objects = api({ requests: { cpu: '3' } }, ['n1', null]);
  const more = { source: 'cluster-autoscaler', type: 'Normal' };
  return [node('n1'), objects, event(objects.at(-1), reason, message, more)];
}

const inZones = [node('a1', { zone: 'a' }), node('b1', { zone: 'b' })];
const unreachable = ['NoSchedule', 'NoExecute'].map((effect) => `node.kubernetes.io/unreachable:${effect}`);
const missingTag = 'example.test/app:2: not found';

/** Small clusters in which `shop/api` is stuck, or another target where a scene is `[target, objects]`. */
export const SCENES = {
  'selector-typo': [pool('high-mem', 'n1', 'n2'), api({ nodeSelector: { pool: 'highmem' } }, [null, null, null])],
  'selector-changed-in-rollout': [
    pool('general', 'n1', 'n2'),
    rollingApi({ nodeSelector: { pool: 'general' } }, { nodeSelector: { pool: 'gpu' } }, ['n1', 'n2']),
  ],
  'dedicated-nodes': [
    node('n1', { labels: { pool: 'batch' }, taints: ['dedicated=batch:NoSchedule'] }),
    api({ nodeSelector: { pool: 'batch' } }),
  ],
  'only-a-control-plane': [controlPlane(), api({})],
  'cordoned-node': [cordoned('n1'), api({})],
  'cpu-without-its-unit': [node('n1'), node('n2'), api({ requests: { cpu: '500' } })],
  'full-nodes': [
    ['n1', 'n2'].map((name) => [node(name), busy(name, { cpu: '3500m' })]),
    api({ requests: { cpu: '2' } }, [null, null, null]),
  ],
  'slightly-too-much-memory': [node('n1'), api({ requests: { memory: '17Gi' } })],
  'priority-cannot-preempt': [
    node('n1'),
    busy('n1', { cpu: '4' }, { priority: 1000 }),
    api({ requests: { cpu: '1' }, priority: 100 }),
  ],
  'one-replica-for-each-node': [node('n1'), node('n2'), api(apartBy(HOSTNAME), ['n1', 'n2', null])],
  'rollout-blocks-itself': [node('n1'), node('n2'), rollingApi(apartBy(HOSTNAME), apartBy(HOSTNAME), ['n1', 'n2'])],
  'affinity-to-nothing': [node('n1'), api(besideBy(HOSTNAME, { app: 'cache' }))],
  'spread-without-zones': [node('n1'), node('n2'), api(spread(ZONE))],
  'host-port-taken': [
    node('n1'),
    withPods(daemonSet('edge/ingress', { container: { ports: [{ containerPort: 80, hostPort: 80 }] } }), ['n1']),
    api({ container: { ports: [{ containerPort: 80, hostPort: 80 }] } }),
  ],
  'claim-name-typo': [node('n1'), bound('shop/uploads'), api({ volumes: mounts('uplaods') })],
  'no-default-storage-class': [node('n1'), storageClass('fast'), claim('shop/data'), api({ volumes: mounts('data') })],
  'volume-in-another-zone': [inZones, bound('shop/data', { at: [ZONE, 'c'] }), api({ volumes: mounts('data') })],
  'over-the-quota': [
    object('v1', 'ResourceQuota', 'shop/team', {
      spec: { hard: { 'requests.cpu': '2' } },
      status: { hard: { 'requests.cpu': '2' }, used: { 'requests.cpu': '1500m' } },
    }),
    refused(
      { requests: { cpu: '1' } },
      'pods "api-r1-0" is forbidden: exceeded quota: team, requested: requests.cpu=1, used: requests.cpu=1500m, limited: requests.cpu=2',
    ),
  ],
  'two-faults': [pool('high-mem', 'n1'), api({ nodeSelector: { pool: 'highmem' }, volumes: mounts('reports') })],
  'karpenter-at-its-limit': atKarpenterLimit(),
  'scale-up-under-way': scaleUp('TriggeredScaleUp', 'pod triggered scale-up: [{web 1->2 (max: 5)}]'),
  'node-group-at-its-maximum': scaleUp(
    'NotTriggerScaleUp',
    "pod didn't trigger scale-up: 1 max node group size reached",
  ),
  'configmap-typo': [
    object('v1', 'ConfigMap', 'shop/settings'),
    onNode(
      { container: { envFrom: [{ configMapRef: { name: 'setings' } }] } },
      waiting('CreateContainerConfigError', 'configmap "setings" not found'),
    ),
  ],
  'image-tag-missing-in-rollout': [
    node('n1'),
    rollingApi({}, {}, ['n1'], { on: 'n1', status: pullFails('example.test/app:2', missingTag) }),
  ],
  'registry-refuses': onNode(
    {},
    pullFails('example.test/app:1', 'unexpected status from HEAD request: 401 Unauthorized'),
  ),
  'image-being-pulled': onNode({}, waiting('ContainerCreating'), [
    'Pulling',
    'Pulling image "example.test/app:1"',
    { type: 'Normal', minutes: 3 },
  ]),
  'init-container-waits': initializing(
    { name: 'migrate', image: 'example.test/migrate:1' },
    { state: { running: { startedAt: minutesAgo(14) } } },
  ),
  'crash-loop': onNode({}, crashed({ exitCode: 2, reason: 'Error' })),
  'out-of-memory': onNode({ limits: { memory: '64Mi' } }, crashed({ exitCode: 137, reason: 'OOMKilled' })),
  'database-on-a-dead-node': [
    'shop/statefulset/db',
    [
      node('n1', { conditions: { Ready: 'Unknown' }, taints: unreachable }),
      node('n2'),
      withPods(statefulSet('shop/db'), [
        { on: 'n1', metadata: { deletionTimestamp: minutesAgo(9), deletionGracePeriodSeconds: 30 } },
      ]),
    ],
  ],
  'job-with-a-selector-typo': [
    'shop/job/report',
    [pool('batch', 'n1'), withPods(job('shop/report', { nodeSelector: { pool: 'bacth' } }), [null])],
  ],
  'nothing-wrong': [node('n1'), api({}, ['n1'])],
};
