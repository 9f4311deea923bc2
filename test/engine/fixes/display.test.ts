import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { commandsFor, shellWord } from '../../../src/engine/fixes/commands.js';
import { guardedPatch, stepOf } from '../../../src/engine/fixes/steps.js';
import { yamlDiffOf } from '../../../src/engine/fixes/yaml-diff.js';
import { deployment, object } from '../../support/objects.js';

const edit = (before, after) => ({
  verb: 'patch',
  before: deployment('shop/api', before),
  after: deployment('shop/api', after),
});

test('any text survives the shell as one word', () => {
  const words = fc.sample(fc.string({ unit: fc.constantFrom(...`a '"$\`\\;&|*?~#\n!(){}<>é`) }), {
    seed: 1,
    numRuns: 300,
  });
  const output = execFileSync('sh', ['-c', `printf '%s\\0' ${words.map(shellWord).join(' ')}`], { encoding: 'utf8' });
  expect(output.split('\0').slice(0, -1)).toEqual(words);
});

test('a patch tests the uid, the names on the way and the old values, and escapes its paths', () => {
  const { before, after } = edit({ requests: { cpu: '100' } }, { requests: { cpu: '100m', 'example.test/a~b': '1' } });
  const requests = '/spec/template/spec/containers/0/resources/requests';
  expect(guardedPatch(before, after)).toEqual([
    { op: 'test', path: '/metadata/uid', value: before.metadata.uid },
    { op: 'test', path: '/spec/template/spec/containers/0/name', value: 'main' },
    { op: 'test', path: `${requests}/cpu`, value: '100' },
    { op: 'test', path: `${requests}/example.test~1a~0b`, value: null },
    { op: 'replace', path: `${requests}/cpu`, value: '100m' },
    { op: 'add', path: `${requests}/example.test~1a~0b`, value: '1' },
  ]);
});

test('a diff shows the change and the way to it, and nothing else', () => {
  const container = { env: [{ name: 'TOKEN', value: 'hunter2' }] };
  expect(
    yamlDiffOf([
      edit(
        { container, requests: { cpu: '100', memory: '1Gi' } },
        { container, requests: { cpu: '100m', memory: '1Gi' } },
      ),
    ]).split('\n'),
  ).toEqual([
    '# Deployment shop/api',
    '  spec:',
    '    template:',
    '      spec:',
    '        containers:',
    '        - name: main',
    '          resources:',
    '            requests:',
    '-             cpu: "100"',
    '+             cpu: 100m',
  ]);
});

test('an object to be created is shown whole', () => {
  const created = object('storage.k8s.io/v1', 'StorageClass', 'fast', { provisioner: 'disk.example.test' });
  expect(yamlDiffOf([{ verb: 'create', object: created }])).toBe(
    '# create StorageClass fast\n+ provisioner: disk.example.test',
  );
});

test.each([
  ['environment values', { container: { env: [{ name: 'TOKEN', value: 'hunter2' }] } }],
  ['arguments', { container: { args: ['--password=hunter2'] } }],
  ['annotations', { annotations: { note: 'hunter2' } }],
])('%s appear in no diff or command', (_, shape) => {
  const action = edit({}, shape);
  expect(yamlDiffOf([action])).toContain('(hidden)');
  expect([yamlDiffOf([action]), ...commandsFor([stepOf(action)])].join()).not.toContain('hunter2');
});
