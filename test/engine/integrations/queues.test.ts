import { describe, expect, it } from 'vitest';
import { codesOf, explain, wordsOf } from '../../support/explain.js';
import { deployment, event, job, node, object, pod, withPods } from '../../support/objects.js';
import { conditions, crashing, JUST_CREATED, touchedBy, UNSEEN } from '../causes/add-ons.js';

const gated = (name, options) =>
  pod('lab/run', {
    schedulingGates: [{ name }],
    status: { conditions: [{ type: 'PodScheduled', status: 'False', reason: 'SchedulingGated' }] },
    ...options,
  });
const ask = (...objects) => explain('lab/run', [node('n1'), objects]);

describe('scheduling-gated', () => {
  const GATE = 'warden.example.com/approval';

  it('waits for a new gate, but not for ever, and never removes it', async () => {
    expect((await ask(gated(GATE, JUST_CREATED))).advice).toBe('wait');
    const diagnosis = await ask(gated(GATE));
    expect(codesOf(diagnosis)).toEqual(['scheduling-gated']);
    expect(diagnosis.advice).toBe('act');
    expect(touchedBy(diagnosis)).toEqual([]);
  });

  it("follows the gate to its controller's crash", async () => {
    const diagnosis = await ask(gated(GATE), withPods(deployment('ops/warden-controller'), [crashing('n1')]));
    expect(diagnosis.summary).toMatch(/`ops\/warden-controller`, is crash-looping/);
  });
});

describe('Kueue', () => {
  const LABEL = 'kueue.x-k8s.io/queue-name';
  const kueue = (kind, id, rest) => object('kueue.x-k8s.io/v1beta2', kind, id, rest);
  const queued = (queue) => gated('kueue.x-k8s.io/admission', { labels: { [LABEL]: queue } });
  const localQueue = kueue('LocalQueue', 'lab/team-a', { spec: { clusterQueue: 'shared' } });
  const clusterQueue = (rest) => kueue('ClusterQueue', 'shared', { spec: { namespaceSelector: {} }, ...rest });
  const workload = (kind, states, rest) =>
    kueue('Workload', 'lab/run-4c1e9', {
      metadata: { ownerReferences: [{ apiVersion: 'v1', kind, name: 'run', uid: 'u' }] },
      spec: { queueName: 'team-a' },
      status: { conditions: conditions(states), ...rest },
    });
  const unreserved = (message, kind = 'Pod') => workload(kind, { QuotaReserved: { status: 'False', message } });
  const SHORT = 'insufficient unused quota for cpu in flavor standard, 2 more needed';
  const suspended = (labels) => job('lab/run', { labels, spec: { suspend: true } });

  it.each([
    ['no queue', [queued(undefined)], /names no queue.*has no LocalQueue/],
    ['a missing LocalQueue', [queued('team_a'), localQueue], /team_a, which does not exist; the namespace has team-a/],
    ...[
      [
        'untolerated taint {spot true NoSchedule <nil>} in flavor cheap',
        /taint spot=true:NoSchedule of ResourceFlavor cheap/,
      ],
      ["flavor cheap doesn't match node affinity", /contradicts the node labels of ResourceFlavor cheap/],
      ['resource memory unavailable in ClusterQueue', /memory, for which ClusterQueue shared has no quota at all/],
      ["resources didn't satisfy LimitRange constraints: cpu must not be above the max", /LimitRange.*above the max/],
      ['a verdict of some later release', /cannot admit it: “a verdict of some later release”/],
    ].map(([verdict, words]) => [
      `the verdict "${verdict}"`,
      [queued('team-a'), localQueue, clusterQueue(), unreserved(verdict)],
      words,
    ]),
    [
      'a queue without a namespace selector',
      [queued('team-a'), localQueue, clusterQueue({ spec: {} })],
      /takes no namespace at all/,
    ],
    [
      'an incomplete group',
      [
        gated('kueue.x-k8s.io/admission', {
          labels: { [LABEL]: 'team-a', 'kueue.x-k8s.io/pod-group-name': 'ring' },
          annotations: { 'kueue.x-k8s.io/pod-group-total-count': '4' },
        }),
        localQueue,
        clusterQueue(),
      ],
      /group ring is incomplete, with 1 of 4 pods/,
    ],
    [
      'a strict queue whose head can never go',
      [
        queued('team-a'),
        localQueue,
        clusterQueue({ spec: { namespaceSelector: {}, queueingStrategy: 'StrictFIFO' } }),
        workload('Pod', {}),
        kueue('Workload', 'lab/giant', {
          spec: { queueName: 'team-a', priority: 5 },
          status: {
            conditions: conditions({
              QuotaReserved: { status: 'False', message: 'resource example.test/fpga unavailable in ClusterQueue' },
            }),
          },
        }),
      ],
      /Workload lab\/giant is ahead of it/,
    ],
    ['a missing ClusterQueue', [queued('team-a'), localQueue], /ClusterQueue shared does not exist/],
    ['a stopped queue', [queued('team-a'), localQueue, clusterQueue({ spec: { stopPolicy: 'Hold' } })], /is stopped/],
    [
      'an inactive queue',
      [
        queued('team-a'),
        localQueue,
        clusterQueue({ status: { conditions: conditions({ Active: { status: 'False', message: 'no flavor gpu' } }) } }),
      ],
      /inactive.*no flavor gpu/,
    ],
    [
      'a queue for other namespaces',
      [
        queued('team-a'),
        localQueue,
        object('v1', 'Namespace', 'lab'),
        clusterQueue({ spec: { namespaceSelector: { matchLabels: { team: 'b' } } } }),
      ],
      /only namespaces with team=b/,
    ],
    [
      'a request above the quota',
      [
        queued('team-a'),
        localQueue,
        clusterQueue(),
        unreserved('insufficient quota for cpu, request > maximum capacity (8 > 4)'),
      ],
      /cpu is more than the whole quota/,
    ],
    [
      'its controller down',
      [
        queued('team-a'),
        localQueue,
        clusterQueue(),
        withPods(deployment('kueue-system/kueue-controller-manager'), [crashing('n1')]),
      ],
      /is crash-looping/,
    ],
  ])('cannot admit a pod with %s', async (_, objects, words) => {
    const diagnosis = await ask(objects);
    expect(codesOf(diagnosis)).toEqual(['kueue-cannot-admit']);
    expect(wordsOf(diagnosis)).toMatch(words);
    expect(JSON.stringify(diagnosis.fixes)).not.toContain('schedulingGates');
  });

  it('says that waiting for quota is by design', async () => {
    const diagnosis = await ask(queued('team-a'), localQueue, clusterQueue(), unreserved(SHORT));
    expect(diagnosis.causes).toMatchObject([{ code: 'kueue-queued', waiting: 'queued' }]);
    expect(diagnosis.summary).toContain(SHORT);
  });

  it('names the admission check that is outstanding', async () => {
    const checking = workload(
      'Pod',
      { QuotaReserved: 'True' },
      { admissionChecks: [{ name: 'capacity', state: 'Pending' }] },
    );
    expect((await ask(queued('team-a'), localQueue, clusterQueue(), checking)).summary).toContain(
      'admission check `capacity`',
    );
  });

  it('explains a suspended Job, and does not resume it', async () => {
    const diagnosis = await explain('lab/job/run', [
      node('n1'),
      suspended({ [LABEL]: 'team-a' }),
      localQueue,
      clusterQueue(),
      unreserved(SHORT, 'Job'),
    ]);
    expect(codesOf(diagnosis)).toEqual(['kueue-queued']);
    expect(diagnosis.fixes).toEqual([]);
  });

  it("corrects a Job's queue name", async () => {
    const diagnosis = await explain('lab/job/run', [
      node('n1'),
      suspended({ [LABEL]: 'teama' }),
      localQueue,
      clusterQueue(),
    ]);
    expect(diagnosis.fixes[0].diff).toContain(`${LABEL}: team-a`);
    expect(touchedBy(diagnosis)).toEqual(['Job/run']);
  });

  it('leaves alone a Job that a person suspended', async () => {
    expect(codesOf(await explain('lab/job/run', [node('n1'), suspended(), localQueue]))).toEqual([
      'workload-suspended',
    ]);
  });
});

describe('volcano-holds', () => {
  const volcano = (kind, id, rest) => object('scheduling.volcano.sh/v1beta1', kind, id, rest);
  const scheduler = withPods(
    deployment('volcano-system/volcano-scheduler', { image: 'volcanosh/vc-scheduler:v1.9.0' }),
    ['n1'],
  );
  const member = pod('lab/run', {
    ...UNSEEN,
    schedulerName: 'volcano',
    requests: { cpu: '2' },
    annotations: { 'scheduling.k8s.io/group-name': 'gang' },
  });
  const group = (spec) =>
    volcano('PodGroup', 'lab/gang', { spec: { queue: 'research', ...spec }, status: { phase: 'Pending' } });
  const queue = (rest) => volcano('Queue', 'research', rest);

  it.each([
    ['a missing group', [], /PodGroup lab\/gang, which does not exist/, 'act'],
    ['a missing queue', [group()], /Queue research does not exist/, 'act'],
    ['a closed queue', [group(), queue({ status: { state: 'Closed' } })], /is Closed/, 'act'],
    ['too small a queue', [group(), queue({ spec: { capability: { cpu: 1 } } })], /can never admit/, 'act'],
    [
      'a busy queue',
      [group(), queue({ spec: { capability: { cpu: 4 } }, status: { allocated: { cpu: '3' } } })],
      /of which 3 is allocated/,
      'wait',
    ],
    ['an incomplete gang', [group({ minMember: 3 }), queue()], /minMember of 3, and only 1 pod exists/, 'act'],
  ])('explains %s', async (_, objects, words, advice) => {
    const diagnosis = await ask(scheduler, member, objects);
    expect(codesOf(diagnosis)).toEqual(['volcano-holds']);
    expect(wordsOf(diagnosis)).toMatch(words);
    expect(diagnosis.advice).toBe(advice);
  });
});

describe('yunikorn-holds', () => {
  const run = pod('lab/run', { schedulerName: 'yunikorn' });
  const short = event(run, 'Informational', "Request 'run' does not fit in queue 'root.lab'", { minutes: 5 });

  it('reports a full queue until the request has become schedulable', async () => {
    expect((await ask(run, short)).causes[0]).toMatchObject({ code: 'yunikorn-holds', waiting: 'queued' });
    const resumed = event(run, 'Informational', "Request 'run' has become schedulable in queue 'root.lab'");
    expect(codesOf(await ask(run, short, resumed))).not.toContain('yunikorn-holds');
  });
});
