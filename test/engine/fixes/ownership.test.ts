import { describe, expect, test } from 'vitest';
import { explain } from '../../support/explain.js';
import { deployment, job, node, object, pod, withPods } from '../../support/objects.js';
import { API, api } from '../../support/shapes.js';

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

describe('who will revert the patch', () => {
  const managerOf = async (marks, ...objects) => (await firstFix(API, [tainted, api(marks), objects])).managedBy;
  const application = (syncPolicy) =>
    object('argoproj.io/v1alpha1', 'Application', 'argocd/shop', {
      spec: { syncPolicy, source: { repoURL: 'https://bot:hunter2@git.example.test/shop.git', path: 'prod' } },
    });
  const tracked = { annotations: { 'argocd.argoproj.io/tracking-id': 'shop:apps/Deployment:shop/api' } };

  test('Argo CD, with the repository less its credentials', async () => {
    expect(await managerOf(tracked, application({ automated: { selfHeal: true } }))).toEqual({
      tool: 'argocd',
      selfHeals: true,
      note: 'The Argo CD application `shop` will revert a patch at once. Make the change last in `https://git.example.test/shop.git` at `prod`.',
    });
    expect((await managerOf(tracked, application({}))).selfHeals).toBe(false);
  });

  test('an Argo CD application that cannot be read is taken to self-heal', async () => {
    expect((await managerOf(tracked)).selfHeals).toBe(true);
  });

  test('the instance label alone means Argo CD only if that application exists', async () => {
    const labelled = { labels: { 'app.kubernetes.io/instance': 'shop' } };
    expect(await managerOf(labelled)).toBeUndefined();
    expect((await managerOf(labelled, application({}))).tool).toBe('argocd');
  });

  test('Flux, with the repository and path', async () => {
    const labels = { 'kustomize.toolkit.fluxcd.io/name': 'apps', 'kustomize.toolkit.fluxcd.io/namespace': 'flux' };
    const manager = await managerOf(
      { labels },
      object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', 'flux/apps', {
        spec: { path: './apps', sourceRef: { kind: 'GitRepository', name: 'fleet' } },
      }),
      object('source.toolkit.fluxcd.io/v1', 'GitRepository', 'flux/fleet', {
        spec: { url: 'https://git.example.test/fleet' },
      }),
    );
    expect(manager).toMatchObject({
      tool: 'flux',
      selfHeals: true,
      note: expect.stringContaining('`https://git.example.test/fleet` at `./apps`'),
    });
  });

  test('Helm, but not its rendered output', async () => {
    expect(await managerOf({ annotations: { 'meta.helm.sh/release-name': 'shop' } })).toMatchObject({
      tool: 'helm',
      selfHeals: false,
    });
    expect(await managerOf({ labels: { 'app.kubernetes.io/managed-by': 'Helm' } })).toBeUndefined();
  });
});
