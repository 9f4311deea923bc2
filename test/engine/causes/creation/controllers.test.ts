import { describe, expect, it } from 'vitest';
import { codesOf, explain, wordsOf } from '../../../support/explain.js';
import {
  CONTROL_PLANE,
  daemonSet,
  deployment,
  event,
  job,
  minutesAgo,
  node,
  statefulSet,
  withPods,
} from '../../../support/objects.js';
import { offersSteps, writesOf } from '../startup/assigned.js';
import { quota } from './refused.js';

const about = (workload, ...objects) =>
  explain(`shop/${workload.kind}/${workload.metadata.name}`, [
    node('n1', { labels: { disk: 'fast-ssd' } }),
    workload,
    objects,
  ]);

describe('a StatefulSet', () => {
  it('creates no pod while its claim is refused', async () => {
    const set = statefulSet('shop/db');
    const message =
      'create Claim data-db-0 for Pod db-0 in StatefulSet db failed error: persistentvolumeclaims "data-db-0" is forbidden: exceeded quota: budget, requested: requests.storage=20Gi, used: requests.storage=0, limited: requests.storage=5Gi';
    const diagnosis = await about(set, event(set, 'FailedCreate', message), quota({ 'requests.storage': '5Gi' }, {}));
    expect(codesOf(diagnosis)).toEqual(['claim-not-created']);
    expect(wordsOf(diagnosis)).toMatch(/data-db-0.*0Gi of 5Gi in use, and 20Gi more/);
  });

  it('waits for a pod that will not go', async () => {
    const stuck = { on: 'n1', metadata: { deletionTimestamp: minutesAgo(30), finalizers: ['example.test/hold'] } };
    const diagnosis = await about(...withPods(statefulSet('shop/db', { replicas: 2 }), [stuck]));
    expect(codesOf(diagnosis)).toEqual(['waits-for-ordinal']);
    expect(wordsOf(diagnosis)).toMatch(/db-0 is still terminating.*example.test\/hold/);
  });

  it('notes the replicas that wait behind a Pending one, unless it is parallel', async () => {
    const notes = async (spec) =>
      (await about(...withPods(statefulSet('shop/db', { replicas: 3, spec }), [null]))).notes.join();
    expect(await notes({})).toContain('2 more replicas');
    expect(await notes({ podManagementPolicy: 'Parallel' })).not.toContain('more replicas');
  });
});

describe('a DaemonSet without nodes', () => {
  it('has its selector corrected', async () => {
    const diagnosis = await about(daemonSet('shop/agent', { nodeSelector: { disk: 'fastssd' } }));
    expect(codesOf(diagnosis)).toEqual(['daemonset-has-no-nodes']);
    expect(writesOf(diagnosis)).toEqual({ '/spec/template/spec/nodeSelector/disk': 'fast-ssd' });
  });

  it.each([
    ['team=ml:NoSchedule', true],
    [`${CONTROL_PLANE}:NoSchedule`, false],
  ])('is offered a toleration for %s: %s', async (taint, offered) => {
    const diagnosis = await explain('shop/ds/agent', [node('n1', { taints: [taint] }), daemonSet('shop/agent')]);
    expect([codesOf(diagnosis), offersSteps(diagnosis)]).toEqual([['daemonset-has-no-nodes'], offered]);
  });
});

describe('a workload that wants no pod', () => {
  const ended = (type, reason) => ({ ...job('shop/load'), status: { conditions: [{ type, status: 'True', reason }] } });

  it.each([
    [['workload-suspended'], deployment('shop/api', { spec: { paused: true } })],
    [['workload-suspended'], job('shop/load', { spec: { suspend: true } })],
    [['scaled-to-zero'], deployment('shop/api', { replicas: 0 })],
    [['job-failed'], ended('Failed', 'BackoffLimitExceeded')],
    [[], ended('Complete')],
  ])('is %j', async (codes, workload) => {
    expect(codesOf(await about(workload))).toEqual(codes);
  });

  it('is left to Kueue when Kueue suspended it', async () => {
    const queued = job('shop/load', { labels: { 'kueue.x-k8s.io/queue-name': 'main' }, spec: { suspend: true } });
    expect(codesOf(await about(queued))).not.toContain('workload-suspended');
  });
});
