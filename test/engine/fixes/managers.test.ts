import { describe, expect, test } from 'vitest';
import { Redactor } from '../../../src/cluster/snapshot-export/redact.js';
import { Config } from '../../../src/config/schema/config.js';
import { originOfObject } from '../../../src/engine/index.js';
import { originSettingsOf } from '../../../src/gitops/origin-settings.js';
import { render } from '../../../src/model/text.js';
import { explain, sourcesOf } from '../../support/explain.js';
import { node, object } from '../../support/objects.js';
import { API, api } from '../../support/shapes.js';

const REPOSITORY = 'https://git.example.test/shop.git';
const general = node('n', { labels: { pool: 'general' } });
const tainted = node('n', { taints: ['team=search:NoSchedule'] });

/** For a fix that corrects a selector. */
const managerOf = async (marks, objects = [], options = {}) =>
  (await explain(API, [general, api({ nodeSelector: { pool: 'genral' }, ...marks }), objects], options)).fixes[0]
    .managedBy;
/** For a fix that adds the first toleration. */
const managerOfAddition = async (marks, objects = []) =>
  (await explain(API, [tainted, api(marks), objects])).fixes[0].managedBy;

describe('Argo CD', () => {
  const application = (spec = {}, id = 'argocd/shop', more = {}) =>
    object('argoproj.io/v1alpha1', 'Application', id, {
      spec: {
        syncPolicy: { automated: { selfHeal: true } },
        source: { repoURL: 'https://bot:hunter2@git.example.test/shop.git', path: 'prod' },
        ...spec,
      },
      ...more,
    });
  const trackedAs = (id) => ({ annotations: { 'argocd.argoproj.io/tracking-id': id } });
  const tracked = trackedAs('shop:apps/Deployment:shop/api');
  const labelled = { labels: { 'app.kubernetes.io/instance': 'shop' } };
  const published = { repoURL: 'https://charts.example.test', chart: 'api' };

  test('the repository is named without its credentials', async () => {
    expect(await managerOf(tracked, [application()])).toEqual({
      tool: 'argocd',
      selfHeals: true,
      note: `The Argo CD application \`shop\` will revert a patch at once. Make the change last in \`${REPOSITORY}\` at \`prod\`.`,
      source: { repository: REPOSITORY, path: 'prod', valueFiles: [] },
    });
    expect((await managerOf(tracked, [application({ syncPolicy: {} })])).selfHeals).toBe(false);
  });

  test("the values files are named, and not the vendor's chart", async () => {
    const sources = [
      { ...published, helm: { valueFiles: ['$own/common.yaml', '$own/prod.yaml'] } },
      { repoURL: REPOSITORY, targetRevision: 'live', ref: 'own' },
    ];
    const { note, source } = await managerOf(tracked, [application({ sources })]);
    expect(source).toEqual({ repository: REPOSITORY, revision: 'live', valueFiles: ['common.yaml', 'prod.yaml'] });
    expect(note).not.toContain('charts.example.test');
  });

  test('inline values lead to where the Application is kept', async () => {
    const child = application(
      { source: { ...published, helm: { values: 'a: 1' } } },
      'argocd/shop',
      trackedAs('root:argoproj.io/Application:argocd/shop'),
    );
    const root = application({ source: { repoURL: REPOSITORY, path: 'apps' } }, 'argocd/root');
    expect((await managerOf(tracked, [child, root])).note).toContain(
      `in the Application \`shop\`, which is kept in \`${REPOSITORY}\` at \`apps\``,
    );
  });

  test('an Application is found in any namespace, and one that cannot be is taken to self-heal', async () => {
    expect((await managerOf(tracked, [application({}, 'delivery/shop')])).source.path).toBe('prod');
    expect(await managerOf(tracked)).toMatchObject({ selfHeals: true });
  });

  test('the instance label counts only if that Application deploys the object here', async () => {
    expect(await managerOf(labelled)).toBeUndefined();
    expect((await managerOf(labelled, [application()])).tool).toBe('argocd');
    expect(await managerOf(labelled, [application({ destination: { name: 'eu' } })])).toBeUndefined();
    expect(await managerOf(labelled, [application({}, 'argocd/shop', { status: { resources: [] } })])).toBeUndefined();
  });

  test('a tracking id that was copied from another object does not count', async () => {
    expect(await managerOf(trackedAs('shop:example.test/Storefront:shop/main'), [application()])).toBeUndefined();
  });

  test("a spoke knows Argo CD by its field manager, and finds the hub's Application through the config", async () => {
    const marks = { ...labelled, metadata: { managedFields: [{ manager: 'argocd-controller', operation: 'Update' }] } };
    expect(await managerOf(marks)).toMatchObject({ tool: 'argocd', selfHeals: true });
    const hub = sourcesOf([application({ destination: { name: 'eu' } })]).lookup;
    const originsOn = (name) =>
      originSettingsOf(
        Config.parse({ gitops: { argoDestinations: [{ name, hubContext: 'hub' }] } }).gitops,
        'default',
        () => hub,
      );
    expect((await managerOf(marks, [], { origins: originsOn('eu') })).source.path).toBe('prod');
    expect((await managerOf(marks, [], { origins: originsOn('us') })).source).toBeUndefined();
  });

  test('it does not heal a field that Git never set, or one that it ignores', async () => {
    expect(await managerOfAddition(tracked, [application()])).toMatchObject({
      selfHeals: false,
      note: expect.stringContaining('does not revert'),
    });
    const applied = {
      ...tracked.annotations,
      'kubectl.kubernetes.io/last-applied-configuration': '{"spec":{"tolerations":[]}}',
    };
    expect((await managerOfAddition({ annotations: applied }, [application()])).selfHeals).toBe(true);
    const ignoring = (rule) => [application({ ignoreDifferences: [{ group: 'apps', kind: 'Deployment', ...rule }] })];
    expect((await managerOf(tracked, ignoring({ jsonPointers: ['/spec/template/spec/nodeSelector'] }))).selfHeals).toBe(
      false,
    );
    expect(
      (await managerOf(tracked, ignoring({ jqPathExpressions: ['.spec.template.spec.nodeSelector'] }))).selfHeals,
    ).toBe(false);
    expect((await managerOf(tracked, ignoring({ jsonPointers: ['/spec/replicas'] }))).selfHeals).toBe(true);
  });

  test('a snapshot hides inline values, and no edit is based on what is left', async () => {
    const hidden = new Redactor().object(
      application({ source: { ...published, helm: { valuesObject: { password: 'hunter3' } } } }),
    );
    expect(JSON.stringify(hidden)).not.toContain('hunter');
    const { obstacle } = await originOfObject(api(tracked)[0], { lookup: sourcesOf([hidden]).lookup });
    expect(render(obstacle)).toContain('A snapshot leaves out the values');
  });
});

describe('Flux', () => {
  const labelsOf = (tool, name) => ({
    [`${tool}.toolkit.fluxcd.io/name`]: name,
    [`${tool}.toolkit.fluxcd.io/namespace`]: 'flux',
  });
  const labels = labelsOf('kustomize', 'apps');
  const fleet = [
    object('kustomize.toolkit.fluxcd.io/v1', 'Kustomization', 'flux/apps', {
      spec: { path: './apps', sourceRef: { kind: 'GitRepository', name: 'fleet' } },
    }),
    object('source.toolkit.fluxcd.io/v1', 'GitRepository', 'flux/fleet', { spec: { url: REPOSITORY } }),
  ];
  const release = (spec) => [
    fleet,
    object('source.toolkit.fluxcd.io/v1', 'HelmRepository', 'flux/vendor', {
      spec: { url: 'https://charts.example.test' },
    }),
    object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'flux/api', {
      labels,
      spec: { chart: { spec: { chart: 'api', sourceRef: { kind: 'HelmRepository', name: 'vendor' } } }, ...spec },
    }),
  ];

  test('a Kustomization reverts, unless the object opts out', async () => {
    expect(await managerOf({ labels }, fleet)).toMatchObject({
      tool: 'flux',
      selfHeals: true,
      note: expect.stringContaining(`\`${REPOSITORY}\` at \`./apps\``),
    });
    for (const annotations of [
      { 'kustomize.toolkit.fluxcd.io/reconcile': 'disabled' },
      { 'kustomize.toolkit.fluxcd.io/ssa': 'IfNotPresent' },
    ]) {
      expect((await managerOf({ labels, annotations }, fleet)).selfHeals).toBe(false);
    }
  });

  test('a HelmRelease reverts only the drift that it detects, and is changed where it is kept', async () => {
    const marks = { labels: labelsOf('helm', 'api') };
    expect(await managerOf(marks, release({}))).toMatchObject({
      selfHeals: false,
      source: { repository: REPOSITORY, path: './apps' },
    });
    expect((await managerOf(marks, release({ driftDetection: { mode: 'enabled' } }))).selfHeals).toBe(true);
    const ignore = [{ paths: ['/spec/template/spec/nodeSelector'] }];
    expect((await managerOf(marks, release({ driftDetection: { mode: 'enabled', ignore } }))).selfHeals).toBe(false);
  });
});

describe('other tools', () => {
  const annotations = { 'meta.helm.sh/release-name': 'shop' };

  test('Helm, but not its rendered output', async () => {
    expect(await managerOf({ annotations })).toMatchObject({
      tool: 'helm',
      selfHeals: false,
      note: expect.stringContaining('may revert'),
    });
    expect(await managerOf({ labels: { 'app.kubernetes.io/managed-by': 'Helm' } })).toBeUndefined();
  });

  test("Helm 4's next upgrade fails on a field that it owns", async () => {
    const marks = { annotations, metadata: { managedFields: [{ manager: 'helm', operation: 'Apply' }] } };
    expect((await managerOf(marks)).note).toMatch(/fails on a conflict.*--force-conflicts/);
    expect((await managerOfAddition(marks)).note).not.toContain('conflict');
  });

  test.each([
    ['addon-manager', { labels: { 'addonmanager.kubernetes.io/mode': 'Reconcile' } }],
    [undefined, { labels: { 'addonmanager.kubernetes.io/mode': 'EnsureExists' } }],
    ['config-sync', { annotations: { 'configmanagement.gke.io/managed': 'enabled' } }],
    ['fleet', { annotations: { ...annotations, 'objectset.rio.cattle.io/id': 'default-shop' } }],
  ])('%s is known by its marks', async (tool, marks) => {
    expect((await managerOf(marks))?.tool).toBe(tool);
  });

  test('annotations or the config name the source of anything else', async () => {
    const source = { repository: REPOSITORY, path: 'deploy', valueFiles: [] };
    const annotated = { annotations: { 'why-pending/repository': REPOSITORY, 'why-pending/path': 'deploy' } };
    expect(await managerOf(annotated)).toMatchObject({ tool: 'other', selfHeals: false, source });
    const origins = originSettingsOf(
      Config.parse({ gitops: { sources: [{ namespace: 'sh*', name: 'shop', ...source }] } }).gitops,
      'default',
      () => undefined,
    );
    expect(await managerOf({ annotations }, [], { origins })).toMatchObject({ tool: 'helm', source });
    expect(await managerOf({}, [], { origins })).toBeUndefined();
  });
});
