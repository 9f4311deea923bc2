import { describe, expect, test } from 'vitest';
import { codesOf, wordsOf } from '../../../support/explain.js';
import { deployment, event, node, object, waiting, withPods } from '../../../support/objects.js';
import { admittedWith, api, ask, busy, buttonsOf } from './scene.js';

const oneCoreFree = [node('a'), busy('a', { cpu: '3' })];
const sized = (name, cpu) => ({ name, image: 'example.test/other:1', resources: { requests: { cpu } } });

describe('lowering a request', () => {
  const titlesOf = ({ fixes }) => fixes.map(({ title }) => title.replaceAll('`', ''));

  test.each([
    ['a container', api({ requests: { cpu: '1200m' } }), 'the CPU request of `main` from 1200m to 1000m (17% less)'],
    ['the pod', api({ resources: { requests: { cpu: '1200m' } } }), 'the CPU request of the pod from 1200m to 1000m'],
    [
      'each resource, only as far as it must',
      api({ requests: { cpu: '1100m', memory: '17Gi' } }),
      'from 1100m to 1000m (9% less) and the memory request of `main` from 17Gi to 16Gi',
    ],
  ])('comes first when it is slight, for %s', async (_, workload, title) => {
    const [fix] = (await ask([oneCoreFree, workload])).fixes;
    expect(fix).toMatchObject({ proof: 'simulated', title: expect.stringContaining(title) });
  });

  test('follows a new node when it is more than slight, and takes from the largest container', async () => {
    const { fixes } = await ask([oneCoreFree, api({ containers: [sized('main', '1500m'), sized('logs', '100m')] })]);
    expect(fixes.slice(0, 2)).toMatchObject([
      { title: expect.stringMatching(/^Add a node like/) },
      { proof: 'simulated', title: expect.stringContaining('`main` from 1500m to 900m (40% less)') },
    ]);
  });

  test('is only a question when it is deep, after the number of nodes that all the replicas need', async () => {
    const diagnosis = await ask([oneCoreFree, api({ requests: { cpu: '2' } }, [null, null, null])]);
    expect(titlesOf(diagnosis)).toEqual([
      'Add 2 nodes like a, or free 2 CPU for each of the 3 waiting pods',
      'Lower the CPU request of main to a value of your own',
    ]);
    expect(diagnosis.fixes[1].question.initial).toBe('330m');
    expect(buttonsOf(diagnosis)).toEqual([]);
  });

  test('leaves room for the surge pod that the rollout needs', async () => {
    const { fixes } = await ask([node('a'), api({ requests: { cpu: '1500m' } }, ['a', 'a', null])]);
    expect(fixes.at(-1).question.initial).toBe('500m');
  });

  test('shows what running replicas use, where the metrics API answers', async () => {
    const objects = api({ requests: { cpu: '1500m' } }, ['a', 'a', null]);
    const metrics = objects.slice(-3, -1).map(({ metadata }, index) =>
      object('metrics.k8s.io/v1beta1', 'PodMetrics', `shop/${metadata.name}`, {
        containers: [{ name: 'main', usage: { cpu: `${(index + 1) * 60_000_000}n` } }],
      }),
    );
    const hintOf = async (...more) => (await ask([node('a'), objects, more])).fixes.at(-1).question.hint;
    expect(await hintOf(metrics)).toBe(
      'It is 1500m now; 500m would fit. 2 running replicas use up to 120m each at the moment.',
    );
    expect(await hintOf()).toBe('It is 1500m now; 500m would fit.');
  });

  test('warns of a deep cut that a person enters, and keeps the limit', async () => {
    const objects = [oneCoreFree, api({ requests: { cpu: '3' }, limits: { cpu: '3' } })];
    const [fix] = (await ask(objects, { entered: { id: 'request/cpu/main', value: '1' } })).fixes;
    expect(fix.sideEffects.join()).toMatch(/deep cut.*Burstable/);
    expect(JSON.stringify(fix.steps)).not.toContain('limits');
  });

  test('gives a container with only a limit a modest request, not a whole node', async () => {
    const admitted = admittedWith({ requests: { cpu: '8' }, limits: { cpu: '8' } });
    const [fix] = (await ask([node('a'), api({ limits: { cpu: '8' } }, [admitted])])).fixes;
    expect(fix).toMatchObject({ proof: 'simulated', diff: expect.stringMatching(/\+ +cpu: "?1"?$/m) });
  });

  test('follows a priority that would make room', async () => {
    const batch = withPods(deployment('batch/crunch', { requests: { cpu: '3' } }), ['a']);
    const urgent = object('scheduling.k8s.io/v1', 'PriorityClass', 'urgent', { value: 100 });
    const titles = titlesOf(await ask([node('a'), batch, urgent, api({ requests: { cpu: '2' } })]));
    expect(titles[1]).toMatch(/priority class urgent.*Deployment batch\/crunch/);
    expect(titles[2]).toMatch(/^Lower/);
  });

  test('follows preemption, where only the pod’s policy rules that out', async () => {
    const spare = withPods(deployment('ops/spare', { requests: { cpu: '3' }, priority: -1 }), ['a']);
    const diagnosis = await ask([node('a'), spare, api({ requests: { cpu: '2' }, preemptionPolicy: 'Never' })]);
    expect(wordsOf(diagnosis)).toMatch(/ops\/spare has a lower priority.*preemptionPolicy: Never/);
    expect(titlesOf(diagnosis)[0]).toContain('a priority class that may preempt');
  });

  test.each([
    [
      'a device count',
      [node('a', { resources: { 'x.test/fpga': 2 } }), busy('a', { 'x.test/fpga': '1' })],
      { 'x.test/fpga': '2', cpu: '1' },
    ],
    ['into a sliver of a full node', [node('a'), busy('a', { cpu: '3950m' })], { cpu: '2' }],
  ])('is never offered for %s', async (_, objects, requests) => {
    expect(buttonsOf(await ask([objects, api({ requests })]))).toEqual([]);
  });

  describe('by a value of one’s own', () => {
    const objects = [node('a'), api({ requests: { memory: '20Gi' } })];
    const enter = async (value) => (await ask(objects, { entered: { id: 'request/memory/main', value } })).fixes;

    test('is simulated', async () => {
      expect((await ask(objects)).fixes.find(({ question }) => question).question).toMatchObject({
        id: 'request/memory/main',
        initial: '16Gi',
      });
      expect((await enter(' 8Gi '))[0]).toMatchObject({ proof: 'simulated', title: expect.stringContaining('to 8Gi') });
      expect((await enter('18Gi'))[0]).toMatchObject({ proof: 'unproven', steps: [] });
    });

    test.each([
      ['lots', 'Enter a quantity'],
      ['-1Gi', 'Enter a quantity'],
      ['512m', 'thousandths of a byte'],
      ['30Gi', 'Enter less than'],
    ])('refuses %s', async (value, error) => {
      expect((await enter(value))[0]).toMatchObject({ steps: [], question: { error: expect.stringContaining(error) } });
    });
  });
});

describe('where the size comes from', () => {
  const limitRange = object('v1', 'LimitRange', 'shop/defaults', {
    spec: { limits: [{ type: 'Container', defaultRequest: { cpu: '1500m' } }] },
  });
  const defaulted = {
    ...admittedWith({ requests: { cpu: '1500m' } }),
    annotations: { 'kubernetes.io/limit-ranger': 'LimitRanger plugin set: cpu, memory request for container main' },
  };
  const kata = object('node.k8s.io/v1', 'RuntimeClass', 'kata', { overhead: { podFixed: { cpu: '250m' } } });
  const own = { requests: { cpu: '900m' } };
  test.each([
    [
      'request-from-limit-range',
      [limitRange, api({}, [defaulted])],
      'LimitRange shop/defaults gives container main a default CPU request of 1500m',
      'from `1500m` to `1` in LimitRange',
    ],
    [
      'request-copied-from-limit',
      api({ limits: { cpu: '2' } }, [admittedWith({ requests: { cpu: '2' }, limits: { cpu: '2' } })]),
      'copied the limit (2) into the request',
      '`main` to 1,',
    ],
    [
      'request-set-by-init-container',
      api({ ...own, initContainers: [sized('migrate', '1500m')] }),
      'Init container migrate sets the size',
      '`migrate` from 1500m to 1000m',
    ],
    [
      'request-added-by-sidecar',
      api(own, [admittedWith(own, sized('proxy', '200m'))]),
      'injected the sidecar proxy',
      '`main` from 900m to 800m',
    ],
    [
      'request-added-by-overhead',
      [kata, api({ ...own, runtimeClassName: 'kata' }, [{ overhead: { cpu: '250m' } }])],
      'RuntimeClass kata makes up 250m',
      '`main` from 900m to 750m',
    ],
  ])('%s', async (code, objects, words, title) => {
    const diagnosis = await ask([oneCoreFree, objects]);
    expect(codesOf(diagnosis)).toEqual([code]);
    expect(diagnosis.summary.replaceAll('`', '')).toContain(words);
    expect(diagnosis.fixes[0]).toMatchObject({ proof: 'simulated', title: expect.stringContaining(title) });
  });

  test('a sidecar that does not tip the balance is not the cause', async () => {
    const large = { requests: { cpu: '2' } };
    expect(codesOf(await ask([oneCoreFree, api(large, [admittedWith(large, sized('proxy', '100m'))])]))).toEqual([
      'cluster-full',
    ]);
  });
});

describe('a slip of unit', () => {
  test.each([
    [
      { requests: { cpu: '500', memory: '1Gi' }, limits: { cpu: '1k' } },
      'Change CPU from `500` to `500m` and CPU from `1k` to `1000m`',
    ],
    [{ requests: { cpu: '250M' } }, 'Change CPU from `250M` to `250m`'],
    [
      { requests: { cpu: '100m', memory: '512Gi' }, limits: { memory: '1Ti' } },
      'Change memory from `512Gi` to `512Mi` and memory from `1Ti` to `1024Mi`',
    ],
    [
      { requests: { cpu: '500', memory: '256Gi' } },
      'Change CPU from `500` to `500m` and memory from `256Gi` to `256Mi`',
    ],
  ])('in %j is corrected', async (resources, title) => {
    const diagnosis = await ask([node('a'), api(resources)]);
    expect(codesOf(diagnosis)).toEqual(['request-unit-slip']);
    expect(diagnosis.fixes[0]).toMatchObject({ proof: 'simulated', title });
  });

  test.each([
    [{ cpu: '64' }],
    [{ cpu: '100', memory: '400Gi' }],
    [{ memory: '64Gi' }],
    [{ cpu: '4', memory: '256Gi' }],
  ])('is not read into %j, which a large job may mean', async (requests) => {
    expect(codesOf(await ask([node('a'), api({ requests })]))).toEqual(['too-big-for-any-node']);
  });
});

describe('memory in millibytes', () => {
  const limited = (memory, status) =>
    api({ limits: { memory } }, [{ on: 'a', status, ...admittedWith({ limits: { memory }, requests: { memory } }) }]);
  const killed = waiting('CrashLoopBackOff', undefined, {
    phase: 'Running',
    restartCount: 3,
    lastState: { terminated: { reason: 'OOMKilled', exitCode: 137 } },
  });

  test.each([
    ['FailedMount', 'MountVolume.SetUp failed for volume "token" : write token: no space left on device'],
    ['FailedCreatePodSandBox', 'Failed to create pod sandbox: container init was OOM-killed (memory limit too low?)'],
  ])('is the root of a %s', async (reason, message) => {
    const objects = limited('128m', waiting('ContainerCreating'));
    const diagnosis = await ask([node('a'), objects, event(objects.at(-1), reason, message)]);
    expect(codesOf(diagnosis)).toEqual(['memory-in-millibytes']);
    expect(wordsOf(diagnosis)).toContain('128m, which means 0.128 bytes');
    expect(diagnosis.fixes[0]).toMatchObject({ proof: 'modelled', title: 'Change memory from `128m` to `128Mi`' });
    expect(diagnosis.fixes[0].diff).not.toContain('requests');
  });

  test.each([
    ['512', '512Mi'],
    ['2', '2Gi'],
    ['1500m', '1500Mi'],
  ])('is the root of an OOM kill at %s', async (written, meant) => {
    const diagnosis = await ask([node('a'), limited(written, killed)]);
    expect(codesOf(diagnosis)).toEqual(['memory-in-millibytes']);
    expect(diagnosis.fixes[0].title).toContain(`\`${meant}\``);
  });

  test('is not read into 1.2Gi, which the API shows in millibytes', async () => {
    expect(codesOf(await ask([node('a'), limited('1288490188800m', killed)]))).toEqual(['out-of-memory']);
  });

  test('in a request alone is only a note', async () => {
    const diagnosis = await ask([node('a'), api({ requests: { cpu: '6', memory: '128m' } })]);
    expect(codesOf(diagnosis)).toEqual(['too-big-for-any-node']);
    expect(diagnosis.notes.join()).toContain('0.128 bytes');
  });
});
