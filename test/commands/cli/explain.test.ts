import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { UsageError } from '../../../commands/cli/output.js';
import { parseQuestion } from '../../../commands/cli/question.js';
import { deployment, node, object, revision, withPods } from '../../support/objects.js';
import { runCli, startCli } from './cli.js';

const items = [
  node('n1', { labels: { pool: 'high-mem' } }),
  ...withPods(deployment('shop/api', { replicas: 2, nodeSelector: { pool: 'highmem' } }), [null, null]),
];
const rollout = object('argoproj.io/v1alpha1', 'Rollout', 'shop/checkout', {
  spec: deployment('shop/checkout', { nodeSelector: { pool: 'highmem' } }).spec,
});
const listOf = (items) => JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
const input = listOf([...items, rollout]);

describe('explain', () => {
  test('works as a kubectl plugin without the verb, and finds a bare name in saved files', async () => {
    const { stdout, code } = await runCli(['deploy', 'api', '-f', '-'], { bin: 'kubectl-plugin', input });
    expect(code).toBe(0);
    expect(stdout).toMatch(/^✗ `shop\/api-r1-0` of Deployment `api`.*\n.*highmem/);
    expect(stdout).not.toContain('\x1b');
  });

  test('gives an item for each stuck pod, the same as JSON and as YAML', async () => {
    const [json, yaml] = await Promise.all(
      ['json', 'yaml'].map((format) => runCli(['explain', '-A', `-o=${format}`, '-f', '-'], { input })),
    );
    expect(JSON.parse(json.stdout).items.map(({ pod, nodes }) => [pod.name, nodes[0].blockers[0].plugin])).toEqual([
      ['api-r1-0', 'NodeAffinity'],
      ['api-r1-1', 'NodeAffinity'],
    ]);
    expect(parse(yaml.stdout)).toEqual(JSON.parse(json.stdout));
  });

  test.each([['shop/rollout/checkout'], ['rollouts/checkout', '-n', 'shop'], ['shop/checkout'], ['checkout']])(
    'finds a custom resource as %s',
    async (...words) => {
      const input = listOf([...items, rollout, ...revision(rollout, 1, [null])]);
      const { stdout } = await runCli(['explain', ...words, '-o', 'json', '-f', '-'], { input });
      expect(JSON.parse(stdout)).toMatchObject({ pod: { name: 'checkout-r1-0' }, workload: { kind: 'Rollout' } });
    },
  );

  test.each([
    [['explain', 'shop/api-r1-7', '-f', '-'], 1, /^error: There is no pod .* nearest .*api-r1-0.*\n$/],
    [['explain', 'shop/api'], 1, /^error: The kubeconfig \/nonexistent does not exist\.\n$/],
    [['explain', 'a/b/c/d'], 2, /^error: "a\/b\/c\/d" is not a target/],
    [['explain', 'shop/api', '-n', 'bank', '-f', '-'], 2, /--namespace says "bank"\.\n$/],
    [
      ['explain', 'shop/widget/api'],
      2,
      /is not a target.* could not be looked up as a custom resource: The kubeconfig/,
    ],
    [['explain', 'shop/rollout/cart', '-f', '-'], 1, /^error: There is no rollout "cart" in the namespace "shop"/],
    [['explain', '-o', 'wide'], 2, /text, json, yaml/],
    [[], 2, /Usage/],
  ])('%j exits with %i', async (args, code, message) => {
    expect(await runCli(args, { input })).toEqual({ code, stdout: '', stderr: expect.stringMatching(message) });
  });

  test('stops quietly when its reader has gone', async () => {
    const child = startCli(['explain', '-f', '-']);
    child.stdout.destroy();
    child.stdin.end(input);
    expect(await Promise.all([text(child.stderr), once(child, 'close')])).toEqual(['', [0, null]]);
  });
});

test.each([
  [['a', 'b'], {}],
  [[''], {}],
  [['shop/deploy/api'], { namespace: 'bank' }],
  [['api'], { allNamespaces: true }],
  [[], { namespace: '../x' }],
])('%j with %j is wrong usage', (words, flags) => {
  expect(() => parseQuestion(words, flags)).toThrow(UsageError);
});
