import { describe, expect, test } from 'vitest';
import { explain } from '../../support/explain.js';
import { deployment, event, node, object, revision, waiting, withPods, ZONE } from '../../support/objects.js';
import { quota } from '../causes/creation/refused.js';
import { bound, claim, driver, mounts, storageClass } from '../causes/storage/volumes.js';

const STAGES = ['not-created', 'unscheduled', 'starting'];
const fromMap = (name) => ({ volumes: [{ name, configMap: { name } }] });
const configMap = (name) => object('v1', 'ConfigMap', `shop/${name}`, { data: {} });

/**
 * `stage` is where the fault stops a pod. `cure` matches the diff that mends it, and `says` a sentence about it.
 * `reports` is what the kubelet says of it; a fault that shows only so is unknown before the pod has a node.
 */
const FAULTS = {
  'limit range': {
    stage: 'not-created',
    template: { limits: { memory: '4Gi' } },
    objects: [
      object('v1', 'LimitRange', 'shop/sizes', { spec: { limits: [{ type: 'Container', max: { memory: '2Gi' } }] } }),
    ],
    cure: /\+.*memory: 2Gi/,
    says: /LimitRange/,
  },
  quota: {
    stage: 'not-created',
    objects: [quota({ pods: '0' }, { pods: '0' })],
    cure: /ResourceQuota/,
    says: /ResourceQuota/,
  },
  'service account': {
    stage: 'not-created',
    template: { serviceAccountName: 'ghost' },
    says: /ServiceAccount `shop\/ghost`/,
  },
  'priority class': {
    stage: 'not-created',
    template: { priorityClassName: 'urgnet' },
    objects: [object('scheduling.k8s.io/v1', 'PriorityClass', 'urgent', { value: 10 })],
    cure: /priorityClassName/,
    says: /PriorityClass/,
  },
  'runtime class': { stage: 'not-created', template: { runtimeClassName: 'sandboxed' }, says: /RuntimeClass/ },
  selector: {
    stage: 'unscheduled',
    template: { nodeSelector: { pool: 'genreal' } },
    cure: /nodeSelector/,
    says: /pool=genreal/,
  },
  taint: { stage: 'unscheduled', node: { taints: ['team=ml:NoSchedule'] }, cure: /tolerations/, says: /team=ml/ },
  cordon: { stage: 'unscheduled', node: { cordoned: true }, cure: /unschedulable/, says: /cordoned/ },
  'cpu unit': { stage: 'unscheduled', template: { requests: { cpu: '500' } }, cure: /\+.*cpu:/, says: /CPU/ },
  spread: {
    stage: 'unscheduled',
    template: {
      topologySpreadConstraints: [
        { maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable: 'DoNotSchedule', labelSelector: {} },
      ],
    },
    cure: /topologySpread/,
    says: /spread/,
  },
  'claim name': {
    stage: 'unscheduled',
    template: { volumes: mounts('uplaods') },
    objects: bound('shop/uploads'),
    cure: /claimName/,
    says: /uplaods/,
  },
  'storage class': {
    stage: 'unscheduled',
    template: { volumes: mounts('cache') },
    objects: [driver(), storageClass('standard'), claim('shop/cache', { storageClassName: 'standrad' })],
    cure: /storageClassName: standard/,
    says: /cache/,
  },
  scheduler: {
    stage: 'unscheduled',
    template: { schedulerName: 'defualt-scheduler' },
    unseen: true,
    cure: /schedulerName/,
    says: /defualt-scheduler/,
  },
  gate: { stage: 'unscheduled', template: { schedulingGates: [{ name: 'example.test/approval' }] }, says: /gate/ },
  'config map': {
    stage: 'starting',
    template: fromMap('settings'),
    objects: [configMap('settings-5hg4k7c2mt')],
    cure: /settings-5hg/,
    says: /shop\/settings`/,
  },
  'second config map': {
    stage: 'starting',
    template: fromMap('routes'),
    objects: [configMap('routes-b68dt9f4kk')],
    cure: /routes-b68/,
    says: /shop\/routes`/,
  },
  secret: {
    stage: 'starting',
    template: { volumes: [{ name: 'tls', secret: { secretName: 'tls' } }] },
    reports: 'MountVolume.SetUp failed for volume "tls" : secret "tls" not found',
    says: /Secret `shop\/tls`/,
  },
  'file server': {
    stage: 'starting',
    template: { volumes: [{ name: 'share', nfs: { server: 'files', path: '/' } }] },
    reports: 'MountVolume.SetUp failed for volume "share" : mount failed: Output: mount.nfs: Connection refused',
    says: /file server/,
  },
};

const stageOf = (faults) => STAGES.find((stage) => faults.some((fault) => fault.stage === stage));

function explainWith(faults) {
  const merged = (field) => Object.assign({}, ...faults.map((fault) => fault[field]));
  const volumes = faults.flatMap(({ template }) => template?.volumes ?? []);
  const parent = deployment('shop/api', { ...merged('template'), volumes });
  const stage = stageOf(faults);
  const unscheduled = faults.some(({ unseen }) => unseen) ? { status: { conditions: [] } } : null;
  const workload =
    stage === 'not-created'
      ? [parent, ...revision(parent, 1, [], { replicas: 1 })]
      : withPods(parent, [stage === 'starting' ? { on: 'n1', status: waiting('ContainerCreating') } : unscheduled]);
  const reports = faults.flatMap(({ reports }) => (reports ? event(workload.at(-1), 'FailedMount', reports) : []));
  const cluster = [
    node('n1', { labels: { pool: 'general' }, ...merged('node') }),
    faults.map(({ objects }) => objects ?? []),
  ];
  return explain('shop/deployment/api', [cluster, workload, reports]);
}

const entries = Object.entries(FAULTS);

describe('alone', () => {
  test.each(entries.filter(([, { cure }]) => cure))('%s gets a proven fix', async (_, fault) => {
    const [first] = (await explainWith([fault])).fixes;
    expect(first.diff).toMatch(fault.cure);
    expect(first.proof).not.toBe('unproven');
  });
});

describe('with two faults, a fix that cures one is unproven and says what remains', () => {
  const pairs = entries
    .flatMap(([a, first], index) => entries.slice(index + 1).map(([b, second]) => [a, b, [first, second]]))
    .filter(([, , faults]) => stageOf(faults) === 'starting' || !faults.some(({ reports }) => reports));

  test.each(pairs)('%s and %s', async (_, __, faults) => {
    const { causes, fixes } = await explainWith(faults);
    expect(causes).not.toEqual([]);
    for (const { diff, proof, outcome } of fixes.filter(({ diff }) => diff)) {
      const left = faults.filter(({ cure }) => !cure?.test(diff));
      if (left.length === 0) continue;
      expect(proof, outcome).toBe('unproven');
      expect(
        left.some(({ says }) => says.test(outcome)),
        outcome,
      ).toBe(true);
    }
  });

  test('where each has a cure, one fix makes both changes', async () => {
    const faults = [FAULTS['limit range'], FAULTS['config map']];
    const [first] = (await explainWith(faults)).fixes;
    for (const { cure } of faults) expect(first.diff).toMatch(cure);
    expect(first.proof).toBe('modelled');
  });

  test('a replica that is stuck in another way counts too', async () => {
    const denied = waiting('ErrImagePull', 'pull access denied');
    const parent = deployment('shop/api', { replicas: 2, requests: { cpu: '3' } });
    const nodes = [node('n1'), node('n2', { cordoned: true })];
    const { fixes } = await explain('shop/api-r1-1', [nodes, withPods(parent, [{ on: 'n1', status: denied }, null])]);
    const uncordon = fixes.find(({ title }) => title.startsWith('Uncordon'));
    expect(uncordon).toMatchObject({ proof: 'unproven', outcome: expect.stringContaining('denies access') });
  });
});
