import { createServer } from 'node:http';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { object } from '../support/objects.js';
import { LOOPBACK, listenOnLoopback } from '../support/ports.js';
import { outcomeOf, useRenderers } from './repository.js';
import {
  application,
  chartAt,
  FIXES,
  fluxKustomization,
  fluxLabels,
  live,
  manifestOf,
  STUCK_POD,
  STUCK_VALUES,
  trackedBy,
  workload,
} from './shop.js';

beforeAll(useRenderers);

const api = live(trackedBy('api'));
const prod = [application({ path: 'overlays/prod' })];
const POOL_CHANGE = /\n- +pool: genral # the cheap nodes\n\+ +pool: general # the cheap nodes$/;

const layout = (overlay = '', files = {}, pod = STUCK_POD) => ({
  'app/api.yaml': workload('api', pod),
  'app/kustomization.yaml': 'resources: [api.yaml]\n',
  'overlays/staging/kustomization.yaml': 'resources: [../../app]\nnamespace: staging\n',
  'overlays/prod/kustomization.yaml': `resources:\n- ../../app\nnamespace: shop\n${overlay}`,
  ...files,
});
const UNPLACED = STUCK_POD.replace(/^nodeSelector.*\n.*\n/, '');
const PATCH =
  'apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: api\nspec:\n  template:\n    spec:\n      nodeSelector:\n        pool: genral # the cheap nodes\n';

describe('an overlay', () => {
  test.each([
    ['pool', /nodeSelector:\n\+ +pool: general$/],
    ['drop', /nodeSelector: null$/],
    ['tolerate', /tolerations:\n\+ +- key: team/],
    ['cpu', /- name: main\n\+ +resources:\n\+ +requests:\n\+ +cpu: 500m$/],
    ['image', /- name: main\n\+ +image: example.test\/app:1.5$/],
  ])('gets a new patch for the fix %s, and the shared base stays', async (fix, lines) => {
    const outcome = await outcomeOf(layout(), api, FIXES[fix], prod);
    expect(outcome).toMatch(/^# overlays\/prod\/kustomization.yaml\n\+patches:\n\+- target:[^#]*$/);
    expect(outcome).toMatch(lines);
  });

  test('has its own patch changed, in a file or inline, whatever the prefix', async () => {
    const files = layout(
      'namePrefix: eu-\npatches:\n- path: nodes.yaml\n',
      { 'overlays/prod/nodes.yaml': PATCH },
      UNPLACED,
    );
    const prefixed = live(trackedBy('api', 'apps/Deployment:shop/eu-api'), {}, 'eu-api');
    expect(await outcomeOf(files, prefixed, FIXES.pool, prod)).toMatch(
      new RegExp(`^# overlays/prod/nodes.yaml${POOL_CHANGE.source}`),
    );
    expect(await outcomeOf(files, prefixed, FIXES.cpu, prod)).toMatch(/^# overlays\/prod\/nodes.yaml\n\+ +containers:/);
    const inline = layout(`patches:\n- patch: |-\n${PATCH.replace(/^(?=.)/gm, '    ')}`, {}, UNPLACED);
    expect(await outcomeOf(inline, api, FIXES.pool, prod)).toMatch(POOL_CHANGE);
  });

  test('has its JSON patch or its image entry changed', async () => {
    const operations =
      '- op: add\n  path: /spec/template/spec/nodeSelector\n  value:\n    pool: genral # the cheap nodes\n';
    const settings =
      'patches:\n- {path: ops.yaml, target: {kind: Deployment}}\nimages:\n- name: example.test/app\n  newTag: "1.4"\n';
    const files = layout(settings, { 'overlays/prod/ops.yaml': operations }, UNPLACED.replace(':1.4', ''));
    expect(await outcomeOf(files, api, FIXES.pool, prod)).toMatch(POOL_CHANGE);
    expect(await outcomeOf(files, api, FIXES.image, prod)).toBe(
      '# overlays/prod/kustomization.yaml\n-  newTag: "1.4"\n+  newTag: "1.5"',
    );
  });

  test('has its own resource changed in place', async () => {
    const files = {
      'overlays/prod/api.yaml': workload('api', STUCK_POD),
      'overlays/prod/kustomization.yaml': 'resources: [api.yaml]\n',
    };
    expect(await outcomeOf(files, api, FIXES.pool, prod)).toMatch(
      new RegExp(`^# overlays/prod/api.yaml${POOL_CHANGE.source}`),
    );
  });

  test('that others build on says so', async () => {
    const files = layout('', { 'overlays/canary/kustomization.yaml': 'resources: [../prod]\n' });
    expect(await outcomeOf(files, api, FIXES.pool, prod)).toContain('is also used by `overlays/canary`');
  });

  test('that inflates a chart has its values changed', async () => {
    const kustomization = { helmCharts: [{ name: 'api', releaseName: 'api', valuesFile: 'values.yaml' }] };
    const files = {
      ...chartAt('overlays/prod/charts/api'),
      'overlays/prod/values.yaml': STUCK_VALUES,
      'overlays/prod/kustomization.yaml': kustomization,
    };
    expect(await outcomeOf(files, api, FIXES.pool, prod)).toMatch(
      new RegExp(`^# overlays/prod/values.yaml${POOL_CHANGE.source}`),
    );
  });

  test('is found by its namespace where the cluster names no source', async () => {
    expect(await outcomeOf(layout(), live(), FIXES.pool)).toMatch(/^# overlays\/prod\/kustomization.yaml\n/);
  });
});

describe('under Flux', () => {
  const marked = live(fluxLabels('kustomize', 'apps'));

  test('a folder without a kustomization is built as Flux does', async () => {
    const files = { 'apps/shop/api.yaml': workload('api', STUCK_POD), 'apps/notes.yaml': 'just: notes\n' };
    expect(
      await outcomeOf(files, marked, FIXES.pool, fluxKustomization({ path: './apps', targetNamespace: 'shop' })),
    ).toMatch(POOL_CHANGE);
  });

  test('a variable is changed where it is set', async () => {
    const [repository, kustomization] = fluxKustomization({
      path: './app',
      postBuild: { substitute: { POOL: 'genral' } },
    });
    const files = {
      ...layout('', {}, STUCK_POD.replace('genral', ['$', '{POOL}'].join(''))),
      'clusters/prod.yaml': manifestOf(kustomization),
    };
    expect(await outcomeOf(files, marked, FIXES.pool, [repository, kustomization])).toMatch(
      /^# clusters\/prod.yaml\n- +POOL: genral\n\+ +POOL: general\n/,
    );
  });
});

describe('a document', () => {
  const plain = [application({ path: 'k8s' })];

  test('is changed itself, and its neighbours are not', async () => {
    const text = `${workload('worker', STUCK_POD)}---\n${workload('api', STUCK_POD)}`;
    expect(await outcomeOf({ 'k8s/all.yaml': text }, api, FIXES.pool, plain)).toMatch(
      new RegExp(`^# k8s/all.yaml${POOL_CHANGE.source}`),
    );
  });

  test('of a custom resource is too', async () => {
    const database = object('example.test/v1', 'Database', 'shop/orders', {
      ...trackedBy('api', 'example.test/Database:shop/orders'),
      spec: { nodeSelector: { pool: 'genral' } },
    });
    expect(await outcomeOf({ 'k8s/orders.yaml': manifestOf(database) }, database, FIXES.pool, plain)).toBe(
      '# k8s/orders.yaml\n-    pool: genral\n+    pool: general',
    );
  });

  test.each([
    [{ 'k8s/a.yaml': workload('api', STUCK_POD), 'k8s/b.yaml': workload('api', STUCK_POD) }, /defined twice/],
    [{ 'k8s/a.yaml': workload('worker', STUCK_POD) }, /is not among the objects/],
    [
      { 'k8s/a.yaml': workload('api', STUCK_POD).replace('replicas', '\treplicas') },
      /`k8s\/a.yaml` is not valid YAML, at line 6/,
    ],
    [{ 'k8s/a.yaml': Buffer.from(workload('api', STUCK_POD), 'utf16le') }, /not UTF-8/],
  ])('that cannot be told is refused: %#', async (files, sentence) => {
    expect(await outcomeOf(files, api, FIXES.pool, plain)).toMatch(sentence);
  });
});

test('kustomize reaches neither the network nor a file outside the checkout', async () => {
  let requests = 0;
  const server = createServer((_, response) => response.end(String(++requests)));
  onTestFinished(() => void server.close());
  const url = `http://${LOOPBACK}:${await listenOnLoopback(server)}/more.yaml`;
  const transformer = `apiVersion: builtin\nkind: PatchTransformer\nmetadata: {name: more}\npath: ${url}\n`;
  const refusalOf = (settings, files?) => outcomeOf(layout(settings, files), api, FIXES.pool, prod);
  expect(await refusalOf(`components: ["${url}"]\n`)).toMatch(/^refused: .*from the network/);
  expect(await refusalOf(`patches: [{Path: "${url}"}]\n`)).toMatch(/^refused: .*from the network/);
  expect(await refusalOf('transformers: [more.yaml]\n', { 'overlays/prod/more.yaml': transformer })).toMatch(
    /^refused: .*from the network/,
  );
  expect(await refusalOf('configMapGenerator: [{name: a, files: [../../../other]}]\n')).toMatch(
    /^refused: .*leads outside/,
  );
  expect(requests).toBe(0);
});
