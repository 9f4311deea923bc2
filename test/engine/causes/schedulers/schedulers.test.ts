import { describe, expect, it } from 'vitest';
import { codesOf, explain, wordsOf } from '../../../support/explain.js';
import { deployment, node, object, pod, podSpec, withPods } from '../../../support/objects.js';
import { crashing, JUST_CREATED, targetsOf, touchedBy, UNSEEN } from '../add-ons.js';
import { lease, refusing, scheduler } from './fixtures.js';

const NAME = 'lab-user-scheduler';
const app = (schedulerName = NAME, entry = UNSEEN) =>
  withPods(deployment('lab/placeholder', { schedulerName }), [entry]);
const ask = (objects, options = refusing()) => explain('lab/deployment/placeholder', [node('n1'), objects], options);
const userScheduler = (pods, options) => scheduler('lab/user-scheduler', NAME, pods, options);

describe('scheduler-down', () => {
  it('finds the workload through its config, and offers to scale it up from zero', async () => {
    const diagnosis = await ask([app(), userScheduler([])]);
    expect(codesOf(diagnosis)).toEqual(['scheduler-down']);
    expect(wordsOf(diagnosis)).toContain('Deployment lab/user-scheduler is scaled to zero');
    expect(targetsOf(diagnosis.fixes[0])).toEqual(['Deployment/user-scheduler']);
    expect(diagnosis.fixes[0].proof).toBe('modelled');
  });

  it('follows a scheduler that is itself Pending, and aims the fix at it', async () => {
    const stuck = userScheduler([null], { nodeSelector: { tier: 'Core' } });
    const diagnosis = await ask([app(), node('n2', { labels: { tier: 'core' } }), stuck]);
    expect(wordsOf(diagnosis)).toMatch(/is itself Pending[\s\S]*tier=Core/);
    expect(diagnosis.fixes[0].title).toContain('in Deployment `lab/user-scheduler`');
    expect(targetsOf(diagnosis.fixes[0])).toEqual(['Deployment/user-scheduler']);
  });

  it('ends when the scheduler waits for itself', async () => {
    const diagnosis = await ask([app(), userScheduler([UNSEEN], { schedulerName: NAME })]);
    expect(wordsOf(diagnosis)).toMatch(/its own pod .*schedulerName/i);
    expect(targetsOf(diagnosis.fixes[0])).toEqual(['Deployment/user-scheduler']);
  });

  it('gives the exit reason of a crashing one', async () => {
    const diagnosis = await ask([app(), userScheduler([crashing('n1', { exitCode: 137, reason: 'OOMKilled' })])]);
    expect(wordsOf(diagnosis)).toMatch(/is crash-looping[\s\S]*memory/);
  });

  it('reports an expired lease', async () => {
    const diagnosis = await ask([app(), userScheduler(['n1']), lease('lab/user-scheduler-lock', 40)]);
    expect(diagnosis.summary).toContain('has not renewed its leader lease for 40 minutes');
  });

  it("sees a second scheduler that competes for the default scheduler's lease", async () => {
    const second = userScheduler(['n1'], { config: { leaderElection: {} } });
    const diagnosis = await ask([app(), second, lease('kube-system/kube-scheduler', 0)]);
    expect(diagnosis.summary).toContain('lease that the default scheduler holds');
  });

  it.each([
    ['csinodes', /list csinodes\.storage\.k8s\.io[\s\S]*caches/],
    ['binding', /create pods\/binding/],
    ['leases', /leases\.coordination\.k8s\.io[\s\S]*cannot become leader/],
  ])('names the permission that it lacks on %s', async (resource, words) => {
    const diagnosis = await ask([app(), userScheduler(['n1'])], refusing(resource));
    expect(wordsOf(diagnosis)).toMatch(words);
    expect(diagnosis.causes[0].root).toMatchObject({ kind: 'ServiceAccount', namespace: 'lab' });
    expect(touchedBy(diagnosis)).toEqual([]);
  });

  const proxy = (name) => ({ name, image: 'example.test/proxy:1' });
  it.each([
    ['Istio', { containers: [...podSpec().containers, proxy('istio-proxy')] }, 'sidecar.istio.io/inject'],
    ['Istio', { initContainers: [{ ...proxy('istio-proxy'), restartPolicy: 'Always' }] }, 'sidecar.istio.io/inject'],
    ['Linkerd', { containers: [proxy('linkerd-proxy'), ...podSpec().containers] }, 'linkerd.io/inject'],
  ])('opts it out of a %s sidecar, as an exception to policy', async (mesh, injected, key) => {
    const diagnosis = await ask([app(), userScheduler([{ ...crashing('n1'), ...injected }])]);
    expect(diagnosis.summary).toContain(`${mesh} injected a sidecar`);
    const [fix] = diagnosis.fixes;
    expect(fix).toMatchObject({ proof: 'modelled', platform: ['meshOptOut'] });
    expect(fix.diff).toContain(key);
    expect(fix.sideEffects.join()).toContain('exception to your policy');
  });

  it('does not blame the mesh for a scheduler that runs out of memory', async () => {
    const entry = {
      ...crashing('n1', { exitCode: 137, reason: 'OOMKilled' }),
      containers: [...podSpec().containers, proxy('istio-proxy')],
    };
    expect(wordsOf(await ask([app(), userScheduler([entry])]))).not.toContain('Istio');
  });

  it.each([
    ['a flag as two words', { args: ['--scheduler-name', 'packer'] }],
    ['a shell script', { command: ['sh', '-c', 'exec /bin/sched -scheduler-name="packer" -v 2'] }],
    ['a variable', { args: ['--scheduler-name=$(NAME)'], env: [{ name: 'NAME', value: 'packer' }] }],
  ])('finds the name in %s', async (_, container) => {
    const host = withPods(
      deployment('ops/batch', { image: 'example.test/bin-scheduler:2', container, replicas: 0 }),
      [],
    );
    expect((await ask([app('packer'), host])).summary).toContain('`ops/batch` is scaled to zero');
  });

  it('finds one whose name and image give nothing away', async () => {
    const host = deployment('ops/placer', {
      image: 'example.test/placer:2',
      container: { args: ['--scheduler-name=packer'] },
      replicas: 0,
    });
    expect((await ask([app('packer'), host])).summary).toContain('`ops/placer` is scaled to zero');
  });

  it('knows Volcano by its image', async () => {
    const host = withPods(deployment('volcano-system/vs', { image: 'volcanosh/vc-scheduler:v1.9.0' }), [
      crashing('n1'),
    ]);
    expect((await ask([app('volcano'), host])).summary).toContain('`volcano-system/vs` is crash-looping');
  });

  it('is satisfied by one working copy among several', async () => {
    const diagnosis = await ask([app(), userScheduler([]), scheduler('lab/new-scheduler', NAME, ['n1'])]);
    expect(codesOf(diagnosis)).not.toContain('scheduler-down');
  });

  it('does not blame a scheduler with a fresh lease for a pod created a moment ago', async () => {
    const objects = [
      app(NAME, { ...UNSEEN, ...JUST_CREATED }),
      userScheduler([crashing('n1')]),
      lease('lab/user-scheduler-lock', 0),
    ];
    const diagnosis = await ask(objects);
    expect(codesOf(diagnosis)).toEqual(['fits-a-node']);
    expect(diagnosis.advice).toBe('wait');
  });

  it("reports the default scheduler's expired lease", async () => {
    const diagnosis = await ask([app('default-scheduler'), lease('kube-system/kube-scheduler', 20)]);
    expect(codesOf(diagnosis)).toEqual(['scheduler-down']);
    expect(diagnosis.summary).toContain('20 minutes');
  });

  it("reports the default scheduler's crashing static pod, unless another one leads", async () => {
    const staticPod = pod('kube-system/kube-scheduler-n1', {
      ...crashing('n1'),
      image: 'registry.k8s.io/kube-scheduler:v1.34.3',
      owner: node('n1'),
    });
    const objects = [app('default-scheduler'), staticPod];
    expect((await ask(objects)).summary).toContain('Pod `kube-system/kube-scheduler-n1` is crash-looping');
    expect(codesOf(await ask([objects, lease('kube-system/kube-scheduler', 0)]))).not.toContain('scheduler-down');
  });
});

describe('scheduler-absent', () => {
  it.each([
    ['lab-user-schedular', NAME],
    ['old-release-user-scheduler', NAME],
    ['user-scheduler', NAME],
    ['default', 'default-scheduler'],
    ['kube-scheduler', 'default-scheduler'],
  ])('takes %s for %s', async (written, meant) => {
    const diagnosis = await ask([app(written), userScheduler(['n1'])]);
    expect(codesOf(diagnosis)).toEqual(['scheduler-absent']);
    expect(diagnosis.summary).toContain(`nearest real name is \`${meant}\``);
    expect(diagnosis.fixes[0].diff).toContain(`schedulerName: ${meant}`);
  });

  it("does not take an application's own scheduler for one", async () => {
    const airflow = withPods(deployment('data/airflow-scheduler', { replicas: 0 }), []);
    const diagnosis = await ask([app('gpu-packer'), airflow]);
    expect(codesOf(diagnosis)).toEqual(['scheduler-absent']);
    expect(diagnosis.fixes.map(({ title }) => title).join()).toContain('to `default-scheduler`');
  });

  it('claims no absence when workloads could not be read', async () => {
    const diagnosis = await ask([app('gpu-packer')], {
      gaps: [{ kind: 'Deployment', namespace: 'ops', problem: 'forbidden' }],
    });
    expect(diagnosis.summary).toContain('not found in what could be read');
    expect(touchedBy(diagnosis)).toEqual([]);
  });

  it('stays silent once some scheduler has given a verdict', async () => {
    expect(codesOf(await ask([app('outside', null)]))).not.toContain('scheduler-absent');
  });
});

describe('scheduler-silent', () => {
  it('says that the reason is unknown, and what of the profile is not modelled', async () => {
    const profiles = [{ schedulerName: NAME, plugins: { multiPoint: { enabled: [{ name: 'Coscheduling' }] } } }];
    const diagnosis = await ask([app(), userScheduler(['n1'], { config: { profiles } })]);
    expect(codesOf(diagnosis)).toEqual(['scheduler-silent']);
    expect(diagnosis.notChecked.join()).toContain('Coscheduling');
  });

  it('lists a config that cannot be parsed', async () => {
    const [, host] = userScheduler(['n1']);
    const broken = object('v1', 'ConfigMap', 'lab/user-scheduler', { data: { 'config.yaml': 'profiles: [' } });
    expect((await ask([app(), host, broken])).notChecked.join()).toContain('could not be parsed');
  });
});
