import { describe, expect, it } from 'vitest';
import { codesOf, explain, wordsOf } from '../../support/explain.js';
import { deployment, event, node, object, pod, podSpec, waiting, withPods } from '../../support/objects.js';
import { configured, crashing } from '../causes/add-ons.js';

describe('descheduler-too-few-nodes', () => {
  const nodes = ['worker', 'ops', 'ops', undefined].map((role, index) => node(`n${index + 1}`, { labels: { role } }));
  const exited = crashing('n1', { exitCode: 0, reason: 'Completed' });
  function install(nodeSelector, release = '0.29.0', flags = []) {
    const policy = { apiVersion: 'descheduler/v1alpha2', kind: 'DeschedulerPolicy', nodeSelector, profiles: [] };
    const command = ['/bin/descheduler', '--policy-config-file', '/config/config.yaml', ...flags];
    return configured('ops/policy', policy, `example.test/descheduler:v${release}`, command);
  }
  const ask = ({ configMap, shape }, entry, ...objects) =>
    explain('ops/deployment/evictor', [nodes, configMap, withPods(deployment('ops/evictor', shape), [entry]), objects]);

  it('explains the crash loop by the selector, with the values that exist and the cure', async () => {
    const diagnosis = await ask(install('role=worker'), exited);
    expect(codesOf(diagnosis)[0]).toBe('descheduler-too-few-nodes');
    expect(wordsOf(diagnosis)).toMatch(
      /only 1 Ready node of 4, and it needs two[\s\S]*ops on 2 nodes, worker on 1 node/,
    );
    expect(diagnosis.fixes.map(({ title }) => title).join('\n')).toMatch(/Label a second node[\s\S]*Widen/);
  });

  it('counts cordoned nodes, but not unready ones', async () => {
    const second = (options) =>
      ask(install('role in (worker)'), exited, node('n5', { labels: { role: 'worker' }, ...options }));
    expect(wordsOf(await second({ conditions: { Ready: 'False' } }))).toContain('n5 would count, but is not Ready');
    expect(codesOf(await second({ cordoned: true }))).not.toContain('descheduler-too-few-nodes');
  });

  it('explains a release that runs but skips every cycle', async () => {
    expect(wordsOf(await ask(install('role=wroker', '0.34.0'), 'n1'))).toMatch(
      /does nothing.* 0 Ready nodes[\s\S]*skips every cycle/,
    );
  });

  it('takes the selector from the flag when the policy has none', async () => {
    expect(wordsOf(await ask(install(undefined, '0.24.1', ['--node-selector=role=worker']), exited))).toContain(
      'role=worker',
    );
  });

  it('explains a CronJob between runs, and its finished pod', async () => {
    const { configMap, shape } = install('role=worker');
    const spec = { schedule: '*/2 * * * *', jobTemplate: { spec: { template: { spec: podSpec(shape) } } } };
    const cronJob = object('batch/v1', 'CronJob', 'ops/evictor', { spec });
    expect(wordsOf(await explain('ops/cronjob/evictor', [nodes, configMap, cronJob]))).toContain('looks successful');
    const finished = pod('ops/run', { ...shape, on: 'n1', status: { phase: 'Succeeded' } });
    expect((await explain('ops/run', [nodes, configMap, finished])).summary).toContain('does nothing');
  });

  it('lets another reason for the crash lead, and keep its fix', async () => {
    const { configMap, shape } = install('role=worker');
    const limited = { configMap, shape: { ...shape, limits: { memory: '64Mi' } } };
    const diagnosis = await ask(limited, crashing('n1', { exitCode: 137, reason: 'OOMKilled' }));
    expect(codesOf(diagnosis)).toEqual(['out-of-memory', 'descheduler-too-few-nodes']);
    expect(diagnosis.fixes[0].title).toContain('Raise the memory limit');
  });

  it('stays silent for a healthy one, and lists a policy that it cannot parse', async () => {
    expect((await ask(install('role=ops'), 'n1')).causes).toEqual([]);
    expect((await ask(install('role in worker'), exited)).notChecked.join()).toContain("descheduler's policy");
  });
});

describe('evictions', () => {
  const evicted = (name, minutes, reason = 'LowNodeUtilization') =>
    event(pod(`shop/${name}`), reason, 'pod eviction from n1 node by sigs.k8s.io/descheduler', {
      action: 'Descheduled',
      type: 'Normal',
      minutes,
    });
  const ask = (entry, options, ...events) =>
    explain('shop/deployment/api', [node('n1'), withPods(deployment('shop/api', options), [entry]), events]);
  const stranded = (...events) => ask(null, { nodeSelector: { disk: 'ssd' } }, ...events);

  it('says in the summary that a Pending pod replaces an evicted one', async () => {
    const diagnosis = await stranded(evicted('api-7d9f-x2k4q', 14));
    expect(codesOf(diagnosis).indexOf('descheduler-evicted')).toBeGreaterThan(0);
    expect(diagnosis.summary).toMatch(/disk=ssd.*descheduler evicted from `n1`/);
  });

  it.each([
    ['of another workload', evicted('api-worker-7d9f-x2k4q', 14)],
    ['long before this pod', evicted('api-7d9f-x2k4q', 50)],
    ['that failed', evicted('api-7d9f-x2k4q', 14, 'EvictionFailed')],
  ])('ignores an eviction %s', async (_, eviction) => {
    expect(codesOf(await stranded(eviction))).not.toContain('descheduler-evicted');
  });

  it("blames the pods' age, and not their node, where that is the policy", async () => {
    const rounds = ['x2k4q', 'b7n9z'].map((suffix, round) => evicted(`api-7d9f-${suffix}`, 14 + round, 'PodLifeTime'));
    const { summary, fixes } = await ask('n1', {}, ...rounds);
    expect(summary).toContain('older than its policy allows');
    expect(fixes[0].title).toContain('maxPodLifeTimeSeconds');
    expect((await ask('n1', {}, rounds[0])).causes).toEqual([]);
  });

  it('recognises an evict-and-return loop', async () => {
    const rounds = ['x2k4q', 'b7n9z', 'c4d5f'].map((suffix, round) => evicted(`api-7d9f-${suffix}`, 14 + 5 * round));
    const diagnosis = await ask({ on: 'n1', status: waiting('ContainerCreating') }, {}, ...rounds);
    expect(codesOf(diagnosis)[0]).toBe('descheduler-loop');
    expect(diagnosis.summary).toContain('from `n1` 3 times');
  });

  it('sees no loop in two replicas evicted at once', async () => {
    const diagnosis = await ask(
      { on: 'n1', status: waiting('ContainerCreating') },
      {},
      evicted('api-7d9f-x2k4q', 14),
      evicted('api-7d9f-b7n9z', 14.01),
    );
    expect(codesOf(diagnosis)).not.toContain('descheduler-loop');
  });
});
