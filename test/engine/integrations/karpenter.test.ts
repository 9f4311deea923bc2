import { describe, expect, it } from 'vitest';
import { codesOf, explain, wordsOf } from '../../support/explain.js';
import { deployment, event, node, object, withPods, ZONE } from '../../support/objects.js';
import {
  conditions,
  crashing,
  JUST_CREATED,
  oneOf,
  requiredAffinity,
  targetsOf,
  touchedBy,
} from '../causes/add-ons.js';

import { api, ask, nodeClaim, nodePool, refusal } from './karpenter-objects.js';

function provisioner(name, { limits, status, ...spec } = {}) {
  return object('karpenter.sh/v1alpha5', 'Provisioner', name, {
    spec: { ...spec, limits: { resources: limits } },
    status,
  });
}

describe('karpenter-phantom-domains', () => {
  const API = { team: 'api' };
  const spread = (topologyKey, more) => ({
    topologySpreadConstraints: [
      {
        maxSkew: 1,
        topologyKey,
        whenUnsatisfiable: 'DoNotSchedule',
        labelSelector: { matchLabels: { app: 'api' } },
        ...more,
      },
    ],
  });
  const nodes = (key, ...domains) =>
    domains.map((domain, index) => node(`n${index + 1}`, { labels: { ...API, [key]: domain } }));
  const stuck = (key, options, more) =>
    api(['n1', 'n2', null], { nodeSelector: API, ...spread(key, more), ...options });
  const pools = (make = nodePool) => [
    make('api', { labels: API, requirements: [oneOf('slot', '1', '2')] }),
    make('batch', { labels: { team: 'batch' }, requirements: [oneOf('slot', '2', '3', '4')] }),
  ];

  it.each([
    ['NodePools', nodePool],
    ['v1beta1 NodePools', (name, options) => nodePool(name, { ...options, version: 'v1beta1' })],
    ['Provisioners', provisioner],
  ])('names the domains and where they come from, among %s and without an event', async (_, make) => {
    const diagnosis = await ask(nodes('slot', '1', '2'), pools(make), stuck('slot'));
    expect(codesOf(diagnosis)[0]).toBe('karpenter-phantom-domains');
    expect(wordsOf(diagnosis)).toMatch(/1 has 1, 2 has 1, 3 has 0 and 4 has 0[\s\S]*3 and 4 come from \w+ batch/);
    expect(diagnosis.fixes.map(({ proof }) => proof)).toEqual(['modelled']);
    expect(diagnosis.fixes[0].sideEffects.join()).toContain('two places');
  });

  it('puts the requirement into every term', async () => {
    const affinity = requiredAffinity([oneOf('team', 'api')], [oneOf('team', 'web')]);
    const diagnosis = await ask(nodes('slot', '1', '2'), pools(), stuck('slot', { nodeSelector: undefined, affinity }));
    const written = JSON.stringify(diagnosis.fixes[0].steps[0].body.filter(({ op }) => op !== 'test'));
    expect(written.split(JSON.stringify(oneOf('slot', '1', '2')))).toHaveLength(3);
  });

  it("learns from Karpenter's message the zones of a pool that lists none", async () => {
    const objects = stuck(ZONE);
    const diagnosis = await ask(
      nodes(ZONE, 'a', 'b'),
      nodePool('api', { labels: API, requirements: [oneOf(ZONE, 'a', 'b')] }),
      nodePool('default'),
      objects,
      refusal(
        objects,
        `unsatisfiable topology constraint for topology spread, key=${ZONE} (counts = map[a:1 b:1 c:0], podDomains = ${ZONE} Exists`,
      ),
    );
    expect(wordsOf(diagnosis)).toContain('c comes from NodePool default');
  });

  it('counts a tainted pool, unless the constraint honours taints', async () => {
    const tainted = nodePool('gpu', {
      labels: API,
      requirements: [oneOf('slot', '3')],
      taints: [{ key: 'gpu', effect: 'NoSchedule' }],
    });
    const cluster = [nodes('slot', '1', '2'), pools()[0], tainted];
    expect(wordsOf(await ask(cluster, stuck('slot')))).toContain('NodePool gpu, which has the taint gpu:NoSchedule');
    expect(codesOf(await ask(cluster, stuck('slot', {}, { nodeTaintsPolicy: 'Honor' })))).not.toContain(
      'karpenter-phantom-domains',
    );
  });

  it.each([
    [
      'the pod is already held to its own domains',
      stuck('slot', { affinity: requiredAffinity([oneOf('slot', '1', '2')]) }),
    ],
    ['the skew allows another pod', stuck('slot', {}, { maxSkew: 2 })],
    ['the spread is only a wish', stuck('slot', {}, { whenUnsatisfiable: 'ScheduleAnyway' })],
    [
      'Karpenter is a release that leaves them out',
      [
        stuck('slot'),
        withPods(deployment('kube-system/karpenter', { image: 'example.test/karpenter/controller:1.8.1' }), ['n1']),
      ],
    ],
  ])('stays silent when %s', async (_, objects) => {
    expect(codesOf(await ask(nodes('slot', '1', '2'), pools(), objects))).not.toContain('karpenter-phantom-domains');
  });
});

describe('karpenter-no-pool', () => {
  const small = node('n1', { cpu: 2 });

  it('says for each pool why it cannot serve the pod', async () => {
    const labels = { tier: 'web' };
    const diagnosis = await ask(
      small,
      api([null], { nodeSelector: { ...labels, 'kubernetes.io/arch': 'arm64' } }),
      nodePool('intel', { labels, requirements: [oneOf('kubernetes.io/arch', 'amd64')] }),
      nodePool('plain'),
      nodePool('gpu', { labels, taints: [{ key: 'gpu', effect: 'NoSchedule' }] }),
      nodePool('tiny', {
        labels,
        requirements: [{ key: 'karpenter.k8s.aws/instance-cpu', operator: 'Lt', values: ['3'] }],
      }),
      nodePool('new', {
        labels,
        status: { conditions: conditions({ NodeClassReady: { status: 'False', message: 'no subnets' } }) },
      }),
      provisioner('old', { labels, limits: { cpu: 100 }, status: { resources: { cpu: '98' } } }),
    );
    expect(diagnosis.causes[0]).toMatchObject({ code: 'karpenter-no-pool', autoscalerRefused: true });
    const words = wordsOf(diagnosis);
    expect(words).toContain('intel offers only kubernetes.io/arch=amd64, and the pod needs kubernetes.io/arch=arm64');
    expect(words).toContain('plain does not offer tier=web');
    expect(words).toContain('gpu has the taint gpu:NoSchedule');
    expect(words).toContain('tiny has no machine large enough: the pod requests 3 CPU, and the largest machine has 2');
    expect(words).toMatch(/new waits for its node class.*no subnets/);
    expect(words).toContain('old has used 98 of its CPU limit of 100');
  });

  it('asks for a new limit, and refuses one that is no higher', async () => {
    const objects = [
      small,
      api([null]),
      nodePool('default', { limits: { cpu: '8' }, status: { resources: { cpu: '8' } } }),
    ];
    const { question } = (await ask(objects)).fixes.find((fix) => fix.question?.id.startsWith('limit'));
    const enter = async (value) =>
      (await explain('shop/deployment/api', objects, { entered: { id: question.id, value } })).fixes;
    expect((await enter('16')).find((fix) => targetsOf(fix).includes('NodePool/default')).platform).toEqual([
      'nodePools',
    ]);
    expect((await enter('4')).map((fix) => fix.question?.error).join()).toContain('above `8`');
  });

  it('tolerates the taint of the pool that the pod selects', async () => {
    const gpu = nodePool('gpu', {
      labels: { tier: 'gpu' },
      taints: [{ key: 'gpu', value: 'yes', effect: 'NoSchedule' }],
    });
    const diagnosis = await ask(node('n1'), gpu, api([null], { nodeSelector: { tier: 'gpu' } }));
    expect(diagnosis.fixes).toMatchObject([{ proof: 'modelled', tolerates: ['gpu=yes:NoSchedule'] }]);
  });

  it('corrects a slip for a pool that has no node', async () => {
    const diagnosis = await ask(
      node('n1'),
      nodePool('memory', { labels: { tier: 'high-mem' } }),
      api([null], { nodeSelector: { tier: 'highmem' } }),
    );
    expect(diagnosis.fixes[0].diff).toContain('tier: high-mem');
  });

  it.each([
    ['a unit slip', { requests: { cpu: '500' } }],
    ['a typo', { nodeSelector: { tier: 'Web' } }],
  ])('lets %s lead', async (_, mistake) => {
    const labels = { tier: 'web' };
    const diagnosis = await ask(node('n1', { labels }), nodePool('web', { labels }), api([null], mistake));
    expect(codesOf(diagnosis).indexOf('karpenter-no-pool')).toBeGreaterThan(0);
    expect(diagnosis.fixes[0].proof).toBe('simulated');
  });

  it('quotes a refusal that the objects do not explain, until it is stale', async () => {
    const objects = api([null]);
    const refused = (minutes) =>
      ask(small, nodePool('default'), objects, refusal(objects, 'checking host port usage, 80 is taken', { minutes }));
    expect((await refused(2)).summary).toContain('checking host port usage');
    expect(codesOf(await refused(50))).not.toContain('karpenter-no-pool');
  });

  it('lists a pool of an unexpected shape as not checked', async () => {
    const diagnosis = await ask(
      small,
      api([null]),
      nodePool('odd', { requirements: 'all' }),
      nodePool('full', { limits: { cpu: 0 } }),
    );
    expect(diagnosis.notChecked.join()).toContain('NodePool `odd`');
    expect(codesOf(diagnosis)).not.toContain('karpenter-no-pool');
  });
});

describe('karpenter-adding-node', () => {
  const lonely = { labelSelector: { matchLabels: { app: 'nobody' } }, topologyKey: 'kubernetes.io/hostname' };

  it.each([
    ['an architecture that does not exist', { nodeSelector: { 'kubernetes.io/arch': 'x86_64' } }],
    ['one node by name', { nodeSelector: { 'kubernetes.io/hostname': 'n1' } }],
    [
      'a neighbour that does not exist',
      { affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [lonely] } } },
    ],
    ['a claim that does not exist', { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] }],
  ])('promises no node to a pod that asks for %s', async (_, options) => {
    const diagnosis = await ask(node('n1', { cpu: 2 }), node('n2'), nodePool('default'), api([JUST_CREATED], options));
    expect(codesOf(diagnosis)).not.toContain('karpenter-adding-node');
  });
});

describe('a pool that is scaled to zero', () => {
  const cluster = (entry = null) => [
    node('n1', { labels: { tier: 'batch-a' } }),
    nodePool('batch', { labels: { tier: 'batch-b' } }),
    api([entry], { nodeSelector: { tier: 'batch-b' } }),
  ];

  it('is no typo, even before Karpenter has spoken', async () => {
    const diagnosis = await ask(cluster(JUST_CREATED));
    expect(diagnosis.causes[0]).toMatchObject({ code: 'karpenter-adding-node', waiting: 'scale-up' });
    expect(touchedBy(diagnosis)).toEqual([]);
  });

  it('is still no typo when Karpenter stays silent', async () => {
    const diagnosis = await ask(cluster());
    expect(diagnosis.advice).toBe('act');
    expect(touchedBy(diagnosis)).toEqual([]);
  });

  it('has a NodeClaim on its way', async () => {
    const diagnosis = await ask(cluster(), nodeClaim('batch', 2, { Launched: 'True', Registered: 'Unknown' }));
    expect(diagnosis.summary).toContain('`batch-x7k2p`');
    expect(diagnosis.advice).toBe('wait');
  });

  it.each([
    [nodeClaim('batch', 1, { Launched: { status: 'False', message: 'VcpuLimitExceeded' } }), 'VcpuLimitExceeded'],
    [
      nodeClaim('batch', 1, { Launched: { status: 'Unknown', reason: 'LaunchFailed', message: 'not authorized' } }),
      'not authorized',
    ],
    [
      nodeClaim('batch', 25, { Launched: 'True', Registered: 'Unknown' }),
      '25 minutes ago, and its machine has not joined',
    ],
    [event(nodeClaim('batch', 1, {}), 'InsufficientCapacityError', 'no spot capacity'), 'no spot capacity'],
    [withPods(deployment('kube-system/karpenter'), [crashing('n1')]), 'is crash-looping'],
  ])('gets no node for a reason that is named (%#)', async (trouble, words) => {
    const diagnosis = await ask(cluster(), trouble);
    expect(codesOf(diagnosis)[0]).toBe('karpenter-launch-failing');
    expect(diagnosis.summary).toContain(words);
    expect(touchedBy(diagnosis)).not.toContain('Deployment/api');
  });
});
