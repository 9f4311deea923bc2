import { describe, expect, it } from 'vitest';
import { codesOf, explain, wordsOf } from '../../../support/explain.js';
import { deployment, HOSTNAME, node, object, pod, revision, ZONE } from '../../../support/objects.js';
import { writesOf } from '../startup/assigned.js';
import { bound, claim, DRIVER, explainMounting, localClass, mounts, stepsOf, volume } from './volumes.js';

const zones = (c = {}) => [node('n1', { zone: 'a' }), node('n3', { zone: 'c', ...c })];
const inZoneC = bound('shop/data', { at: [ZONE, 'c'] });

describe('a bound volume', () => {
  it.each([
    [{ at: [ZONE, 'b'] }, 'zone b, where the cluster has no node'],
    [{ labels: { 'failure-domain.beta.kubernetes.io/zone': 'b' } }, 'zone b, where the cluster has no node'],
    [{ at: [HOSTNAME, 'n2'] }, 'local to node n2, and no such node exists'],
  ])('at %j has no node', async (place, words) => {
    const diagnosis = await explainMounting([bound('shop/data', place)], { nodes: zones() });
    expect([codesOf(diagnosis)[0], stepsOf(diagnosis)]).toEqual(['volume-has-no-node', []]);
    expect(wordsOf(diagnosis)).toContain(words);
  });

  it.each([
    [{ cordoned: true, taints: ['node.kubernetes.io/unschedulable:NoSchedule'] }, /zone c, and node n3 is cordoned\./],
    [{ cpu: 1 }, /zone c, and node n3 .*cpu/i],
    [
      { conditions: { Ready: 'Unknown' }, taints: ['node.kubernetes.io/unreachable:NoSchedule'] },
      /zone c, and node n3 .*unreachable/,
    ],
  ])('ties the pod to a node with %j', async (state, words) => {
    const diagnosis = await explainMounting([inZoneC], { nodes: zones(state), requests: { cpu: '2' } });
    expect(wordsOf(diagnosis, 'volume-confines-pod')).toMatch(words);
  });

  it('is followed by a selector that contradicts it', async () => {
    const diagnosis = await explainMounting([inZoneC], { nodes: zones(), nodeSelector: { [ZONE]: 'a' } });
    expect(Object.values(writesOf(diagnosis))).toEqual(['c']);
    expect(diagnosis.fixes[0].proof).toBe('simulated');
  });

  it('is not blamed when the pod fits nowhere anyway', async () => {
    const diagnosis = await explainMounting([inZoneC], { nodes: zones(), requests: { cpu: '9' } });
    expect(codesOf(diagnosis)).not.toContain('volume-confines-pod');
  });

  it('may be in another zone than the next', async () => {
    const diagnosis = await explainMounting([inZoneC, bound('shop/logs', { at: [ZONE, 'a'] })], {
      nodes: zones(),
      volumes: mounts('data', 'logs'),
    });
    expect(codesOf(diagnosis)).toEqual(['volumes-apart']);
    expect(wordsOf(diagnosis)).toContain('shop/data is in zone c and claim shop/logs is in zone a');
  });
});

describe('a free local volume', () => {
  const local = { storageClassName: 'local' };
  const on = (name) => [localClass, claim('shop/data', local), volume('disk', { ...local, at: [HOSTNAME, name] })];

  it('may name a node that does not exist', async () => {
    const diagnosis = await explainMounting(on('node-1'));
    expect(codesOf(diagnosis)).toEqual(['storage-out-of-reach']);
    expect(diagnosis.summary).toContain('node-1');
  });

  it('may be on a node that is tainted', async () => {
    const diagnosis = await explainMounting(on('n3'), { nodes: zones({ taints: ['team=ml:NoSchedule'] }) });
    expect(wordsOf(diagnosis)).toMatch(/free volume only on node n3.*team=ml/);
  });

  it('may be one too few', async () => {
    const diagnosis = await explainMounting([on('n1'), claim('shop/logs', local)], { volumes: mounts('data', 'logs') });
    expect(diagnosis.summary).toContain('another of them needs it too');
  });

  it('may not exist at all', async () => {
    expect(codesOf(await explainMounting([localClass, claim('shop/data', local)]))).toEqual(['no-matching-volume']);
  });
});

describe('other pods', () => {
  it("may fill a node's attachments", async () => {
    const limit = object('storage.k8s.io/v1', 'CSINode', 'n1', {
      spec: { drivers: [{ name: DRIVER, allocatable: { count: 1 } }] },
    });
    const other = [bound('shop/logs'), pod('shop/other', { on: 'n1', volumes: mounts('logs') })];
    expect(codesOf(await explainMounting([limit, other, bound('shop/data')]))).toEqual(['attach-limit-reached']);
  });

  const exclusive = bound('shop/data', { accessModes: ['ReadWriteOncePod'] });

  it('may hold a ReadWriteOncePod claim', async () => {
    const diagnosis = await explainMounting([exclusive, pod('shop/debug', { on: 'n1', volumes: mounts('data') })]);
    expect([codesOf(diagnosis), stepsOf(diagnosis)]).toEqual([['volume-in-use'], []]);
  });

  it('go first when they are the old pod of a rollout', async () => {
    const parent = deployment('shop/api', { volumes: mounts('data') });
    const diagnosis = await explain('shop/api-r2-0', [
      node('n1'),
      exclusive,
      parent,
      revision(parent, 1, ['n1']),
      revision(parent, 2, [null]),
    ]);
    expect(JSON.stringify(writesOf(diagnosis))).toContain('maxSurge');
    expect(diagnosis.fixes[0].proof).toBe('simulated');
  });
});
