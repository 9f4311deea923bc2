import { describe, expect, test } from 'vitest';
import { explain } from '../support/explain.js';
import { CONTROL_PLANE, daemonSet, deployment, event, HOSTNAME, node, pod, withPods } from '../support/objects.js';

const api = (options?) => pod('shop/api', { requests: { cpu: '1500m' }, ...options });
const busy = (on, cpu, more?) => pod(`batch/on-${on}`, { on, requests: { cpu }, ...more });
const ask = (objects, options?) => explain('shop/api', objects, { fixes: false, ...options });

describe('node groups', () => {
  const big = (name) => node(name, { cpu: '3920m', labels: { pool: 'big' } });
  const pools = [
    ...[big('big-1'), big('big-2'), busy('big-1', '3500m')],
    withPods(deployment('batch/etl', { requests: { cpu: '1360m' } }), ['big-2', 'big-2']),
    ...[node('small-1', { cpu: 1, labels: { pool: 'small' } }), node('web-1', { labels: { pool: 'web' } })],
    api({ nodeSelector: { pool: 'big' } }),
  ];

  test('lead with the nearest miss among the intended nodes, and give the other pools one line', async () => {
    expect((await ask(pools)).nodeGroups).toEqual([
      {
        count: 2,
        names: ['big-2', 'big-1'],
        intended: true,
        plugins: ['NodeResourcesFit'],
        summary:
          'short of CPU; at best, `big-2` is 300m CPU short: 1500m needed, 1200m unrequested of 3920m; its CPU went to Deployment `batch/etl` (2720m CPU in 2 pods)',
      },
      {
        count: 2,
        names: ['web-1', 'small-1'],
        intended: false,
        plugins: ['NodeAffinity', 'NodeResourcesFit'],
        summary: 'not matching `pool=big`; also short of CPU (1); pools `small` and `web`',
      },
    ]);
  });

  test('withhold who holds the room from a viewer of another namespace', async () => {
    const viewer = { canSee: (namespace) => namespace === 'shop', scrub: (message) => message };
    const shown = JSON.stringify(await ask(pools, { viewer }));
    expect(shown).toContain('1200m unrequested');
    expect(shown).not.toMatch(/etl|batch/);
  });

  test('say once that replicas keep each other away', async () => {
    const term = { topologyKey: HOSTNAME, labelSelector: { matchLabels: { app: 'api' } } };
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
    const replica = { labels: { app: 'api' }, affinity };
    const { nodeGroups } = await ask([node('a'), pod('shop/twin', { on: 'a', ...replica }), api(replica)]);
    expect(nodeGroups[0].summary).toBe("ruled out by the pod's anti-affinity and by another pod's");
  });

  test('judge a DaemonSet’s pod on its own node', async () => {
    const agent = withPods(daemonSet('shop/agent', { requests: { cpu: '1' } }), [{ for: 'a' }]);
    const { nodeGroups } = await explain('shop/agent-0', [node('a'), node('b'), busy('a', '4'), agent]);
    expect(nodeGroups.map(({ names, intended }) => [names, intended])).toEqual([
      [['a'], true],
      [['b'], false],
    ]);
  });

  test('stay few and short for 5,000 nodes with many different blockers, and account for every node', async () => {
    const nodes = Array.from({ length: 5000 }, (_, index) =>
      node(`n${index}`, {
        cpu: 1,
        cordoned: index % 3 === 0,
        labels: { pool: `p${index % 97}` },
        taints: [index % 2 ? `team=t${index % 50}:NoSchedule` : `step-${index % 40}.test/draining:NoSchedule`],
      }),
    );
    const { nodeGroups } = await ask([nodes, api()]);
    expect(nodeGroups.length).toBeLessThanOrEqual(8);
    expect(nodeGroups.reduce((sum, { count }) => sum + count, 0)).toBe(5000);
    expect(Math.max(...nodeGroups.map(({ summary }) => summary.length))).toBeLessThan(300);
  });
});

describe('preemption', () => {
  const full = [node('a'), busy('a', '4', { priority: 5 })];
  test.each([
    [[full, api({ priority: 10 })], true, 'evicting Pod `batch/on-a`'],
    [[node('a'), busy('a', '4', { priority: -1 }), api()], true, 'evicting Pod `batch/on-a`'],
    [[node('a'), busy('a', '4'), api()], false, 'has a lower priority than its own, 0'],
    [[full, api({ priority: 5 })], false, 'has a lower priority than its own, 5'],
    [[full, api({ priority: 10, preemptionPolicy: 'Never' })], false, 'preemptionPolicy: Never'],
    [[full, api({ priority: 10, requests: { cpu: '5' } })], false, 'even if it were empty'],
    [[node('a', { taints: [`${CONTROL_PLANE}:NoSchedule`] }), api({ priority: 10 })], false, 'even if it were empty'],
    [
      [full, pod('batch/low', { on: 'a', requests: { cpu: '1' } }), api({ priority: 3 })],
      false,
      'enough to evict every pod',
    ],
  ])('case %#: helps is %s', async (objects, helps, words) => {
    expect((await ask(objects)).preemption).toMatchObject({ helps, summary: expect.stringContaining(words) });
  });
});

describe('the comparison with the scheduler', () => {
  const refused = (message, reason = 'Unschedulable') =>
    api({ status: { conditions: [{ type: 'PodScheduled', status: 'False', reason, message }] } });
  const NO_CPU = '0/1 nodes are available: 1 Insufficient cpu.';
  const small = node('a', { cpu: 1 });

  test('agrees, and quotes the refusals without what trails them', async () => {
    const tail =
      ' no new claims to deallocate, preemption: 0/1 nodes are available: 1 node(s) had untolerated taint(s).';
    expect((await ask([small, refused(NO_CPU + tail)])).scheduler).toEqual({ message: `“${NO_CPU}”`, agrees: true });
  });

  test('says what could explain a refusal of a pod that fits, and invents no lack of room', async () => {
    const { scheduler, causes } = await ask([node('a'), node('b'), refused(NO_CPU)]);
    expect(scheduler.agrees).toBe(false);
    expect(scheduler.note).toMatch(/fits `a` and `b`.*saw 1 node.*stale.*extender.*custom profile/);
    expect(causes.filter(({ lacksRoom }) => lacksRoom)).toEqual([]);
  });

  test('differs when the scheduler names a rule that blocks nowhere', async () => {
    const { scheduler } = await ask([small, refused('0/1 nodes are available: 1 node(s) had untolerated taint(s).')]);
    expect(scheduler).toMatchObject({ agrees: false, note: expect.stringContaining('TaintToleration') });
  });

  test('falls back on the scheduler’s event, and not on another program’s', async () => {
    const karpenter = event(api(), 'FailedScheduling', 'Failed to schedule pod, no instance type', {
      source: 'karpenter',
    });
    const own = event(api(), 'FailedScheduling', NO_CPU, { source: 'default-scheduler', minutes: 5 });
    expect((await ask([small, api(), karpenter])).scheduler).toBeNull();
    expect((await ask([small, api(), karpenter, own])).scheduler.message).toContain('Insufficient cpu');
  });
});
