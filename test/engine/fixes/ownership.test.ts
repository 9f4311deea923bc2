import { describe, expect, test } from 'vitest';
import { explain } from '../../support/explain.js';
import { deployment, job, node, object, pod, withPods } from '../../support/objects.js';
import { API } from '../../support/shapes.js';

const tainted = node('n', { taints: ['team=search:NoSchedule'] });
const ownedBy = ({ apiVersion, kind, metadata: { name, uid } }) => ({
  ownerReferences: [{ apiVersion, kind, name, uid, controller: true }],
});
const firstFix = async (target, objects, options) => (await explain(target, objects, options)).fixes[0];

describe('the fix goes to the object that owns the field', () => {
  test('a bare pod takes a toleration, for good', async () => {
    expect(await firstFix('shop/solo', [tainted, pod('shop/solo')])).toMatchObject({
      steps: [{ target: { kind: 'Pod' } }],
      reversible: false,
    });
  });

  test("a bare pod's selector is changed by hand", async () => {
    const fix = await firstFix('shop/solo', [
      node('n', { labels: { disk: 'ssd' } }),
      pod('shop/solo', { nodeSelector: { disk: 'SSD' } }),
    ]);
    expect(fix).toMatchObject({
      steps: [],
      commands: [],
      diff: expect.stringContaining('disk: ssd'),
      outcome: expect.stringContaining('create it again'),
    });
  });

  test('a bare pod is resized from 1.33 on', async () => {
    const objects = [node('n'), pod('shop/solo', { requests: { cpu: '500' } })];
    expect((await firstFix('shop/solo', objects, { version: 'v1.33.0' })).steps).toMatchObject([
      { target: { subresource: 'resize' } },
    ]);
    expect((await firstFix('shop/solo', objects, { version: 'v1.32.0' })).steps).toEqual([]);
  });

  test('a Job is changed by hand', async () => {
    expect(await firstFix('shop/job/load', [tainted, withPods(job('shop/load'), [null])])).toMatchObject({
      steps: [],
      outcome: expect.stringContaining('Job `shop/load`'),
    });
  });

  test('a CronJob is patched for its next run, and the stuck run is pointed out', async () => {
    const cron = object('batch/v1', 'CronJob', 'shop/nightly', {
      spec: { jobTemplate: { spec: job('shop/nightly').spec } },
    });
    const fix = await firstFix('shop/cronjob/nightly', [
      tainted,
      cron,
      withPods(job('shop/nightly-1', { metadata: ownedBy(cron) }), [null]),
    ]);
    expect(fix.proof).toBe('modelled');
    expect(fix.steps[0].body.at(-1).path).toBe('/spec/jobTemplate/spec/template/spec/tolerations');
    expect(fix.sideEffects.join()).toContain('delete Job `shop/nightly-1`');
  });

  test("an operator's Deployment is changed in the custom resource", async () => {
    const parent = object('example.test/v1', 'Storefront', 'shop/main');
    const diagnosis = await explain(API, [
      tainted,
      withPods(deployment('shop/api', { metadata: ownedBy(parent) }), [null]),
    ]);
    expect(diagnosis.workload.kind).toBe('Storefront');
    expect(diagnosis.fixes[0]).toMatchObject({
      steps: [],
      outcome: expect.stringContaining('Make the change in Storefront `shop/main`'),
    });
  });
});
