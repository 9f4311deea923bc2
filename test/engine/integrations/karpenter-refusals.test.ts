import { describe, expect, it } from 'vitest';
import { wordsOf } from '../../support/explain.js';
import { daemonSet, deployment, event, node, withPods, ZONE } from '../../support/objects.js';
import { oneOf } from '../causes/add-ons.js';
import { api, ask, nodePool, refusal } from './karpenter-objects.js';

const TYPE = 'node.kubernetes.io/instance-type';
const system = node('system', { cpu: 2, taints: ['CriticalAddonsOnly=true:NoSchedule'] });
const pods = api([null]);
const about = (pool, words, cpu = '3') =>
  `${words}, requirements=karpenter.sh/nodepool In [${pool}], resources={"cpu":"${cpu}","pods":"1"}`;
const TOO_SMALL = 'no instance type has enough resources';

describe('a limit', () => {
  const full = nodePool('main', { limits: { cpu: 8 }, status: { resources: { cpu: '8', nodes: '2' } } });

  it.each([
    ['v1', `all available instance types exceed limits for nodepool (NodePool=main); ${about('burst', TOO_SMALL)}`],
    [
      'v0.37',
      'all available instance types exceed limits for nodepool: "main"; incompatible with nodepool "burst", ' +
        `daemonset overhead={"cpu":"0"}, no instance type satisfied resources {"cpu":"3"} and requirements (${TOO_SMALL})`,
    ],
  ])('is laid to the pool that %s names', async (_, message) => {
    const diagnosis = await ask(
      system,
      pods,
      full,
      nodePool('burst', { limits: { cpu: 1000 } }),
      refusal(pods, message),
    );
    expect(diagnosis.summary).toContain('`main` is at its CPU limit (8 of 8');
    expect(wordsOf(diagnosis)).toContain('burst has no instance type large enough');
  });

  it('is raised by as much as all the waiting replicas need', async () => {
    const [fix] = (await ask(system, api([null, null]), full)).fixes;
    expect(fix.title).toContain('from 8 to 16, for 2 more nodes');
    expect(fix.question.initial).toBe('16');
  });

  it.each([
    [{ cpu: 10 }, { cpu: '4' }, { cpu: '5' }, 'CPU limit of 10'],
    [{ memory: '40Gi' }, { memory: '16Gi' }, { memory: '20Gi' }, 'memory limit of 40Gi'],
    [{ cpu: 100 }, { cpu: '4' }, { cpu: '5' }, 'no instance type large enough'],
  ])('of %j with %j in use, for %j, is told apart from size', async (limits, resources, requests, words) => {
    const objects = api([null], { requests });
    const pool = nodePool('main', { limits, status: { resources } });
    const diagnosis = await ask(system, objects, pool, refusal(objects, about('main', TOO_SMALL, requests.cpu)));
    expect(diagnosis.summary).toContain(words);
  });
});

describe('what only Karpenter knows', () => {
  it.each([
    ['minValues requirement is not met for label(s)', {}, /at least 5 values of/, /Lower `minValues`/],
    ['no instance type met all requirements', { [TYPE]: 'm9.huge' }, /no instance type with .*m9.huge/, /^Change/],
    ['no instance type met all requirements', { 'kubernetes.io/arch': 'arm64' }, /with .*arm64/, /^Change/],
    ['no instance type has the required offering', { [ZONE]: 'a' }, /none available with .*zone=a/, /^Allow more/],
  ])('is put plainly: %s', async (words, nodeSelector, summary, cure) => {
    const objects = api([null], { nodeSelector });
    const pool = nodePool('main', { requirements: [{ key: TYPE, operator: 'Exists', minValues: 5 }] });
    const diagnosis = await ask(system, objects, pool, refusal(objects, about('main', words)));
    expect(diagnosis.summary).toMatch(summary);
    expect(diagnosis.fixes[0].title).toMatch(cure);
  });

  it('leaves a rule between pods to its own cause', async () => {
    const term = { labelSelector: { matchLabels: { app: 'api' } }, topologyKey: ZONE };
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [term] } };
    const objects = api(['n1', null], { affinity, requests: { cpu: '1' } });
    const refused = refusal(objects, `unsatisfiable topology constraint for pod anti-affinity, key=${ZONE}`);
    const diagnosis = await ask(node('n1', { zone: 'a' }), objects, nodePool('main'), refused);
    expect(diagnosis.causes[0].code).toBe('anti-affinity-exhausted');
    expect(diagnosis.summary).toContain('Karpenter will add no node');
  });

  it('includes a pool without instance types, which the refusal leaves out', async () => {
    const empty = nodePool('main', { requirements: [oneOf(TYPE, 'm9.huge')] });
    const diagnosis = await ask(
      system,
      pods,
      empty,
      nodePool('gpu', { taints: [{ key: 'gpu', effect: 'NoSchedule' }] }),
      refusal(pods, 'did not tolerate taint (taint=gpu:NoSchedule)'),
      event(empty, 'NoCompatibleInstanceTypes', 'NodePool requirements filtered out all compatible instance types'),
    );
    expect(diagnosis.summary).toMatch(/`main` has requirements that match no instance type.*m9.huge/);
  });
});

it('says so when Karpenter has no pool at all', async () => {
  const karpenter = withPods(deployment('kube-system/karpenter'), ['system']);
  expect((await ask(system, pods, karpenter)).fixes[0].title).toBe('Create a NodePool that suits the pod');
});

describe('a fix is sized for the node that Karpenter would add', () => {
  const worker = node('n1', { labels: { [TYPE]: 'four', 'karpenter.sh/nodepool': 'main' } });
  const agent = withPods(daemonSet('kube-system/agent', { requests: { cpu: '1500m' } }), ['n1']);

  it('beside its DaemonSet pods', async () => {
    const diagnosis = await ask(
      worker,
      agent,
      api(['n1', null]),
      nodePool('main', { requirements: [oneOf(TYPE, 'four')] }),
    );
    expect(diagnosis.summary).toContain('DaemonSet pods take 1500m');
    expect(diagnosis.fixes[0]).toMatchObject({ proof: 'modelled', title: expect.stringContaining('to 2500m') });
  });

  it.each(['karpenter.k8s.aws/instance-cpu', 'karpenter.azure.com/sku-cpu'])(
    'by %s, before it has any',
    async (key) => {
      const objects = api([null], { requests: { cpu: '6' } });
      const { fixes } = await ask(system, objects, nodePool('main', { requirements: [oneOf(key, '2', '4')] }));
      expect(fixes.slice(0, 2)).toMatchObject([
        { title: 'Allow larger machines in NodePool `main`' },
        { proof: 'modelled', title: expect.stringContaining('to 3600m') },
      ]);
    },
  );
});
