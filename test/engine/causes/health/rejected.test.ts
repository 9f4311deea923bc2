import { describe, expect, it } from 'vitest';
import { codesOf, explain, wordsOf } from '../../../support/explain.js';
import {
  deployment,
  event,
  minutesAgo,
  node,
  object,
  statefulSet,
  waiting,
  withPods,
} from '../../../support/objects.js';
import { writesOf } from '../startup/assigned.js';

const message = "Node didn't have enough resource: cpu, requested: 6000, used: 0, capacity: 4000";
const on = (status, minutes) => ({ on: 'n1', status, metadata: { creationTimestamp: minutesAgo(minutes) } });
const rejected = (minutes) =>
  on({ phase: 'Failed', conditions: [], reason: 'OutOfcpu', message: `Pod was rejected: ${message}` }, minutes);
const unseen = on({ phase: 'Pending', conditions: [] }, 0);
const pinned = deployment('shop/api', { nodeName: 'n1', requests: { cpu: '6' } });
const ask = (pods) => explain('shop/deploy/api', [node('n1'), node('n2', { cpu: 8 }), withPods(pinned, pods)]);

describe('a Deployment whose pods are rejected', () => {
  it.each([
    ['a pod that the kubelet has not seen yet', [unseen]],
    ['no pod at this moment', []],
  ])('is not waited for when it has %s', async (_, pods) => {
    const diagnosis = await ask([rejected(0.1), rejected(0.2), rejected(0.3), ...pods]);
    expect([codesOf(diagnosis), diagnosis.advice]).toEqual([['pod-rejected'], 'act']);
    expect(wordsOf(diagnosis)).toMatch(/requests 6 CPU, and the node has only 4 CPU.*3 failed pods/s);
    expect(writesOf(diagnosis)).toEqual({ '/spec/template/spec/nodeName': undefined });
  });

  it('is not sent to the scheduler when no node is big enough', async () => {
    const { fixes } = await explain('shop/deploy/api', [node('n1'), withPods(pinned, [rejected(0.1), rejected(0.2)])]);
    expect(fixes.map(({ title }) => title)).toEqual([expect.stringMatching(/^Lower the pod's CPU request/)]);
  });

  it.each([
    ['one rejection', [rejected(0.1), unseen]],
    ['old rejections', [rejected(300), rejected(301), unseen]],
    ['a pod that the kubelet has taken', [rejected(0.1), rejected(0.2), on(waiting('ContainerCreating'), 0)]],
  ])('is not given up on after %s', async (_, pods) => {
    expect(codesOf(await ask(pods))).not.toContain('pod-rejected');
  });
});

it("remembers a StatefulSet's rejected pods by the events under their name", async () => {
  const [set, current] = withPods(statefulSet('shop/db'), [unseen]);
  const earlier = [1, 2].map((minutes) =>
    event({ ...current, metadata: { ...current.metadata, uid: `gone-${minutes}` } }, 'OutOfcpu', message, { minutes }),
  );
  expect(codesOf(await explain('shop/sts/db', [node('n1'), set, current, earlier]))).toEqual(['pod-rejected']);
});

describe('a namespace that is being deleted', () => {
  const deletedAgo = (minutes, ...objects) =>
    explain('shop/deploy/api', [
      object('v1', 'Namespace', 'shop', { metadata: { deletionTimestamp: minutesAgo(minutes) } }),
      withPods(deployment('shop/api'), []),
      objects,
    ]);

  it('explains missing pods, and is waited for at first', async () => {
    const diagnosis = await deletedAgo(1);
    expect([codesOf(diagnosis), diagnosis.advice]).toEqual([['namespace-terminating'], 'wait']);
    expect((await deletedAgo(30)).advice).toBe('act');
  });

  it('is followed to the pod that holds it up', async () => {
    const lingering = withPods(deployment('shop/web'), [{ on: 'n1', metadata: { deletionTimestamp: minutesAgo(1) } }]);
    const diagnosis = await deletedAgo(2, node('n1', { conditions: { Ready: 'Unknown' } }), lingering);
    expect(wordsOf(diagnosis)).toMatch(/waits for Pod shop\/web-r1-0.*n1 is NotReady/s);
    expect([diagnosis.advice, diagnosis.fixes.flatMap(({ steps }) => steps)]).toEqual(['act', []]);
  });
});
