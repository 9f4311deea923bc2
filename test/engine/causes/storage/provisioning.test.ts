import { describe, expect, it } from 'vitest';
import { codesOf, wordsOf } from '../../../support/explain.js';
import { deployment, event, minutesAgo, node, object, waiting, withPods, ZONE } from '../../../support/objects.js';
import { claim, DRIVER, driver, explainMounting, stepsOf, storageClass } from './volumes.js';

const data = (more) => claim('shop/data', { storageClassName: 'disk', ...more });
const chosen = (name) => ({ annotations: { 'volume.kubernetes.io/selected-node': name } });
const failed = (message) => event(data(), 'ProvisioningFailed', message, { source: DRIVER });
const controller = (pods) =>
  withPods(
    deployment('storage/store-controller', { replicas: pods.length, image: 'example.test/csi-provisioner:v5' }),
    pods,
  );

describe('a provisioner', () => {
  it.each([
    ['kubernetes.io/gce-pd', /in-tree provisioner kubernetes.io\/gce-pd.*pd.csi.storage.gke.io/],
    ['example.test/nfs', /example.test\/nfs .*not installed/],
  ])('is absent: %s', async (provisioner, words) => {
    const diagnosis = await explainMounting([storageClass('disk', { provisioner, late: true }), data(chosen('n1'))]);
    expect(codesOf(diagnosis)).toEqual(['provisioner-absent']);
    expect(wordsOf(diagnosis)).toMatch(words);
  });

  it('is not called absent when drivers cannot be read', async () => {
    const options = { gaps: [{ kind: 'CSIDriver', problem: 'forbidden' }] };
    expect(codesOf(await explainMounting([storageClass('disk'), data()], { options }))).toEqual(['provisioner-silent']);
  });

  it('is followed to its controller', async () => {
    const objects = [driver(), storageClass('disk'), data()];
    const idle = await explainMounting([objects, controller([])]);
    expect([codesOf(idle), stepsOf(idle)]).toEqual([['provisioner-down'], ['patch Deployment/store-controller']]);
    const broken = await explainMounting([objects, controller([{ on: 'n1', status: waiting('InvalidImageName') }])]);
    expect(wordsOf(broken)).toContain('image name');
  });

  it('fails, in its own words', async () => {
    const refusal =
      'failed to provision volume with StorageClass "disk": rpc error: code = Internal desc = UnauthorizedOperation';
    const diagnosis = await explainMounting([
      driver(),
      storageClass('disk'),
      data(),
      controller(['n1']),
      failed(refusal),
    ]);
    expect(codesOf(diagnosis)).toEqual(['provisioning-failed']);
    expect(diagnosis.summary).toContain('“UnauthorizedOperation”');
  });

  it.each([
    ['snapshot', 'requested volume size 10485760 is less than the size 1073741824 for the source snapshot nightly'],
    ['clone', 'the source PVC is 1073741824 bytes, and a clone must be greater than or equal to it: 10485760'],
  ])('refuses a %s that is smaller than its source', async (source, message) => {
    const { summary, fixes } = await explainMounting([
      driver(),
      storageClass('disk'),
      data(),
      controller(['n1']),
      failed(message),
    ]);
    expect(summary).toMatch(new RegExp(`asks for 10Mi, less than the 1Gi of the .*${source}`));
    expect(fixes[0].title).toContain('again with at least 1Gi');
  });

  it('cannot share a disk between nodes', async () => {
    const objects = [
      storageClass('disk', { provisioner: 'ebs.csi.aws.com' }),
      data({ accessModes: ['ReadWriteMany'] }),
    ];
    expect((await explainMounting([objects, failed('Volume capabilities not supported')])).summary).toContain(
      'ReadWriteMany',
    );
  });

  it('is waited for while the claim is new, whatever was said before its class existed', async () => {
    const fresh = data({ metadata: { creationTimestamp: minutesAgo(1) } });
    const stale = event(fresh, 'ProvisioningFailed', 'storageclass.storage.k8s.io "disk" not found', {
      source: 'persistentvolume-controller',
    });
    const diagnosis = await explainMounting([driver(), storageClass('disk'), fresh, stale]);
    expect([codesOf(diagnosis), diagnosis.advice]).toEqual([['volume-on-its-way'], 'wait']);
  });

  it('is blamed, and not the scheduler, for a pod that waits without a condition', async () => {
    const objects = [driver(), storageClass('disk', { late: true }), data(chosen('n1'))];
    const diagnosis = await explainMounting(objects, { pod: { status: { conditions: [] } } });
    expect(codesOf(diagnosis)).toEqual(['provisioner-silent']);
  });

  it('is not blamed while the scheduler has not asked it', async () => {
    const diagnosis = await explainMounting([storageClass('disk', { late: true }), data()], { requests: { cpu: '9' } });
    expect(codesOf(diagnosis).filter((code) => /provision|volume/.test(code))).toEqual([]);
  });
});

describe('where a volume may be made', () => {
  const nodes = [node('n1', { zone: 'a' })];

  it('is ruled by allowedTopologies', async () => {
    const allowedTopologies = [{ matchLabelExpressions: [{ key: ZONE, values: ['c'] }] }];
    const diagnosis = await explainMounting(
      [driver(), storageClass('disk', { late: true, allowedTopologies }), data()],
      { nodes },
    );
    expect(codesOf(diagnosis)).toEqual(['storage-out-of-reach']);
    expect(wordsOf(diagnosis)).toMatch(/only in zone c.*values of topology.kubernetes.io\/zone are a/s);
  });

  it('is ruled by the reported capacity', async () => {
    const room = object('storage.k8s.io/v1', 'CSIStorageCapacity', 'storage/n1', {
      storageClassName: 'disk',
      nodeTopology: {},
      capacity: '4Gi',
    });
    const diagnosis = await explainMounting([
      driver({ storageCapacity: true }),
      storageClass('disk', { late: true }),
      room,
      data(),
    ]);
    expect(diagnosis.summary).toMatch(/needs 10Gi.* 4Gi/);
  });

  it('is freed from a node that was chosen and is gone', async () => {
    const diagnosis = await explainMounting([driver(), storageClass('disk', { late: true }), data(chosen('n9'))]);
    expect([codesOf(diagnosis), stepsOf(diagnosis)]).toEqual([
      ['selected-node-stale'],
      ['patch PersistentVolumeClaim/data'],
    ]);
  });
});
