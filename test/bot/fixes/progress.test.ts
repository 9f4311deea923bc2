import { expect, test } from 'vitest';
import { baselineOf, progressOf } from '../../../src/bot/fixes/progress.js';
import { sourcesOf } from '../../support/explain.js';
import { deployment, node, pod, revision, withPods } from '../../support/objects.js';

const subject = { kind: 'Deployment', namespace: 'shop', name: 'api' };
const api = deployment('shop/api', { replicas: 2, metadata: { generation: 3 } });
const snapshotOf = (...objects) => sourcesOf([node('n1'), ...objects]).snapshot;
const before = baselineOf(subject, snapshotOf(withPods(api, ['n1', 'n1']), revision(api, 2, [null])));

function progress(status, ...revisions) {
  return progressOf(subject, { ...api, status }, snapshotOf(api, ...revisions), before);
}

test.each([
  [
    'the controller has not seen the patch',
    { observedGeneration: 2, replicas: 2, updatedReplicas: 2, readyReplicas: 2 },
  ],
  ['no new pod exists yet', { observedGeneration: 3, replicas: 2, updatedReplicas: 0, readyReplicas: 2 }],
])('old pods that still serve are no success while %s', (_, status) => {
  expect(progress(status, revision(api, 1, ['n1', 'n1']))).toMatchObject({ state: 'waiting', scheduled: [] });
});

test('it is ready once the new pods are', () => {
  const status = { observedGeneration: 3, replicas: 2, updatedReplicas: 2, readyReplicas: 2 };
  const { state, scheduled } = progress(status, revision(api, 3, ['n1', 'n1']));
  expect([state, scheduled.length]).toEqual(['ready', 2]);
});

test('what blocks now is asked of a new pod, not of the one that was stuck before', () => {
  expect(progress({}, revision(api, 2, [null]), revision(api, 3, [null])).straggler.name).toBe('api-r3-0');
});

test('deleted, or scaled to zero, is not ready', () => {
  const off = deployment('shop/api', { replicas: 0 });
  expect(progressOf(subject, undefined, snapshotOf(), before).state).toBe('gone');
  expect(progressOf(subject, off, snapshotOf(off), before).state).toBe('idle');
});

test.each([
  ['Succeeded', 'ready'],
  ['Failed', 'waiting'],
])('a bare pod that has %s is %s', (phase, state) => {
  const snapshot = snapshotOf(pod('shop/api', { on: 'n1', status: { phase, conditions: [] } }));
  expect(progressOf({ ...subject, kind: 'Pod' }, undefined, snapshot, { podsBefore: {} }).state).toBe(state);
});
