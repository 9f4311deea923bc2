import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { codesOf, explain, wordsOf } from '../../support/explain.js';
import { daemonSet, deployment, event, minutesAgo, node, object, withPods } from '../../support/objects.js';
import { JUST_CREATED, touchedBy } from '../causes/add-ons.js';
import { joined, unready } from './new-nodes.js';

const statusMap = (status, annotations) =>
  object('v1', 'ConfigMap', 'kube-system/cluster-autoscaler-status', { annotations, data: { status } });

/** A group is `[name, size, maximum, scale-up state, error]`. */
function asYaml(...groups) {
  const nodeGroups = groups.map(([name, size, maxSize, status = 'NoActivity', errorMessage]) => ({
    name,
    health: { status: 'Healthy', cloudProviderTarget: size || undefined, maxSize },
    scaleUp: { status, backoffInfo: { errorMessage } },
  }));
  return statusMap(stringify({ autoscalerStatus: 'Running', nodeGroups }));
}
function asText(...groups) {
  const blocks = groups.map(
    ([name, size, maxSize, status = 'NoActivity']) =>
      `  Name:        ${name}\n  Health:      Healthy (ready=${size} cloudProviderTarget=${size} (minSize=0, maxSize=${maxSize}))\n  ScaleUp:     ${status} (ready=${size})\n`,
  );
  return statusMap(
    `Cluster-autoscaler status at 2026-03-01 11:59:50.123456789 +0000 UTC:\nCluster-wide:\n  Health: Healthy\n\nNodeGroups:\n${blocks.join('\n')}`,
  );
}

const POOL = 'eks.amazonaws.com/nodegroup';
const nodes = [node('n1', { labels: { [POOL]: 'web' } }), node('n2', { labels: { [POOL]: 'web-spot' } })];
const app = (pods, pool, options) =>
  withPods(
    deployment('shop/api', {
      replicas: pods.length,
      requests: { cpu: '3' },
      nodeSelector: { [POOL]: pool },
      ...options,
    }),
    pods,
  );
const full = app(['n2', null], 'web-spot');
const said = (objects, reason, message, minutes = 1) =>
  objects
    .filter(({ kind, spec }) => kind === 'Pod' && !spec.nodeName)
    .map((pod) => event(pod, reason, message, { source: 'cluster-autoscaler', type: 'Normal', minutes }));
const declined = (objects, reasons, minutes) =>
  said(objects, 'NotTriggerScaleUp', `pod didn't trigger scale-up: ${reasons}`, minutes);
const triggered = (objects, group, minutes) =>
  said(objects, 'TriggeredScaleUp', `pod triggered scale-up: [{${group} 0->1 (max: 9)}]`, minutes);
const ask = (...objects) => explain('shop/deployment/api', [nodes, objects]);

const spot = { labels: { [POOL]: 'web-spot' } };
const controller = (...args) => withPods(deployment('kube-system/cluster-autoscaler', { container: { args } }), ['n1']);

describe('autoscaler-at-maximum', () => {
  it('counts the nodes that all the replicas need, less those that are starting', async () => {
    const objects = app(['n2', null, null, null], 'web-spot');
    const diagnosis = await ask(
      objects,
      unready('n3', 0.2, spot),
      declined(objects, '1 max node group size reached', 0.1),
      asYaml(['eks-web-spot-9a8b', 2, 2, 'InProgress']),
    );
    expect(diagnosis.advice).toBe('act');
    expect(diagnosis.fixes[0].title).toContain('from 2 to 4, for 2 more nodes');
  });

  it('reads the limit on all nodes from the flag, as older releases do not report it on the pod', async () => {
    const diagnosis = await ask(full, controller('--max-nodes-total=2'), asYaml(['eks-web-spot-9a8b', 1, 4]));
    expect(diagnosis.fixes[0].title).toContain('(`--max-nodes-total`) from 2 to 3');
  });

  it.each([asYaml, asText])('names the group that suits the pod, not its namesake (%o)', async (format) => {
    const diagnosis = await ask(full, format(['eks-web-1f2e', 1, 5], ['eks-web-spot-9a8b', 1, 1]));
    expect(diagnosis.causes[0]).toMatchObject({ code: 'autoscaler-at-maximum', autoscalerRefused: true });
    expect(wordsOf(diagnosis)).toMatch(/eks-web-spot-9a8b, .* maximum size of 1 node/);
  });

  it.each([
    ['gke-prod-big-1a2b-x9z1', 'https://example.test/zones/a/instanceGroups/gke-prod-big-1a2b-grp'],
    ['aks-big-1234-vmss000000', 'aks-big-1234-vmss'],
  ])('maps the node %s to its group by name', async (name, group) => {
    const objects = withPods(deployment('shop/api', { replicas: 2, requests: { cpu: '6' } }), [name, null]);
    const diagnosis = await ask(node(name, { cpu: 8 }), objects, asYaml([group, 1, 1], ['eks-web-1f2e', 1, 5]));
    expect(diagnosis.summary).toContain(`\`${group.split('/').at(-1)}\`, the node group that suits`);
  });

  it('goes by the event where there is no status', async () => {
    expect(codesOf(await ask(full, declined(full, '1 max node group size reached')))[0]).toBe('autoscaler-at-maximum');
    expect((await ask(full, declined(full, '2 max cluster cpu, memory limit reached'))).summary).toContain(
      'whole cluster',
    );
  });

  it('disregards the event once the maximum has been raised, or when it is old', async () => {
    const raised = await ask(
      full,
      declined(full, '1 max node group size reached'),
      asYaml(['eks-web-spot-9a8b', 1, 4]),
    );
    expect(codesOf(raised)).not.toContain('autoscaler-at-maximum');
    expect(raised.advice).toBe('wait');
    expect(codesOf(await ask(full, declined(full, '1 max node group size reached', 55)))).not.toContain(
      'autoscaler-at-maximum',
    );
  });
});

describe('autoscaler-scaling-up', () => {
  const fromZero = (entry) => app([entry], 'webs');

  it('says to wait, and changes nothing', async () => {
    const objects = fromZero(null);
    const diagnosis = await ask(
      objects,
      declined(objects, '1 max node group size reached', 9),
      triggered(objects, 'eks-webs-77', 2),
    );
    expect(diagnosis.causes[0]).toMatchObject({ code: 'autoscaler-scaling-up', waiting: 'scale-up' });
    expect(touchedBy(diagnosis)).toEqual([]);
  });

  it.each([JUST_CREATED, null])('takes no selector for a group at zero for a typo, before any event', async (entry) => {
    const diagnosis = await ask(fromZero(entry), asYaml(['eks-web-1f2e', 1, 5], ['eks-webs-77', 0, 5]));
    expect(diagnosis.summary).toContain('eks-webs-77');
    expect(touchedBy(diagnosis)).toEqual([]);
  });

  it('waits for the first scan where a group at zero may suit the pod, and no longer', async () => {
    const status = asYaml(['eks-web-1f2e', 1, 5], ['eks-batch-77', 0, 5]);
    expect((await ask(app([JUST_CREATED], 'analytics'), status)).advice).toBe('wait');
    expect((await ask(app([null], 'analytics'), status)).advice).toBe('act');
  });

  it('waits for the first scan where all groups are at zero, beside a system node', async () => {
    const system = node('system', { taints: ['CriticalAddonsOnly=true:NoSchedule'] });
    const objects = [system, withPods(deployment('shop/api'), [JUST_CREATED]), asYaml(['eks-web-1f2e', 0, 5])];
    expect((await explain('shop/deployment/api', objects)).advice).toBe('wait');
  });

  it('allows for the delay that the autoscaler gives a new pod', async () => {
    const diagnosis = await ask(full, controller('--new-pod-scale-up-delay=20m'), asYaml(['eks-web-spot-9a8b', 1, 4]));
    expect(diagnosis.causes[0]).toMatchObject({ waiting: 'scale-up', waitUntil: minutesAgo(-9), lacksRoom: true });
  });

  it.each([
    [0.2, 'wait'],
    [8, 'act'],
  ])('with a node that has been unready for %s minutes, says to %s', async (minutes, advice) => {
    const scaling = [
      triggered(full, 'eks-web-spot-9a8b', minutes + 1),
      asYaml(['eks-web-spot-9a8b', 2, 4, 'InProgress']),
    ];
    expect((await ask(full, scaling, unready('n3', minutes, spot))).advice).toBe(advice);
  });

  it('offers no shrinking while the group can grow', async () => {
    expect(touchedBy(await ask(full, asYaml(['eks-web-spot-9a8b', 1, 4])))).toEqual([]);
  });

  it('still corrects a typo that no group answers to', async () => {
    const diagnosis = await ask(
      app([JUST_CREATED], 'web-sopt'),
      asYaml(['eks-web-spot-9a8b', 1, 4], ['eks-gpu-1', 0, 4]),
    );
    expect(diagnosis.fixes[0].diff).toContain('web-spot');
  });
});

describe('autoscaler-failing', () => {
  it("gives the cloud's error for a group in back-off, after a scale-up was triggered", async () => {
    const diagnosis = await ask(
      full,
      triggered(full, 'eks-web-spot-9a8b', 4),
      asYaml(['eks-web-spot-9a8b', 1, 4, 'Backoff', 'out of spot capacity']),
    );
    expect(codesOf(diagnosis)[0]).toBe('autoscaler-failing');
    expect(diagnosis.summary).toMatch(/back-off.*out of spot capacity/);
    expect(touchedBy(diagnosis)).toEqual([]);
  });

  it('finds the error among the events of the older status', async () => {
    const status = asText(['eks-web-spot-9a8b', 1, 4, 'Backoff']);
    const failure = event(
      status,
      'FailedToScaleUpGroup',
      'Scale-up failed for group eks-web-spot-9a8b: quota exceeded',
    );
    expect((await ask(full, status, failure)).summary).toContain('quota exceeded');
  });

  it('stops waiting when the new node has a taint that the group does not declare', async () => {
    const scaling = [triggered(full, 'eks-web-spot-9a8b', 2), asYaml(['eks-web-spot-9a8b', 2, 4, 'InProgress'])];
    const tainted = joined('n3', 1, { ...spot, taints: ['example.test/gate:NoSchedule'] });
    expect((await ask(full, scaling, tainted)).summary).toContain('More of the same will not help');
    expect((await ask(full, scaling, tainted, controller('--startup-taint=example.test/gate'))).advice).toBe('wait');
  });

  it('keeps the selector of a group at zero that is in back-off', async () => {
    const objects = app([null], 'cheap');
    const diagnosis = await ask(
      objects,
      declined(objects, "1 node(s) didn't match Pod's node affinity/selector, 1 in backoff after failed scale-up"),
      asYaml(['eks-web-1f2e', 1, 5], ['eks-batch-77', 0, 5, 'Backoff', 'out of capacity']),
    );
    expect(diagnosis.summary).toMatch(/eks-batch-77.*out of capacity/);
    expect(touchedBy(diagnosis)).toEqual([]);
  });

  it('stops waiting for a node that never came', async () => {
    const diagnosis = await ask(full, triggered(full, 'eks-web-spot-9a8b', 40));
    expect(diagnosis.summary).toContain('40 minutes ago');
    expect(diagnosis.advice).toBe('act');
  });

  it('sees that the autoscaler is not running', async () => {
    const { status } = asYaml(['eks-web-spot-9a8b', 1, 4]).data;
    const old = statusMap(status, {
      'cluster-autoscaler.kubernetes.io/last-updated': '2026-03-01 10:00:00.5 +0100 CET',
    });
    expect((await ask(full, old)).summary).toContain('last wrote its status 3 hours ago');
    expect(
      (await ask(full, withPods(deployment('kube-system/cluster-autoscaler', { replicas: 0 }), []))).summary,
    ).toContain('scaled to zero');
  });
});

describe('autoscaler-no-group', () => {
  it('follows the mistake that it refuses, and is mentioned in the summary', async () => {
    const objects = app([null], 'web', { requests: { cpu: '500' } });
    const diagnosis = await ask(
      objects,
      declined(objects, '1 Insufficient cpu, 1 max node group size reached'),
      asYaml(['eks-web-1f2e', 1, 5], ['eks-web-spot-9a8b', 1, 1]),
    );
    expect(codesOf(diagnosis).indexOf('autoscaler-no-group')).toBeGreaterThan(0);
    expect(diagnosis.summary).toContain('cluster-autoscaler');
    expect(diagnosis.fixes[0].diff).toContain('500m');
  });

  it.each([
    ['batch', '1 node(s) had untolerated taint {dedicated: batch}', 'Tolerate `dedicated=batch`', 'modelled'],
    ['nightly', '1 node(s) had untolerated taint {dedicated: batch}', 'if the pod is meant for that group', 'unproven'],
    ['batch', '1 node(s) had untolerated taint(s)', 'Look up the taints of the node group `eks-batch-77`', 'unproven'],
    ['nightly', '1 Insufficient cpu', 'Use machines with more CPU in the node group `eks-batch-77`', 'unproven'],
  ])('consults a group at zero for the pool %s: %s', async (pool, reason, title, proof) => {
    const objects = app([null], pool);
    const diagnosis = await ask(
      objects,
      declined(objects, reason),
      asYaml(['eks-web-1f2e', 1, 5], ['eks-batch-77', 0, 5]),
    );
    expect(diagnosis.fixes[0]).toMatchObject({ proof, title: expect.stringContaining(title) });
  });

  it('has a request cut to what a new node holds, not to what is left on a full one', async () => {
    const agent = withPods(daemonSet('kube-system/agent', { requests: { cpu: '800m' } }), ['n2']);
    const other = withPods(deployment('shop/other', { requests: { cpu: '3' } }), ['n2']);
    const objects = app([null], 'web-spot', { requests: { cpu: '3500m' } });
    const { fixes } = await ask(agent, other, objects, asYaml(['eks-web-spot-9a8b', 1, 4]));
    expect(fixes[0]).toMatchObject({ proof: 'modelled', title: expect.stringContaining('to 3200m') });
  });

  it('knows that an expendable pod gets no node', async () => {
    const diagnosis = await ask(app(['n2', null], 'web-spot', { priority: -100 }), asYaml(['eks-web-spot-9a8b', 1, 4]));
    expect(wordsOf(diagnosis, 'autoscaler-no-group')).toContain('below the cut-off of -10');
  });

  it('lists a status that cannot be parsed', async () => {
    expect((await ask(full, statusMap('nodeGroups: 3'))).notChecked.join()).toContain('could not be parsed');
  });
});
