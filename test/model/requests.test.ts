import { expect, test } from 'vitest';
import { heldBy, requestsOf } from '../../src/model/requests.js';
import { pod } from '../support/objects.js';

const container = (name, cpu, more = {}) => ({ name, resources: { requests: { cpu } }, ...more });
const sidecar = (cpu) => container('sidecar', cpu, { restartPolicy: 'Always' });
const main = { requests: { cpu: '1' } };

test.each([
  ['containers add up', { containers: [container('a', '1'), container('b', '250m')] }, 1250n],
  [
    'the largest init container counts if it exceeds them',
    { ...main, initContainers: [container('a', '2'), container('b', '3')] },
    3000n,
  ],
  ['a sidecar adds to the containers', { ...main, initContainers: [sidecar('500m')] }, 1500n],
  [
    'a sidecar adds to an init container after it',
    { ...main, initContainers: [sidecar('500m'), container('a', '2')] },
    2500n,
  ],
  [
    'a sidecar does not add to an init container before it',
    { ...main, initContainers: [container('a', '2'), sidecar('500m')] },
    2000n,
  ],
  ['a pod-level request replaces the containers’', { ...main, resources: { requests: { cpu: '3' } } }, 3000n],
  ['a pod-level request leaves other resources alone', { ...main, resources: { requests: { memory: '1Gi' } } }, 1000n],
  [
    'overhead comes on top of a pod-level request',
    { resources: { requests: { cpu: '3' } }, overhead: { cpu: '250m' } },
    3250n,
  ],
  [
    'the sum is rounded up once, not per container',
    { containers: [container('a', '400u'), container('b', '400u')] },
    1n,
  ],
])('%s', (_, spec, millicores) => {
  expect(requestsOf(pod('shop/p', spec)).cpu).toBe(millicores);
});

test.each([
  ['a shrinking pod holds its old size', '2', '1', undefined, 2000n],
  ['a pod holds what the kubelet has allocated', '500m', '3', undefined, 3000n],
  ['a deferred resize holds the new size', '500m', '500m', 'Deferred', 1000n],
  ['an infeasible resize holds only the old size', '500m', '500m', 'Infeasible', 500n],
])('%s, while the same pod as a newcomer asks for its spec', (_, actual, allocated, reason, millicores) => {
  const containerStatuses = [
    { name: 'main', resources: { requests: { cpu: actual } }, allocatedResources: { cpu: allocated } },
  ];
  const conditions = reason ? [{ type: 'PodResizePending', status: 'True', reason }] : [];
  const resizing = pod('shop/p', { on: 'a', ...main, status: { containerStatuses, conditions } });
  expect([heldBy(resizing).cpu, requestsOf(resizing).cpu]).toEqual([millicores, 1000n]);
});

test.each([
  ['a pod-level resize downwards holds the old size until it is done', '3', undefined, 3000n],
  ['a pod-level resize upwards holds the new size', '1', 'Deferred', 2000n],
  ['an infeasible pod-level resize holds only the old size', '1', 'Infeasible', 1000n],
])('%s', (_, cpu, reason, millicores) => {
  const conditions = reason ? [{ type: 'PodResizePending', status: 'True', reason }] : [];
  const status = { conditions, resources: { requests: { cpu, memory: '9' } }, allocatedResources: { cpu } };
  const spec = { resources: { requests: { cpu: '2' } }, requests: { memory: '5' } };
  expect(heldBy(pod('shop/p', { on: 'a', ...spec, status }))).toEqual({ cpu: millicores, memory: 5n });
});
