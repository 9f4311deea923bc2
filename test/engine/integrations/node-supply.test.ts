import { expect, it } from 'vitest';
import { stringify } from 'yaml';
import { wouldAddNode } from '../../../src/engine/integrations/index.js';
import { sourcesOf } from '../../support/explain.js';
import { node, object, pod } from '../../support/objects.js';
import { nodePool } from './karpenter-objects.js';

const status = (...groups) => {
  const nodeGroups = groups.map(([name, cloudProviderTarget, maxSize]) => ({
    name,
    health: { cloudProviderTarget, maxSize },
  }));
  return object('v1', 'ConfigMap', 'kube-system/cluster-autoscaler-status', {
    data: { status: stringify({ nodeGroups }) },
  });
};
const limited = nodePool('main', { limits: { cpu: 12 }, status: { resources: { cpu: '4' } } });

it.each([
  ['no autoscaler', [], 1, 'no'],
  ['a pool with room for all', limited, 2, 'yes'],
  ['a pool whose limit comes first', limited, 3, 'no'],
  ['a tainted pool', nodePool('main', { taints: [{ key: 'gpu', effect: 'NoSchedule' }] }), 1, 'no'],
  ['a group with room for all', status(['web', 1, 3]), 2, 'yes'],
  ['a group whose maximum comes first', status(['web', 1, 3]), 3, 'no'],
  ['a group that has no node to go by', status(['web', 1, 1], ['other', 0, 3]), 1, 'unknown'],
])('with %s', async (_, objects, replicas, answer) => {
  const full = [node('web-1'), pod('shop/old', { on: 'web-1', requests: { cpu: '3' } })];
  const unplaced = { ...sourcesOf([full, objects]), pod: pod('shop/new', { requests: { cpu: '3' } }) };
  expect((await wouldAddNode(unplaced, replicas)).answer).toBe(answer);
});
