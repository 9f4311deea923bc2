import { describe, expect, it } from 'vitest';
import { codesOf, explain, wordsOf } from '../../../support/explain.js';
import {
  event,
  HOSTNAME,
  minutesAgo,
  node,
  object,
  pod,
  statefulSet,
  waiting,
  withPods,
} from '../../../support/objects.js';
import { writesOf } from '../startup/assigned.js';
import { bound, claim, driver, explainMounting, localClass, mounts, stepsOf, storageClass, volume } from './volumes.js';

const standard = [driver(), storageClass('standard', { isDefault: true })];
const RECREATE = ['delete PersistentVolumeClaim/data', 'create PersistentVolumeClaim/data'];

describe('a claim that is not there', () => {
  it('is repointed to a near miss, unless another workload keeps its data there', async () => {
    const diagnosis = await explainMounting([bound('shop/data-pvc')]);
    expect(codesOf(diagnosis)).toEqual(['claim-missing']);
    expect(Object.values(writesOf(diagnosis))).toEqual(['data-pvc']);
    expect(diagnosis.fixes[0].proof).toBe('simulated');
    const taken = await explainMounting([
      bound('shop/data-pvc'),
      pod('shop/db', { on: 'n1', volumes: mounts('data-pvc') }),
    ]);
    expect(stepsOf(taken)).toEqual([]);
  });

  it('may be in another namespace', async () => {
    const { summary } = await explainMounting([object('v1', 'Namespace', 'default'), claim('default/data')]);
    expect(summary).toContain('default/data');
  });

  it('reads the same with or without a namesake, to someone who may not see that', async () => {
    const viewer = { canSee: (namespace) => namespace === 'shop', scrub: (text) => text };
    const seen = async (...objects) => (await explainMounting(objects, { options: { viewer } })).causes;
    expect(await seen(object('v1', 'Namespace', 'default'), claim('default/data'))).toEqual(await seen());
  });

  it('is not called missing when claims cannot be read', async () => {
    const options = { gaps: [{ kind: 'PersistentVolumeClaim', problem: 'forbidden' }] };
    expect(codesOf(await explainMounting([], { options }))).not.toContain('claim-missing');
  });

  it('warns of the data while it is being deleted, and offers no patch', async () => {
    const deleted = bound('shop/data', {
      persistentVolumeReclaimPolicy: 'Delete',
      claimed: { metadata: { deletionTimestamp: minutesAgo(5) } },
    });
    const diagnosis = await explainMounting([deleted, pod('shop/old', { on: 'n1', volumes: mounts('data') })]);
    expect([codesOf(diagnosis), stepsOf(diagnosis)]).toEqual([['claim-deleting'], []]);
    expect(diagnosis.summary).toMatch(/shop\/old.*data is deleted/);
  });

  it('may belong to something other than its ephemeral volume', async () => {
    const diagnosis = await explainMounting([bound('shop/api-r1-0-tmp')], {
      volumes: [{ name: 'tmp', ephemeral: {} }],
    });
    expect(codesOf(diagnosis)).toEqual(['claim-not-owned']);
  });
});

describe('a class that does not exist', () => {
  const misspelt = claim('shop/data', {
    storageClassName: 'standrd',
    labels: { team: 'shop' },
    annotations: { 'volume.kubernetes.io/storage-provisioner': 'x', backup: 'daily' },
  });

  it("is corrected by recreating the claim, which keeps what is its author's", async () => {
    const diagnosis = await explainMounting([standard, misspelt]);
    expect([codesOf(diagnosis), stepsOf(diagnosis)]).toEqual([['storage-class-missing'], RECREATE]);
    const [{ proof, steps }] = diagnosis.fixes;
    expect(proof).toBe('modelled');
    expect(steps[1].body.metadata).toEqual({
      namespace: 'shop',
      name: 'data',
      labels: { team: 'shop' },
      annotations: { backup: 'daily' },
    });
    expect(steps[1].body.spec).toEqual({ ...misspelt.spec, storageClassName: 'standard' });
  });

  it('is left to a person when no class stands out', async () => {
    const objects = [
      driver(),
      storageClass('fast'),
      storageClass('slow'),
      claim('shop/data', { storageClassName: 'gp3' }),
    ];
    expect(stepsOf(await explainMounting(objects))).toEqual([]);
    const enter = (value) => explainMounting(objects, { options: { entered: { id: 'class/data', value } } });
    expect(stepsOf(await enter('slow'))).toEqual(RECREATE);
    expect((await enter('other')).fixes[0].question.error).toBe('Enter `fast` or `slow`.');
  });

  it.each([
    ['its driver is not installed', [storageClass('standard', { isDefault: true })], {}],
    [
      'it cannot share',
      [
        object('storage.k8s.io/v1', 'CSIDriver', 'ebs.csi.aws.com', { spec: {} }),
        storageClass('gp2', { isDefault: true, provisioner: 'kubernetes.io/aws-ebs' }),
      ],
      { accessModes: ['ReadWriteMany'] },
    ],
  ])('is not swapped for the default when %s', async (_, classes, spec) => {
    expect(stepsOf(await explainMounting([classes, claim('shop/data', { storageClassName: 'nfs', ...spec })]))).toEqual(
      [],
    );
  });

  function ofStatefulSet(templateClass) {
    const { spec } = claim('shop/data', { storageClassName: templateClass });
    const set = statefulSet('shop/db', { spec: { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec }] } });
    return explain('shop/db-0', [
      node('n1'),
      standard,
      withPods(set, [null]),
      claim('shop/data-db-0', { storageClassName: 'gp3' }),
    ]);
  }

  it('is created for a StatefulSet, which would bring a deleted claim back', async () => {
    const diagnosis = await ofStatefulSet('gp3');
    expect(stepsOf(diagnosis)).toEqual(['create StorageClass/gp3']);
    expect(diagnosis.fixes[0].steps[0].body.metadata).toEqual({ name: 'gp3' });
    expect([diagnosis.fixes[0].platform, diagnosis.fixes[0].proof]).toEqual([['classes'], 'modelled']);
  });

  it('lingers in the claim of a StatefulSet whose template has been mended', async () => {
    expect(stepsOf(await ofStatefulSet('standard'))).toEqual([
      'delete PersistentVolumeClaim/data-db-0',
      'delete Pod/db-0',
    ]);
  });
});

describe('a claim without a class', () => {
  it('gets the only class by a patch', async () => {
    const diagnosis = await explainMounting([driver(), storageClass('fast'), claim('shop/data')]);
    expect(codesOf(diagnosis)).toEqual(['no-default-class']);
    expect(writesOf(diagnosis)).toEqual({ '/spec/storageClassName': 'fast' });
  });

  it('gets the class of a free volume that fits', async () => {
    const diagnosis = await explainMounting([volume('disk', { storageClassName: 'manual' }), claim('shop/data')]);
    expect(writesOf(diagnosis)).toEqual({ '/spec/storageClassName': 'manual' });
    expect(diagnosis.fixes[0].proof).toBe('simulated');
  });

  it('is recreated when its class is the empty string', async () => {
    const diagnosis = await explainMounting([standard, claim('shop/data', { storageClassName: '' })]);
    expect([codesOf(diagnosis), stepsOf(diagnosis)]).toEqual([['storage-class-empty'], RECREATE]);
  });
});

describe('static volumes', () => {
  const manual = { storageClassName: 'manual' };
  const released = (name, former, more) =>
    volume(name, { ...manual, phase: 'Released', claimRef: { namespace: 'shop', name: former, uid: 'gone' }, ...more });

  it.each([
    [{ size: '5Gi' }, {}, 'too small (5Gi, where 10Gi is needed)'],
    [{}, { accessModes: ['ReadWriteMany'] }, 'offers access mode ReadWriteOnce, not ReadWriteMany'],
    [{ volumeMode: 'Block' }, {}, 'volumeMode Block, not Filesystem'],
    [{}, { selector: { matchLabels: { tier: 'gold' } } }, 'lacks the labels tier=gold'],
    [{ storageClassName: 'other' }, { volumeName: 'disk' }, 'has class other where the claim has class manual'],
  ])('say which property fails: %j for %j', async (offered, wanted, words) => {
    const diagnosis = await explainMounting([
      volume('disk', { ...manual, ...offered }),
      claim('shop/data', { ...manual, ...wanted }),
    ]);
    expect(codesOf(diagnosis)).toEqual(['no-matching-volume']);
    expect(diagnosis.summary.replaceAll('`', '')).toContain(words);
  });

  it('say who took the one that fitted', async () => {
    const taken = bound('shop/tiny', { ...manual, claimed: { size: '1Gi' } });
    const diagnosis = await explainMounting([taken, claim('shop/data', manual)]);
    expect(wordsOf(diagnosis)).toContain('taken by claim shop/tiny, which asked for only 1Gi');
  });

  it('are about to be bound when one fits', async () => {
    const diagnosis = await explainMounting([volume('disk', manual), claim('shop/data', manual)]);
    expect([codesOf(diagnosis), diagnosis.advice]).toEqual([['volume-on-its-way'], 'wait']);
  });

  it("hand a Released one to its claim's successor, with a warning", async () => {
    const diagnosis = await explainMounting([
      released('other', 'logs'),
      released('disk', 'data'),
      claim('shop/data', manual),
    ]);
    expect([codesOf(diagnosis), stepsOf(diagnosis)]).toEqual([['volume-released'], ['patch PersistentVolume/disk']]);
    expect(diagnosis.fixes[0].proof).toBe('simulated');
    expect(diagnosis.fixes[0].sideEffects.join()).toContain('old data');
  });

  it.each([
    ['several could be meant', [released('a', 'x'), released('b', 'y')]],
    ['it is being reclaimed', [released('a', 'data', { persistentVolumeReclaimPolicy: 'Delete' })]],
  ])('leave a Released one alone when %s', async (_, volumes) => {
    const diagnosis = await explainMounting([volumes, claim('shop/data', manual)]);
    expect([codesOf(diagnosis), stepsOf(diagnosis)]).toEqual([['volume-released'], []]);
  });

  it('include a Released local one, for a claim that waits for its pod', async () => {
    const local = { storageClassName: 'local' };
    const diagnosis = await explainMounting([
      localClass,
      released('disk', 'data', { ...local, at: [HOSTNAME, 'n1'] }),
      claim('shop/data', local),
    ]);
    expect([codesOf(diagnosis), diagnosis.fixes[0].proof]).toEqual([['volume-released'], 'simulated']);
  });

  it('are never taken from another claim', async () => {
    const diagnosis = await explainMounting([bound('shop/other'), claim('shop/data', { volumeName: 'pv-other' })]);
    expect([codesOf(diagnosis), stepsOf(diagnosis)]).toEqual([['volume-reserved'], []]);
  });

  it('may have been deleted under their claim', async () => {
    const diagnosis = await explainMounting([bound('shop/data', { claimed: { phase: 'Lost' } })[0]]);
    expect([codesOf(diagnosis), stepsOf(diagnosis)]).toEqual([['volume-missing'], []]);
  });
});

it('replaces a nodeName that keeps a claim waiting for the scheduler', async () => {
  const objects = [driver(), storageClass('late', { late: true }), claim('shop/data', { storageClassName: 'late' })];
  const diagnosis = await explainMounting(objects, {
    nodeName: 'n1',
    pod: { on: 'n1', status: waiting('ContainerCreating') },
  });
  expect(codesOf(diagnosis)).toEqual(['node-name-skips-binding']);
  expect(writesOf(diagnosis)).toEqual({
    '/spec/template/spec/nodeName': undefined,
    '/spec/template/spec/nodeSelector': { [HOSTNAME]: 'n1' },
  });
});

it("falls back on the claim's events for someone who cannot read volumes or classes", async () => {
  const options = { gaps: ['PersistentVolume', 'StorageClass'].map((kind) => ({ kind, problem: 'forbidden' })) };
  const data = claim('shop/data', { storageClassName: 'gp3' });
  const after = (...said) => explainMounting([data, event(data, ...said)], { options });
  const failing = await after('ProvisioningFailed', 'storageclass.storage.k8s.io "gp3" not found');
  expect([codesOf(failing), stepsOf(failing)]).toEqual([['claim-unbound'], []]);
  expect(failing.summary).toContain('"gp3" not found');
  expect(codesOf(await after('WaitForFirstConsumer', 'waiting for first consumer'))).not.toContain('claim-unbound');
});

it('says that the class is absent where only the volumes cannot be read', async () => {
  const options = { gaps: [{ kind: 'PersistentVolume', problem: 'not-saved' }] };
  const data = claim('shop/data', { storageClassName: 'gp3' });
  const { summary, fixes } = await explainMounting([data, storageClass('gp2')], { options });
  expect(summary).toContain('Its StorageClass `gp3` does not exist');
  expect(fixes).toEqual([]);
});

it("tells the claim its node when the pod's own nodeName cannot be changed", async () => {
  const bare = pod('shop/task', { on: 'n1', volumes: mounts('data'), status: waiting('ContainerCreating') });
  const objects = [
    node('n1'),
    driver(),
    storageClass('late', { late: true }),
    claim('shop/data', { storageClassName: 'late' }),
    bare,
  ];
  expect(writesOf(await explain('shop/task', objects))).toEqual({
    '/metadata/annotations': { 'volume.kubernetes.io/selected-node': 'n1' },
  });
});
