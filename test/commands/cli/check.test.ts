import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { deployment, node, object, withPods } from '../../support/objects.js';
import { runCli } from './cli.js';

const folder = mkdtempSync(join(tmpdir(), 'why-pending-check-'));
afterAll(() => rmSync(folder, { recursive: true }));

const saved = join(folder, 'cluster.json');
const items = [object('v1', 'Namespace', 'shop'), node('n1'), node('n2'), ...withPods(deployment('shop/api'), ['n1'])];
writeFileSync(saved, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));

const release = (cpu) => `---
# Source: shop/templates/settings.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: api}
---
# Source: shop/templates/api.yaml
apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  selector: {matchLabels: {app: api}}
  template:
    metadata: {labels: {app: api}}
    spec:
      containers:
        - name: main
          image: example.test/app:2
          resources: {requests: {cpu: ${cpu}}}
`;
const check = (input, ...flags) => runCli(['check', '-f', '-', '-n', 'shop', '--against', saved, ...flags], { input });

test('a release that would be stuck exits with 3, and points at the line', async () => {
  const { code, stdout } = await check(release(64), '-o', 'json');
  expect(code).toBe(3);
  expect(JSON.parse(stdout).workloads).toMatchObject([
    {
      workload: { kind: 'Deployment', namespace: 'shop', name: 'api' },
      desired: 1,
      placed: 0,
      verdict: 'stuck',
      diagnosis: { nodes: [{ name: 'n1' }, { name: 'n2' }] },
      source: { file: '-', line: 19, template: 'shop/templates/api.yaml' },
    },
  ]);
});

test('one that fits exits with 0', async () => {
  const { code, stdout } = await check(release(1));
  expect([code, stdout]).toEqual([0, expect.stringContaining('Deployment `shop/api`: fits, 1 of 1 placed')]);
});

test.each([
  [['check'], '', 2, 'Say what to check'],
  [['check', '--drain', ''], '', 2, 'one was empty'],
  [['check', '-f', '-', '--against', saved], '# nothing\n', 1, 'There are no manifests in standard input'],
  [['check', '--drain', 'n9', '--against', saved], '', 1, 'There is no node `n9`'],
  [['explain', '-f', '-'], release(1), 1, 'why-pending check'],
  [['explain', 'deploy/api', '-n', 'shop', '-f', saved, '-f', '-'], release(64), 1, 'why-pending check'],
])('%j is refused', async (args, input, code, words) => {
  expect(await runCli(args, { input })).toMatchObject({ code, stdout: '', stderr: expect.stringContaining(words) });
});
