import { describe, expect, it } from 'vitest';
import { codesOf, explain, wordsOf } from '../../../support/explain.js';
import {
  deployment,
  event,
  minutesAgo,
  NOW,
  node,
  object,
  pod,
  revision,
  waiting,
  withPods,
} from '../../../support/objects.js';
import { explainAssigned, writesOf } from '../startup/assigned.js';
import { bound, DRIVER, mounts, stepsOf } from './volumes.js';

const volumes = mounts('data');
const status = waiting('ContainerCreating');
const multiAttach = [
  'FailedAttachVolume',
  'Multi-Attach error for volume "pv-data" Volume is already used by pod(s) x',
];
const attachedTo = (nodeName) =>
  object('storage.k8s.io/v1', 'VolumeAttachment', `on-${nodeName}`, {
    spec: { attacher: DRIVER, nodeName, source: { persistentVolumeName: 'pv-data' } },
    status: { attached: true },
  });
const mounting = (events, objects = [], more = {}) =>
  explainAssigned({
    volumes,
    status,
    events,
    nodes: [node('n1'), node('n2')],
    objects: [bound('shop/data'), objects],
    ...more,
  });

describe('Multi-Attach', () => {
  function ofDeployment(replicas, revisions) {
    const parent = deployment('shop/api', { replicas, volumes });
    const objects = revisions.flatMap((pods, index) => revision(parent, index + 1, pods));
    const stuck = objects.at(-1);
    return explain(`shop/${stuck.metadata.name}`, [
      node('n1'),
      node('n2'),
      bound('shop/data'),
      parent,
      objects,
      event(stuck, ...multiAttach),
    ]);
  }

  it("by a rollout's old pod is cured by the strategy", async () => {
    const diagnosis = await ofDeployment(1, [['n2'], [{ on: 'n1', status }]]);
    expect(codesOf(diagnosis)).toEqual(['volume-held-by-pod']);
    expect(JSON.stringify(writesOf(diagnosis))).toContain('maxSurge');
    expect(diagnosis.fixes[0].proof).toBe('modelled');
  });

  it('among replicas is not', async () => {
    const diagnosis = await ofDeployment(2, [['n2', { on: 'n1', status }]]);
    expect(diagnosis.summary).toContain('The replicas share');
    expect(stepsOf(diagnosis)).toEqual([]);
  });

  it('by another workload is seen without an event, and cured by joining it', async () => {
    const diagnosis = await mounting([], [withPods(deployment('shop/files', { volumes }), ['n2']), attachedTo('n2')]);
    expect(diagnosis.summary).toContain('Deployment `shop/files`');
    expect(JSON.stringify(writesOf(diagnosis))).toContain('"matchLabels":{"app":"files"}');
  });

  it('by a dead node gets no patch', async () => {
    const nodes = [node('n1'), node('n2', { conditions: { Ready: 'Unknown' } })];
    const holder = pod('shop/old', { on: 'n2', volumes, metadata: { deletionTimestamp: minutesAgo(9) } });
    const diagnosis = await mounting([multiAttach], [holder, attachedTo('n2')], { nodes });
    expect([codesOf(diagnosis), stepsOf(diagnosis)]).toEqual([['volume-held-by-node'], []]);
    expect(diagnosis.fixes[0].title).toContain('out-of-service');
  });

  it('by a pod that has gone passes, or should have', async () => {
    expect((await mounting([multiAttach], [attachedTo('n2')], { options: { now: NOW - 12 * 60_000 } })).advice).toBe(
      'wait',
    );
    expect((await mounting([multiAttach], [attachedTo('n2')])).advice).toBe('act');
  });

  it('is over once the volume is attached here', async () => {
    const attached = [
      'SuccessfulAttachVolume',
      'AttachVolume.Attach succeeded for volume "pv-data"',
      { type: 'Normal', minutes: 0 },
    ];
    expect(codesOf(await mounting([multiAttach, attached]))).toEqual(['just-starting']);
    expect(codesOf(await mounting([multiAttach], [attachedTo('n1')]))).toEqual(['start-stalled']);
  });
});

describe('other failures to attach or mount', () => {
  const timeOut = [
    'FailedMount',
    'Unable to attach or mount volumes: unmounted volumes=[data], unattached volumes=[data]: timed out waiting for the condition',
    { minutes: 0 },
  ];
  const mountFails = (output) => [
    'FailedMount',
    `MountVolume.SetUp failed for volume "pv-data" : mount failed: exit status 32\nMounting arguments: -t nfs\nOutput: ${output}`,
  ];

  it.each([
    ['mount.nfs: access denied by server while mounting files:/export', 'denies access'],
    ['mount.nfs: Connection timed out', 'cannot reach the file server'],
    [
      'bad option; for several filesystems (e.g. nfs, cifs) you might need a /sbin/mount.<type> helper program.',
      'lacks the mount helper',
    ],
    ['something new', '“something new”'],
  ])('are read past the time-out that follows them: %s', async (output, words) => {
    const diagnosis = await mounting([mountFails(output), timeOut]);
    expect(codesOf(diagnosis)).toEqual(['volume-mount-failed']);
    expect(diagnosis.summary).toContain(words);
  });

  it('are judged by the latest message for each volume', async () => {
    const older = [...mountFails('mount.nfs: Connection timed out'), { minutes: 6 }];
    const diagnosis = await mounting([older, mountFails('mount.nfs: access denied by server')]);
    expect(diagnosis.summary).toContain('denies access');
    expect(JSON.stringify(diagnosis)).not.toContain('timed out');
  });

  it('are no failure while the kubelet changes the ownership of the files', async () => {
    const path = '/var/lib/kubelet/pods/1f/volumes/kubernetes.io~csi/pv-data/mount';
    const changing = (minutes) =>
      mounting(
        [
          [
            'VolumePermissionChangeInProgress',
            `Setting volume ownership for ${path}, processed 90210 files.`,
            { firstTimestamp: minutesAgo(minutes) },
          ],
          timeOut,
        ],
        [],
        { securityContext: { fsGroup: 2000 } },
      );
    const diagnosis = await changing(4);
    expect([codesOf(diagnosis), diagnosis.advice]).toEqual([['volume-ownership-changing'], 'wait']);
    expect(wordsOf(diagnosis)).toMatch(/volume pv-data .*fsGroup: 2000.*90,210 files/s);
    expect(Object.values(writesOf(diagnosis))).toEqual(['OnRootMismatch']);
    expect((await changing(45)).advice).toBe('act');
  });

  it("are followed to the driver's controller", async () => {
    const controller = withPods(
      deployment('storage/store-controller', { replicas: 0, image: 'example.test/csi-attacher:v4' }),
      [],
    );
    const slow = [
      'FailedAttachVolume',
      'AttachVolume.Attach failed for volume "pv-data" : timed out waiting for external-attacher',
    ];
    expect(wordsOf(await mounting([slow], controller))).toContain('storage/store-controller is scaled to zero');
  });
});
