import { describe, expect, test } from 'vitest';
import { incidentsOf, threadsOf } from '../../../src/bot/alerts/records.js';
import {
  deployment,
  job,
  minutesAgo,
  node,
  object,
  pod,
  podSpec,
  revision,
  statefulSet,
  waiting,
  withPods,
} from '../../support/objects.js';
import { HOUR, MINUTE, SECOND, service, timeline } from './timeline.js';

const NOWHERE = { nodeSelector: { pool: 'none' } };
const matching = (...patterns) => patterns.map((pattern) => expect.stringMatching(pattern));
const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
});

async function opened(...objects) {
  const world = timeline();
  world.set(objects);
  await world.pass(6 * MINUTE);
  expect(world.top()).toHaveLength(1);
  return world;
}

describe('one thread per workload', () => {
  test('opens after pendingFor, and always shows the present', async () => {
    const world = timeline();
    world.set(service('shop/api', ['n1', null, null]));
    await world.pass(5 * MINUTE - 5 * SECOND);
    expect(world.top()).toEqual([]);
    await world.pass(7 * SECOND);
    expect(world.top()[0].text).toMatch(
      /^shop\/api: 2 pods Pending for 5 minutes \(cluster prod\)\..*pool.*1 of 3 replicas/,
    );

    world.set(service('shop/api', ['n1', 'n1', null]));
    await world.pass(10 * MINUTE + 10 * SECOND);
    expect(world.text()).toMatch(/1 pod Pending for 15 minutes[\s\S]*2 of 3 replicas/);
    expect([world.top().length, world.replies(), world.errors]).toEqual([1, [], []]);
  });

  test('with pendingFor: 1s, opens and resolves within seconds', async () => {
    const world = timeline({ pendingFor: '1s' });
    world.set(service('shop/api', [null]));
    await world.pass(2 * SECOND);
    expect(world.top()).toHaveLength(1);
    world.set(service('shop/api', ['n1']));
    await world.pass(2 * SECOND);
    expect(world.top()[0].text).toMatch(/^Resolved: shop\/api recovered after 3 seconds/);
  });

  test('keeps one clock through pod churn, rollouts and restarts', async () => {
    const world = timeline();
    const api = deployment('shop/api', NOWHERE);
    for (let minute = 1; minute <= 9; minute++) {
      world.set(api, revision(api, minute, [null]));
      world.restart();
      await world.pass(MINUTE);
    }
    expect(world.top().map(({ after }) => Math.round(after / MINUTE))).toEqual([5]);
    expect(world.replies()).toEqual([]);
  });

  test('is not opened by a long rollout in which no pod waits for long', async () => {
    const world = timeline();
    for (let done = 1; done <= 50; done++) {
      world.set(service('shop/api', [...Array(done).fill('n1'), null]));
      await world.pass(30 * SECOND);
    }
    expect(world.top()).toEqual([]);
  });

  test('lasts through a CronJob’s runs, until one starts', async () => {
    const template = { spec: podSpec(NOWHERE) };
    const cron = object('batch/v1', 'CronJob', 'shop/report', { spec: { jobTemplate: { spec: { template } } } });
    const run = (number, pods) => withPods(job(`shop/report-${number}`, { ...NOWHERE, metadata: ownedBy(cron) }), pods);
    const world = await opened(cron, run(1, [null]));
    world.set(cron);
    await world.pass(3 * HOUR);
    expect(world.text()).toContain('no run is waiting now, but the last one never started');
    world.set(cron, run(2, [null]));
    await world.pass(MINUTE);
    expect(world.text()).toContain('1 pod Pending for 3 hours');
    world.set(cron, run(2, ['n1']));
    await world.pass(5 * SECOND);
    expect([world.top().length, world.replies()]).toEqual([1, matching(/^Resolved: shop\/report recovered/)]);
  });

  test('takes generated Jobs together by the configured label', async () => {
    const world = timeline({ groupJobsBy: ['example.test/pipeline'] });
    const labels = { 'example.test/pipeline': 'nightly' };
    world.set(['a', 'b', 'c'].map((name) => withPods(job(`ci/run-${name}`, { ...NOWHERE, labels }), [null])));
    await world.pass(6 * MINUTE);
    expect(world.top().map(({ text }) => text)).toEqual(
      matching(/^ci\/example.test\/pipeline=nightly: 3 pods Pending/),
    );
  });

  test('is named after a custom resource that owns the pods', async () => {
    const owner = object('example.test/v1', 'Workflow', 'ci/build');
    const world = await opened(['a', 'b'].map((name) => pod(`ci/step-${name}`, { ...NOWHERE, owner })));
    expect(world.top()[0].text).toMatch(/^ci\/build: 2 pods Pending/);
  });

  test('opens for pods that cannot be created', async () => {
    const api = deployment('shop/api', { replicas: 2, serviceAccountName: 'absent' });
    const message =
      'pods "api-" is forbidden: error looking up service account shop/absent: serviceaccount "absent" not found';
    const conditions = [{ type: 'ReplicaFailure', status: 'True', reason: 'FailedCreate', message }];
    const world = await opened(api, revision(api, 1, [], { replicas: 2, status: { conditions } }));
    expect(world.top()[0].text).toMatch(/^shop\/api: 2 pods not created for/);
  });
});

describe('a workload that lacks pods for other reasons', () => {
  test('alerts while the kubelet rejects one pod after another', async () => {
    const world = timeline();
    const message =
      "Pod was rejected: Node didn't have enough resource: cpu, requested: 500, used: 3900, capacity: 4000";
    const rejected = { on: 'n1', status: { phase: 'Failed', reason: 'OutOfcpu', message, conditions: [] } };
    const bound = { on: 'n1', status: { phase: 'Pending', conditions: [] } };
    const api = deployment('shop/api', { nodeName: 'n1' });
    for (let count = 1; count <= 40; count++) {
      world.set(
        api,
        revision(api, 1, [...Array(count).fill(rejected), bound], { replicas: 1, status: { replicas: 1 } }),
      );
      await world.pass(10 * SECOND);
    }
    expect(world.top().map(({ text, after }) => [Math.round(after / MINUTE), text])).toEqual([
      [5, expect.stringMatching(/reject/)],
    ]);
  });

  test('alerts when its only pod stays Terminating on a dead node', async () => {
    const metadata = { deletionTimestamp: minutesAgo(10), deletionGracePeriodSeconds: 30 };
    const world = await opened(
      node('dead', { conditions: { Ready: 'Unknown' } }),
      withPods(statefulSet('data/db'), [{ on: 'dead', metadata }]),
    );
    expect(world.text()).toMatch(/^:red_circle: .*data\/db[\s\S]*`dead`/);
  });

  test('does not alert in a namespace that is being deleted', async () => {
    const world = timeline();
    const going = { metadata: { deletionTimestamp: minutesAgo(1) }, status: { phase: 'Terminating' } };
    world.set(object('v1', 'Namespace', 'shop', going), service('shop/api', [null]));
    await world.pass(10 * MINUTE);
    expect(world.messages).toEqual([]);
  });
});

describe('a reply', () => {
  test('comes for a new cause only if it lasts', async () => {
    const stuck = service('shop/api', [null]);
    const tainted = node('n2', { labels: { pool: 'none' }, taints: ['repair=yes:NoSchedule'] });
    const world = await opened(stuck);
    world.set(stuck, tainted);
    await world.pass(MINUTE);
    expect(world.text()).toContain('repair');
    world.set(stuck);
    await world.pass(5 * MINUTE);
    expect(world.replies()).toEqual([]);
    world.set(stuck, tainted);
    await world.pass(10 * MINUTE);
    expect(world.replies()).toEqual(matching(/^The cause has changed.*repair/));
  });

  test.each([
    ['4h', 2],
    ['never', 0],
  ])('reminds by remindEvery: %s', async (remindEvery, count) => {
    const world = timeline({ remindEvery });
    world.set(service('shop/api', [null]));
    await world.pass(9 * HOUR);
    expect(world.replies()).toEqual(Array(count).fill(expect.stringMatching(/^Still stuck/)));
  });
});

describe('the end', () => {
  const unready = { on: 'n1', status: waiting('CrashLoopBackOff', '', { phase: 'Running' }) };
  const [, ...remains] = service('shop/api', ['n1', null]);

  test.each([
    ['recovered after 6 minutes', service('shop/api', ['n1', 'n1'])],
    ['was scaled down', service('shop/api', ['n1'])],
    ['was scaled down', service('shop/api', [])],
    ['was deleted', []],
    ['was deleted', remains],
    ['was deleted', remains.slice(1)],
    ['not all its pods are ready', service('shop/api', ['n1', unready])],
    ['is now ignored', service('shop/api', ['n1', null], { annotations: { 'why-pending/ignore': 'true' } })],
  ])('is told as it was: %s', async (words, after) => {
    const world = await opened(service('shop/api', ['n1', null]));
    world.set(after);
    await world.pass(10 * MINUTE);
    expect([world.top().map(({ text }) => text), world.replies()]).toEqual([matching(words), matching(words)]);
    expect(world.text().includes('recovered')).toBe(words.includes('recovered'));
  });

  test('of a Job that ran out of time is no recovery', async () => {
    const world = await opened(withPods(job('shop/import', NOWHERE), [null]));
    world.set({ ...job('shop/import', NOWHERE), status: { conditions: [{ type: 'Failed', status: 'True' }] } });
    await world.pass(5 * SECOND);
    expect(world.replies()).toEqual(matching(/the stuck pods never ran/));
  });

  test('is undone in the same thread by a flap, but not an hour later', async () => {
    const world = await opened(service('shop/api', [null]));
    const flap = async (number, calmMs) => {
      const api = deployment('shop/api', NOWHERE);
      world.set(api, revision(api, number - 1, ['n1']));
      await world.pass(calmMs);
      world.set(api, revision(api, number, [null]));
      await world.pass(6 * MINUTE);
    };
    await flap(2, 2 * MINUTE);
    expect(world.replies()).toEqual(matching(/^Resolved/, /^Stuck again.*for 5 minutes/));
    expect(world.top().map(({ text }) => text)).toEqual(matching(/1 pod Pending/));
    await flap(3, 2 * HOUR);
    expect(world.top().map(({ text }) => text)).toEqual(matching(/^Resolved/, /1 pod Pending/));
  });

  test('leaves no record behind', async () => {
    const world = await opened(service('shop/api', [null]));
    world.set();
    await world.pass(2 * HOUR);
    expect(await incidentsOf(world.services, 'prod').list()).toEqual([]);
    expect(await threadsOf(world.services, 'prod').list()).toEqual([]);
  });
});

describe('a doubtful cache', () => {
  test('resolves nothing while it is stale, and says so', async () => {
    const world = await opened(service('shop/api', [null]));
    world.setStale(true);
    world.set();
    await world.pass(10 * MINUTE);
    expect(world.text()).toMatch(/1 pod Pending[\s\S]*may be out of date/);
    world.setStale(false);
    await world.pass(10 * SECOND);
    expect(world.top()[0].text).toMatch(/^Resolved/);
  });

  test.each([
    ['is behind', service('shop/api', ['n1']), {}],
    ['has not seen the workload yet', [], {}],
    ['may not list pods', [], { gaps: [{ kind: 'Pod', problem: 'forbidden' }] }],
  ])('resolves nothing while it %s', async (_, objects, options) => {
    const world = await opened(service('shop/api', [null]));
    world.setCache(objects, options);
    await world.pass(MINUTE);
    expect([world.top()[0].text, ...world.replies()]).toEqual(matching(/1 pod Pending/));
  });

  test('opens nothing that a live read contradicts', async () => {
    const world = timeline();
    world.set(service('shop/api', ['n1']));
    world.setCache(service('shop/api', [null]));
    await world.pass(30 * MINUTE);
    expect(world.top()).toEqual([]);
  });
});
