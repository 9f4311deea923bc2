import { describe, expect, it } from 'vitest';
import { codesOf, explain, wordsOf } from '../../support/explain.js';
import { deployment, event, node, object, pod, statefulSet, waiting, withPods } from '../../support/objects.js';
import { crashing, targetsOf } from '../causes/add-ons.js';
import { refusing, scheduler } from '../causes/schedulers/fixtures.js';

const LOCAL_ONLY = 'stork.libopenstorage.org/preferLocalNodeOnly';
const REJECTED = 'failed filter with extender at URL http://stork-service.px:8099/filter, code 400';
const erred = (message) => ({
  status: { conditions: [{ type: 'PodScheduled', status: 'False', reason: 'SchedulerError', message }] },
});
const storageNode = (name, phase) =>
  object('core.libopenstorage.org/v1', 'StorageNode', `px/${name}`, { status: { phase } });
const SHAPE = { schedulerName: 'stork', volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] };

function platform({ release = '24.3.0', backend = 'pure_block', storkPods = ['n1'], ignorable } = {}) {
  const extenders = [{ urlPrefix: 'http://stork-service.px:8099', filterVerb: 'filter', ignorable }];
  const size = { storage: '1Gi' };
  return [
    node('n1'),
    node('n2'),
    object('v1', 'Namespace', 'px'),
    scheduler('px/stork-scheduler', 'stork', ['n1'], { config: { extenders } }),
    withPods(deployment('px/stork', { image: `example.test/stork:${release}`, replicas: storkPods.length }), storkPods),
    object('v1', 'Service', 'px/stork-service', { spec: { selector: { app: 'stork' } } }),
    object('storage.k8s.io/v1', 'StorageClass', 'array', { provisioner: 'pxd.portworx.com', parameters: { backend } }),
    object('v1', 'PersistentVolume', 'pv', {
      spec: { capacity: size, csi: { driver: 'pxd.portworx.com', volumeHandle: '1' } },
    }),
    object('v1', 'PersistentVolumeClaim', 'db/data', {
      annotations: { 'pv.kubernetes.io/bind-completed': 'yes' },
      spec: { storageClassName: 'array', volumeName: 'pv', resources: { requests: size } },
      status: { phase: 'Bound' },
    }),
  ];
}

const ledger = (entry) => withPods(statefulSet('db/ledger', SHAPE), [entry]);
const ask = (...objects) => explain('db/ledger-0', objects, refusing());
const fromStork = (objects, reason, message, more) =>
  event(objects.at(-1), reason, message, { source: 'stork', ...more });

describe('stork-storage-offline', () => {
  it('names the candidates whose storage is offline or absent', async () => {
    const diagnosis = await ask(platform(), ledger(erred(REJECTED)), storageNode('n1', 'Maintenance'));
    expect(codesOf(diagnosis)[0]).toBe('stork-storage-offline');
    expect(wordsOf(diagnosis)).toMatch(/px\/n1 is Maintenance[\s\S]*n2 has no StorageNode/);
  });

  it('stays silent while one candidate is online', async () => {
    const diagnosis = await ask(
      platform(),
      ledger(erred(REJECTED)),
      storageNode('n1', 'Offline'),
      storageNode('n2', 'Online'),
    );
    expect(codesOf(diagnosis)).toEqual(['extender-blocks']);
  });
});

describe('extender-blocks', () => {
  const refused = erred(
    'Post "http://stork-service.px:8099/filter": dial tcp 10.0.0.9:8099: connect: connection refused',
  );

  it.each([
    [[], 'is scaled to zero'],
    [[crashing('n1')], 'is crash-looping'],
  ])("follows the extender's Service to its workload", async (storkPods, state) => {
    const diagnosis = await ask(platform({ storkPods }), ledger(refused));
    expect(codesOf(diagnosis)).toEqual(['extender-blocks']);
    expect(diagnosis.summary).toContain(`Deployment \`px/stork\` ${state}`);
  });

  it('tells an unreachable extender from one that rejects', async () => {
    expect((await ask(platform(), ledger(refused))).summary).toContain('cannot be reached');
    const objects = ledger(erred(REJECTED));
    const reason = fromStork(objects, 'FailedScheduling', 'No online node found with volume replica');
    expect((await ask(platform({ backend: '' }), objects, reason)).summary).toContain('replica of the pod');
  });

  it.each([
    ['2 node has no free vGPU', ['extender-blocks']],
    ['1 Insufficient cpu, 1 node(s) were unschedulable', ['fits-a-node']],
  ])("tells an extender's reason in the tally from a stale one: %s", async (tally, codes) => {
    expect(codesOf(await ask(platform(), ledger(erred(`0/2 nodes are available: ${tally}. preemption: no.`))))).toEqual(
      codes,
    );
  });

  it('does not blame an extender that the scheduler may ignore', async () => {
    expect(codesOf(await ask(platform({ storkPods: [], ignorable: true }), ledger(null)))).not.toContain(
      'extender-blocks',
    );
  });
});

describe('stork-local-only', () => {
  const annotated = () => {
    const parent = statefulSet('db/ledger', SHAPE);
    parent.spec.template.metadata.annotations = { [LOCAL_ONLY]: 'true' };
    return withPods(parent, [erred(REJECTED)]);
  };

  it('says that a direct-access volume can never meet it, and removes the annotation', async () => {
    const diagnosis = await ask(platform(), annotated());
    expect(codesOf(diagnosis)[0]).toBe('stork-local-only');
    expect(diagnosis.fixes[0].proof).toBe('modelled');
    expect(targetsOf(diagnosis.fixes[0])[0]).toBe('StatefulSet/ledger');
  });

  it('stays silent for a replicated volume that Stork has not refused', async () => {
    expect(codesOf(await ask(platform({ backend: '' }), annotated()))).not.toContain('stork-local-only');
  });
});

describe('stork-evicts-direct-access', () => {
  const eviction = event(
    pod('db/ledger-0', { metadata: { uid: 'earlier' } }),
    'StorageDriverOffline',
    'Deleting Pod from Node n2 due to volume driver status: Offline ()',
    { source: 'stork', minutes: 15 },
  );

  it('recognises the eviction, and names the upgrade', async () => {
    const diagnosis = await ask(platform(), ledger({ on: 'n1', status: waiting('ContainerCreating') }), eviction);
    expect(wordsOf(diagnosis, 'stork-evicts-direct-access')).toMatch(/Stork 24\.3\.0 evicted .* n2.*24\.4\.0/);
    expect(diagnosis.summary).toContain('24.4.0');
  });

  it('does not accuse a release that has the cure', async () => {
    expect(codesOf(await ask(platform({ release: '24.10.1' }), ledger('n1'), eviction))).toEqual([]);
  });

  it('calls harmless warnings harmless, and no cause', async () => {
    const objects = ledger('n1');
    const diagnosis = await ask(
      platform(),
      objects,
      fromStork(
        objects,
        'NonOptimumScheduling',
        'Unable to schedule pod using volumes [pv] in a hyperconverged fashion.',
      ),
      fromStork(
        objects,
        'FailedScheduling',
        '0/2 nodes are available: pod has unbound immediate PersistentVolumeClaims.',
      ),
    );
    expect(diagnosis.causes).toEqual([]);
    expect(diagnosis.notes.join('\n')).toMatch(
      /hyperconverged.* harmless.*direct-access.*24\.4\.0.*\n.*before the claim was bound/,
    );
  });
});
