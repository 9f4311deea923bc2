import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import { Scene } from '../../../src/engine/forecast/scene.js';
import { ForecastTrial } from '../../../src/engine/forecast/trial.js';
import { Sandbox } from '../../../src/engine/simulation/sandbox.js';
import { sourcesOf } from '../../support/explain.js';
import { deployment, node, object, withPods, ZONE } from '../../support/objects.js';
import { onePerNode, SHOP } from './ask.js';

/* The simulator is held to a real control plane elsewhere. Here, its short cut for replicas is held to the long way. */

const NODES = ['a1', 'a2', 'b1', 'b2', 'c1', 'c2'];
const selecting = (app) => ({ topologyKey: ZONE, labelSelector: { matchLabels: { app } } });
const RULES = {
  none: () => ({}),
  apart: onePerNode,
  avoiding: () => onePerNode('app-0'),
  spread: (app) => ({
    topologySpreadConstraints: [{ maxSkew: 1, whenUnsatisfiable: 'DoNotSchedule', ...selecting(app) }],
  }),
  together: (app) => ({
    affinity: { podAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [selecting(app)] } },
  }),
  port: () => ({ container: { ports: [{ containerPort: 80, hostPort: 80 }] } }),
};

const workload = fc.record({
  rule: fc.constantFrom(...Object.keys(RULES)),
  cpu: fc.constantFrom('100m', '500m', '1'),
  priority: fc.constantFrom(-10, 0, 0, 100),
  on: fc.array(fc.constantFrom('a1', 'a2', ...NODES), { minLength: 3, maxLength: 8 }),
});
const cluster = fc.record({
  workloads: fc.array(workload, { minLength: 1, maxLength: 4 }),
  quota: fc.option(fc.integer({ min: 3, max: 20 })),
  change: fc.constantFrom('lose', 'drain'),
  variant: fc.nat(15),
});

function objectsOf({ workloads, quota }) {
  const deployments = workloads.map(({ rule, cpu, priority, on }, index) => {
    const app = `app-${index}`;
    const options = { replicas: on.length, requests: { cpu }, priority, ...RULES[rule](app) };
    return withPods(deployment(`shop/${app}`, options), on);
  });
  return [
    SHOP,
    NODES.map((name) => node(name, { zone: name[0], cpu: 3 })),
    deployments,
    quota ? object('v1', 'ResourceQuota', 'shop/budget', { spec: { hard: { pods: String(quota) } } }) : [],
  ];
}

async function outcomeOf({ change, variant, ...drawn }) {
  const scene = await Scene.of({ [change]: [`${ZONE}=a`] }, sourcesOf(objectsOf(drawn)));
  const { sandbox, results } = await new ForecastTrial(scene, variant).play();
  return {
    pods: sandbox.snapshot.tables.pods.all().map(({ name, uid, nodeName, ready }) => [name, uid, nodeName, ready]),
    victims: sandbox.preemptions.map(({ victim }) => victim.name),
    rollouts: [...results.values()].map(({ rollout }) => ({
      ...rollout,
      nodes: rollout.nodes.toSorted(),
      leftOver: rollout.leftOver.map(({ pod, stage }) => [pod.metadata.name, stage]),
    })),
  };
}

afterEach(() => vi.restoreAllMocks());

test('replicas that are placed as twins end up as they would one by one', async () => {
  const seen = { twins: 0, preemptions: 0, leftOver: 0 };
  const agrees = async (drawn) => {
    const shortCut = vi.spyOn(Sandbox.prototype, 'addTwinOf');
    const quick = await outcomeOf(drawn);
    seen.twins += shortCut.mock.results.filter(({ value }) => value).length;
    seen.preemptions += quick.victims.length;
    seen.leftOver += quick.rollouts.flatMap(({ leftOver }) => leftOver).length;
    shortCut.mockReturnValue(undefined);
    const slow = await outcomeOf(drawn);
    shortCut.mockRestore();
    expect(quick).toEqual(slow);
  };
  await fc.assert(fc.asyncProperty(cluster, agrees), { seed: 1, numRuns: 300 });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(20);
});
