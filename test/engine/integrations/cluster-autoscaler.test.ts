import { describe, expect, it } from 'vitest';
import { stringify } from 'yaml';
import { codesOf, explain, wordsOf } from '../../support/explain.js';
import { deployment, event, node, object, withPods } from '../../support/objects.js';
import { JUST_CREATED, touchedBy } from '../causes/add-ons.js';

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
  event(objects.at(-1), reason, message, { source: 'cluster-autoscaler', type: 'Normal', minutes });
const declined = (objects, reasons, minutes) =>
  said(objects, 'NotTriggerScaleUp', `pod didn't trigger scale-up: ${reasons}`, minutes);
const triggered = (objects, group, minutes) =>
  said(objects, 'TriggeredScaleUp', `pod triggered scale-up: [{${group} 0->1 (max: 9)}]`, minutes);
const ask = (...objects) => explain('shop/deployment/api', [nodes, objects]);

describe('autoscaler-at-maximum', () => {
  it.each([asYaml, asText])('names the group that suits the pod, not its namesake (%o)', async (format) => {
    const diagnosis = await ask(full, format(['eks-web-1f2e', 1, 5], ['eks-web-spot-9a8b', 1, 1]));
    expect(diagnosis.causes[0]).toMatchObject({ code: 'autoscaler-at-maximum', autoscalerRefused: true });
    expect(wordsOf(diagnosis)).toContain('eks-web-spot-9a8b has 1 of at most 1 node');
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
    expect(touchedBy(raised)).toEqual([]);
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

  it('knows that an expendable pod gets no node', async () => {
    const diagnosis = await ask(app(['n2', null], 'web-spot', { priority: -100 }), asYaml(['eks-web-spot-9a8b', 1, 4]));
    expect(wordsOf(diagnosis, 'autoscaler-no-group')).toContain('below the cut-off of -10');
  });

  it('lists a status that cannot be parsed', async () => {
    expect((await ask(full, statusMap('nodeGroups: 3'))).notChecked.join()).toContain('could not be parsed');
  });
});
