import { describe, expect, it } from 'vitest';
import { codesOf, wordsOf } from '../../support/explain.js';
import { event, minutesAgo, node, taint } from '../../support/objects.js';
import { touchedBy } from '../causes/add-ons.js';
import { api, ask, nodeClaim, nodePool, nomination, refusal } from './karpenter-objects.js';
import { joined, unready } from './new-nodes.js';

const labels = { 'karpenter.sh/nodepool': 'work' };
const system = node('system', { taints: ['CriticalAddonsOnly=true:NoSchedule'] });
const pods = api([null]);
const BOOTING = { Launched: 'True', Registered: 'Unknown' };
const JOINED = { Launched: 'True', Registered: 'True', Initialized: 'Unknown' };
const claimOf = (nodeName, minutes, states = JOINED) =>
  nodeClaim('work', minutes, states, { nodeName, suffix: nodeName.padEnd(5, 'x') });

describe('a NodeClaim that replaces another', () => {
  const replacement = [system, pods, nodeClaim('work', 1, BOOTING), nomination(pods, 'work-x7k2p', 1)];

  it('is not waited for when the first timed out', async () => {
    const diagnosis = await ask(replacement, nodePool('work'), nomination(pods, 'work-first', 16));
    expect(diagnosis).toMatchObject({ advice: 'act', causes: [{ code: 'karpenter-launch-failing' }] });
    expect(diagnosis.summary).toMatch(/do not join.*work-first/);
  });

  it('is not waited for when the first was for another pod', async () => {
    const launched = event(nodeClaim('work', 16, {}, { suffix: 'first' }), 'Launched', '', {
      type: 'Normal',
      minutes: 16,
    });
    expect((await ask(replacement, nodePool('work'), launched)).advice).toBe('act');
  });

  it('is waited for when the first only found no capacity', async () => {
    const first = nodeClaim('work', 2, {}, { suffix: 'first' });
    const error = event(first, 'InsufficientCapacityError', 'no spot capacity', { minutes: 2 });
    const diagnosis = await ask(replacement, nodePool('work'), nomination(pods, 'work-first', 2), error);
    expect(diagnosis.causes[0]).toMatchObject({ waiting: 'scale-up', waitUntil: minutesAgo(-14) });
  });

  it('is waited for when the pool has been edited since', async () => {
    const diagnosis = await ask(replacement, nodePool('work', { minutes: 5 }), nomination(pods, 'work-first', 16));
    expect(diagnosis.advice).toBe('wait');
  });
});

describe('a node that has joined', () => {
  const gate = 'example.test/setup:NoSchedule';
  const gated = nodePool('work', { startupTaints: [taint(gate)] });
  const held = (name, minutes) => [joined(name, minutes, { labels, taints: [gate] }), claimOf(name, minutes)];

  it('is waited for while it is new, with no network plugin to be seen', async () => {
    const diagnosis = await ask(system, pods, nodePool('work'), unready('n1', 0.2, { labels }), claimOf('n1', 1));
    expect(diagnosis).toMatchObject({ advice: 'wait', causes: [{ code: 'karpenter-adding-node' }], fixes: [] });
  });

  it('is waited for while its start-up taint is new, and the taint is never tolerated', async () => {
    const [early, late] = [
      await ask(system, pods, gated, held('n1', 1)),
      await ask(system, pods, gated, held('n1', 9)),
    ];
    expect([early.advice, late.advice]).toEqual(['wait', 'act']);
    expect(late.fixes[0].title).toContain('should lift the taint `example.test/setup`');
    expect([...touchedBy(early), ...touchedBy(late)]).toEqual([]);
  });

  it.each([
    ['keeps its start-up taint', [gated, held('n1', 20), held('n2', 0.2)]],
    [
      'has no network',
      [
        nodePool('work'),
        unready('n1', 20, { labels }),
        claimOf('n1', 20),
        unready('n2', 0.2, { labels }),
        claimOf('n2', 1),
      ],
    ],
  ])('is not waited for when the one before it %s', async (_, objects) => {
    expect((await ask(system, pods, objects, nomination(pods, 'work-n2xxx', 1))).advice).toBe('act');
  });

  it('is called unfit when it is smaller than Karpenter thinks, and a slight cut is offered', async () => {
    const objects = api([null], { requests: { 'ephemeral-storage': '101Gi' } });
    const diagnosis = await ask(
      objects,
      nodePool('work'),
      joined('n1', 4, { labels }),
      claimOf('n1', 5, { Initialized: 'True' }),
      nodeClaim('work', 1, BOOTING),
      nomination(objects, 'work-n1xxx', 5),
      nomination(objects, 'work-x7k2p', 1),
    );
    expect(diagnosis.advice).toBe('act');
    expect(wordsOf(diagnosis)).toContain('n1 has 100Gi of ephemeral storage, and the pod requests 101Gi');
    expect(diagnosis.fixes[0]).toMatchObject({ proof: 'simulated', title: expect.stringContaining('to 100Gi') });
  });
});

describe('a refusal for a limit', () => {
  const refused = refusal(pods, 'all available instance types exceed limits for nodepool (NodePool=work)', {
    minutes: 2,
  });
  const limited = (cpu, used, minutes?) =>
    nodePool('work', { minutes, limits: { cpu }, status: { resources: { cpu: used, nodes: String(used / 4) } } });

  it('no longer holds once the limit is raised', async () => {
    expect((await ask(system, pods, refused, limited(16, 8, 0.1))).advice).toBe('wait');
  });

  it('no longer holds once a later NodeClaim has used the new room up', async () => {
    expect((await ask(system, pods, refused, limited(12, 12, 1), nodeClaim('work', 0.5, BOOTING))).advice).toBe('wait');
  });

  it('still holds when the limit is raised by less than a machine', async () => {
    expect((await ask(system, pods, refused, limited('11500m', 8, 0.1))).summary).toContain('too little for a machine');
  });

  it('is no warning once the new node is ready', async () => {
    const diagnosis = await ask(system, pods, refused, limited(12, 12, 1), joined('n1', 0.5, { labels }));
    expect(diagnosis).toMatchObject({ advice: 'wait', causes: [{ code: 'fits-a-node' }] });
  });

  it('gives way to a node that someone else has just added', async () => {
    expect((await ask(system, pods, refused, limited(8, 8), unready('other', 0.2))).advice).toBe('wait');
  });

  it('holds beside a NodeClaim that Karpenter already knew of', async () => {
    const diagnosis = await ask(system, pods, refused, limited(8, 8), nodeClaim('work', 3, BOOTING));
    expect(codesOf(diagnosis)).toEqual(['karpenter-no-pool']);
  });
});
