import { execFileSync } from 'node:child_process';
import { readFileSync, symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { runProgram } from '../../src/gitops/workspace/programs.js';
import { object } from '../support/objects.js';
import { LOOPBACK, listenOnLoopback } from '../support/ports.js';
import { folderWith, outcomeOf, useRenderers } from './repository.js';
import {
  application,
  chartAt,
  FIXES,
  fluxKustomization,
  fluxLabels,
  live,
  manifestOf,
  REPOSITORY,
  STUCK_POD,
  STUCK_VALUES,
  trackedBy,
  workload,
} from './shop.js';

beforeAll(useRenderers);

const api = live(trackedBy('api'));
const withFiles = (...valueFiles) => [application({ path: 'chart', helm: { valueFiles } })];
const prod = withFiles('/prod.yaml');
const POOL_CHANGE = '-    pool: genral # the cheap nodes\n+    pool: general # the cheap nodes';
const inProd = (fix, chart = {}, values = STUCK_VALUES, before = api) =>
  outcomeOf({ ...chartAt('chart', chart), 'prod.yaml': values }, before, fix, prod);

describe('the key is found by experiment', () => {
  test.each([
    ['pool', POOL_CHANGE],
    ['drop', '-  where:\n-    pool: genral # the cheap nodes\n+  where: {}'],
    [
      'tolerate',
      '+  allowed:\n+    - key: team\n+      operator: Equal\n+      value: shop\n+      effect: NoSchedule',
    ],
    ['cpu', '+  size:\n+    cores: 500m'],
    ['image', '+image:\n+  tag: "1.5"'],
  ])('for the fix %s', async (fix, lines) => {
    expect(await inProd(FIXES[fix])).toBe(`# prod.yaml\n${lines}`);
  });

  test('in a subchart, under its alias', async () => {
    const dependencies = [{ name: 'api', alias: 'front', version: '1.0.0', repository: 'file://../library' }];
    const files = {
      ...chartAt('library'),
      'chart/Chart.yaml': { apiVersion: 'v2', name: 'all', version: '1.0.0', dependencies },
      'chart/values.yaml': { front: { web: { where: { pool: 'genral' } } } },
    };
    expect(await outcomeOf(files, api, FIXES.cpu, withFiles())).toBe(
      '# chart/values.yaml\n+    size:\n+      cores: 500m',
    );
  });

  test('in a list of components', async () => {
    const template = `{{- range .Values.apps }}\n---\n${workload('{{ .name }}', 'nodeSelector: {{ toJson .on }}\ncontainers: []').replaceAll('{ app: {{ .name }} }', '{ app: api }').replace('.on', '.nodes')}{{- end }}`;
    const values =
      'apps:\n  - name: worker\n    nodes: { pool: genral }\n  - name: api\n    nodes: { pool: genral } # this one\n';
    expect(await inProd(FIXES.pool, { files: { 'templates/api.yaml': template } }, values)).toBe(
      '# prod.yaml\n-    nodes: { pool: genral } # this one\n+    nodes: { pool: general } # this one',
    );
  });

  test('behind a key that takes a piece of the pod as it is', async () => {
    const pod = `${STUCK_POD}\n{{- with .Values.web.more }}\n{{ toYaml . | nindent 6 }}\n{{- end }}`;
    expect(await inProd(FIXES.tolerate, { pod }, '')).toContain('+  more:\n+    tolerations:');
  });

  test('a random password is not taken for a change', async () => {
    const files = {
      'templates/secret.yaml':
        'apiVersion: v1\nkind: Secret\nmetadata: {name: api}\nstringData: {password: {{ randAlpha 20 }}}\n'.replace(
          '20 }}}',
          '20 }} }',
        ),
    };
    expect(await inProd(FIXES.pool, { files })).toBe(`# prod.yaml\n${POOL_CHANGE}`);
  });

  test('a key that changes other objects too says which', async () => {
    const files = {
      'templates/worker.yaml': workload('worker', 'nodeSelector: {{ toJson .Values.web.where }}\ncontainers: []'),
    };
    expect(await inProd(FIXES.pool, { files })).toBe(
      `# prod.yaml\n${POOL_CHANGE}\nIt also changes Deployment \`shop/worker\`, in \`spec.template.spec.nodeSelector.pool\`.`,
    );
  });

  test('an anchor that another workload uses is left alone', async () => {
    const files = {
      'templates/worker.yaml': workload('worker', 'nodeSelector: {{ toJson .Values.batch }}\ncontainers: []'),
    };
    const values = 'batch: &cheap\n  pool: genral\nweb:\n  where: *cheap\n';
    expect(await inProd(FIXES.pool, { files }, values)).toBe(
      '# prod.yaml\n-  where: *cheap\n+  where:\n+    <<: *cheap\n+    pool: general',
    );
  });
});

describe("the edit goes to the release's most specific place", () => {
  const files = { ...chartAt('chart'), 'common.yaml': STUCK_VALUES, 'prod.yaml': 'replicas: 1\n' };
  const root = application({ path: 'apps' }, { name: 'root' });
  const child = (helm) => application({ path: 'chart', helm }, trackedBy('root', 'argoproj.io/Application:argocd/api'));
  const kept = (app) => ({ ...chartAt('chart'), 'apps/api.yaml': manifestOf(app) });

  test('the last file, though the value is in a common one', async () => {
    expect(await outcomeOf(files, api, FIXES.pool, withFiles('../common.yaml', '../prod.yaml'))).toBe(
      '# prod.yaml\n+web:\n+  where:\n+    pool: general',
    );
  });

  test('a file that another Application uses too is passed over, or else said to be shared', async () => {
    const staging = application({ path: 'chart', helm: { valueFiles: ['/common.yaml'] } }, { name: 'staging' });
    const outcome = (...valueFiles) => outcomeOf(files, api, FIXES.pool, [withFiles(...valueFiles), staging]);
    expect(await outcome('/prod.yaml', '/common.yaml')).toContain(
      '`common.yaml` is also used by the Application `staging`',
    );
    expect(await outcome('/common.yaml', '/prod.yaml')).toMatch(/^# prod.yaml\n[^#]*general$/);
  });

  test('a file of a second source, for a published chart that the user has a copy of', async () => {
    const sources = [
      {
        repoURL: 'https://charts.example.test',
        chart: 'api',
        targetRevision: '1.0.0',
        helm: { valueFiles: ['$values/prod.yaml'] },
      },
      { repoURL: REPOSITORY, ref: 'values' },
    ];
    const own = { 'prod.yaml': STUCK_VALUES };
    expect(await outcomeOf(own, api, FIXES.pool, [application(sources)])).toMatch(
      /^refused: .*not contacted unless `gitops.chartSources`/,
    );
    const charts = [join(folderWith(chartAt('api')), 'api')];
    expect(await outcomeOf(own, api, FIXES.pool, [application(sources)], { charts })).toBe(
      `# prod.yaml\n${POOL_CHANGE}`,
    );
  });

  test.each([
    [
      { values: STUCK_VALUES },
      /^# apps\/api.yaml\n- +pool: genral # the cheap nodes\n\+ +pool: general # the cheap nodes$/,
    ],
    [
      { valuesObject: { web: { where: { pool: 'genral' } } } },
      /^# apps\/api.yaml\n- +pool: genral\n\+ +pool: general$/,
    ],
    [
      { parameters: [{ name: 'web.where.pool', value: 'genral' }] },
      /^# apps\/api.yaml\n- +value: genral\n\+ +value: general$/,
    ],
  ])('the Application that an app of apps keeps: %j', async (helm, lines) => {
    expect(await outcomeOf(kept(child(helm)), api, FIXES.pool, [root, child(helm)])).toMatch(lines);
  });

  test('the values of a chart that makes the Applications', async () => {
    const app = child({ valuesObject: { web: { where: { pool: 'genral' } } } });
    const template = JSON.stringify(manifestOf(app)).replace('"genral"', '{{ .Values.apiPool | quote }} ');
    const parent = {
      'apps/Chart.yaml': 'apiVersion: v2\nname: apps\nversion: 1.0.0\n',
      'apps/values.yaml': 'apiPool: genral\n',
      'apps/templates/api.yaml': template,
    };
    expect(await outcomeOf({ ...chartAt('chart'), ...parent }, api, FIXES.pool, [root, app])).toBe(
      '# apps/values.yaml\n-apiPool: genral\n+apiPool: general',
    );
  });

  test("a hub's Application that is only in Git", async () => {
    const app = child({ valueFiles: ['/prod.yaml'] });
    expect(await outcomeOf({ ...kept(app), 'prod.yaml': STUCK_VALUES }, api, FIXES.pool)).toContain(
      `# prod.yaml\n${POOL_CHANGE}`,
    );
  });

  test('the file that renders closest, for a release whose source nothing names', async () => {
    const release = live({ annotations: { 'meta.helm.sh/release-name': 'api' } });
    const environments = {
      ...chartAt('chart'),
      'env/prod.yaml': STUCK_VALUES,
      'env/staging.yaml': `${STUCK_VALUES}image: {tag: rc}\n`,
    };
    expect(await outcomeOf(environments, release, FIXES.pool)).toContain(
      `# env/prod.yaml\n${POOL_CHANGE}\nThe cluster names no source`,
    );
    expect(await outcomeOf({ ...environments, 'env/staging.yaml': STUCK_VALUES }, release, FIXES.pool)).toMatch(
      /^refused: .*env\/prod.yaml.*env\/staging.yaml.* fit it equally well/,
    );
  });
});

describe('a Flux HelmRelease', () => {
  const marked = live(fluxLabels('helm', 'api'));
  const flux = fluxKustomization({ path: './prod' });
  const release = (spec) =>
    object('helm.toolkit.fluxcd.io/v2', 'HelmRelease', 'shop/api', {
      ...fluxLabels('kustomize', 'apps'),
      spec: { chart: { spec: { chart: './chart', sourceRef: { kind: 'GitRepository', name: 'fleet' } } }, ...spec },
    });
  const stuck = release({ values: { web: { where: { pool: 'genral' } } } });

  test('in a shared base is patched from the overlay', async () => {
    const files = {
      ...chartAt('chart'),
      'base/release.yaml': manifestOf(stuck),
      'base/kustomization.yaml': 'resources: [release.yaml]\n',
      'prod/kustomization.yaml': 'resources: [../base]\n',
    };
    expect(await outcomeOf(files, marked, FIXES.pool, [flux, stuck])).toMatch(
      /^# prod\/kustomization.yaml\n\+patches:[\s\S]*kind: HelmRelease[\s\S]*pool: general$/,
    );
  });

  test('with a generated ConfigMap is changed in the file that it is made from', async () => {
    const map = object('v1', 'ConfigMap', 'shop/values-7t9b2k5c8d', {
      ...fluxLabels('kustomize', 'apps'),
      data: { 'values.yaml': STUCK_VALUES },
    });
    const from = release({ valuesFrom: [{ kind: 'ConfigMap', name: map.metadata.name }] });
    const kustomization = { namespace: 'shop', configMapGenerator: [{ name: 'values', files: ['values.yaml'] }] };
    const files = { ...chartAt('chart'), 'prod/values.yaml': STUCK_VALUES, 'prod/kustomization.yaml': kustomization };
    expect(await outcomeOf(files, marked, FIXES.pool, [flux, from, map])).toBe(`# prod/values.yaml\n${POOL_CHANGE}`);
  });

  test('whose value is in a Secret gets no edit', async () => {
    const from = release({ valuesFrom: [{ kind: 'Secret', name: 'values' }] });
    expect(await outcomeOf(chartAt('chart'), marked, FIXES.pool, [flux, from])).toMatch(
      /^refused: .*values from Secret `shop\/values`/,
    );
  });
});

describe('no edit is guessed', () => {
  test('for a field that the template hard-codes', async () => {
    expect(await inProd(FIXES.pool, { pod: STUCK_POD })).toMatch(/^refused: No value of the chart `api` .*hard-code/);
  });

  test('where Git differs from the cluster, or has the fix already', async () => {
    expect(await inProd(FIXES.pool, {}, STUCK_VALUES.replace('genral', 'batch'))).toMatch(
      /^refused: Git already differs .* it is `batch` there, and `genral` in the cluster/,
    );
    expect(await inProd(FIXES.pool, {}, STUCK_VALUES.replace('genral', 'general'))).toMatch(
      /^refused: Git already has this change/,
    );
  });

  test('where the only key would also shrink another container', async () => {
    const pod =
      'containers:\n{{- range list "main" "proxy" }}\n  - name: {{ . }}\n    resources: {requests: {cpu: {{ quote $.Values.web.size.cores }} } }\n{{- end }}';
    expect(await inProd(FIXES.cpu, { pod })).toMatch(/^refused: No value/);
  });

  test("where the chart's schema would refuse the key", async () => {
    const schema = { properties: { web: { properties: { size: { properties: { cores: { type: 'integer' } } } } } } };
    expect(await inProd(FIXES.cpu, { files: { 'values.schema.json': JSON.stringify(schema) } })).toMatch(
      /^refused: .*schema/,
    );
  });
});

describe('rendering is confined', () => {
  /** A chart repository on loopback that counts its requests. */
  async function serve(files = {}) {
    const requests = [];
    const server = createServer((request, response) => {
      requests.push(request);
      response.writeHead(files[request.url] ? 200 : 404).end(files[request.url]);
    });
    onTestFinished(() => void server.close());
    return { url: `http://${LOOPBACK}:${await listenOnLoopback(server)}`, requests };
  }

  test('a values file or a link that leads out of the checkout is not read', async () => {
    const outside = folderWith({ 'prod.yaml': STUCK_VALUES });
    const root = folderWith(chartAt('chart'));
    expect(await outcomeOf(root, api, FIXES.pool, withFiles('../../prod.yaml'))).toMatch(/^refused: .*leads outside/);
    symlinkSync(join(outside, 'prod.yaml'), join(root, 'prod.yaml'));
    expect(await outcomeOf(root, api, FIXES.pool, prod)).toMatch(/^refused: `prod.yaml` leads outside/);
    symlinkSync(outside, join(root, 'chart/files'));
    expect(await outcomeOf(root, api, FIXES.pool, withFiles())).toMatch(/^refused: `chart\/files` leads outside/);
  });

  test("a schema's reference to a URL is not followed", async () => {
    const { url, requests } = await serve();
    expect(
      await inProd(FIXES.pool, { files: { 'values.schema.json': JSON.stringify({ $ref: `${url}/schema.json` }) } }),
    ).toContain(POOL_CHANGE);
    expect(requests).toEqual([]);
  });

  test('a chart is fetched only from a listed source, with its password', async () => {
    const folder = folderWith(chartAt('api'));
    execFileSync('helm', ['package', 'api'], { cwd: folder });
    const index = {
      apiVersion: 'v1',
      entries: { api: [{ apiVersion: 'v2', name: 'api', version: '1.0.0', urls: ['api-1.0.0.tgz'] }] },
    };
    const { url, requests } = await serve({
      '/index.yaml': JSON.stringify(index),
      '/api-1.0.0.tgz': readFileSync(join(folder, 'api-1.0.0.tgz')),
    });
    const app = application([
      { repoURL: url, chart: 'api', targetRevision: '1.0.0', helm: { valueFiles: ['$own/prod.yaml'] } },
      { repoURL: REPOSITORY, ref: 'own' },
    ]);
    const listing = (listed) =>
      outcomeOf({ 'prod.yaml': STUCK_VALUES }, api, FIXES.pool, [app], {
        gitops: { chartSources: [{ url: listed, username: 'bot', passwordVariable: 'WHY_PENDING_GIT_CHARTS' }] },
        secrets: { WHY_PENDING_GIT_CHARTS: 'hunter2' },
      });
    expect(await listing(`${url}/other`)).toMatch(/^refused/);
    expect(requests).toEqual([]);
    expect(await listing(url)).toContain(POOL_CHANGE);
    expect(requests.map(({ headers }) => headers.authorization)).toEqual(Array(2).fill(`Basic ${btoa('bot:hunter2')}`));
  });

  test('a render that does not end is stopped', async () => {
    const home = folderWith(
      chartAt('chart', { pod: '{{ range until 99999 }}{{ range until 99999 }}{{ end }}{{ end }}' }),
    );
    await expect(runProgram('helm', ['template', 'chart'], { home, timeoutMs: 300 })).rejects.toThrow(
      '`helm` was stopped',
    );
  });

  test("helm sees none of this process's variables", async () => {
    process.env.HELM_NAMESPACE = 'inherited';
    onTestFinished(() => void delete process.env.HELM_NAMESPACE);
    const home = folderWith({});
    const { stdout } = await runProgram('helm', ['env'], { home, timeoutMs: 60_000 });
    expect(stdout).toContain('HELM_NAMESPACE="default"');
    expect(stdout).toContain(`HELM_PLUGINS="${home}/`);
  });
});
