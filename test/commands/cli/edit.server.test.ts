import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { folderWith, useRenderers } from '../../gitops/repository.js';
import { application, chartAt, live, STUCK_VALUES, trackedBy } from '../../gitops/shop.js';
import { node, object, statefulSet, waiting, withPods } from '../../support/objects.js';
import { runCli } from './cli.js';

let PATH;
beforeAll(async () => {
  PATH = await useRenderers();
});

const general = node('n', { labels: { pool: 'general' } });
const app = application({ path: 'chart', helm: { valueFiles: ['/prod.yaml'] } });
const stuck = [general, app, withPods(live(trackedBy('api')), [null])];
const CRLF_VALUES = STUCK_VALUES.replaceAll('\n', '\r\n');

function clone(files = { ...chartAt('chart'), 'prod.yaml': CRLF_VALUES }) {
  const root = folderWith(files);
  return {
    root,
    read: (path = 'prod.yaml') => readFileSync(join(root, path), 'utf8'),
    edit: (flags = [], objects = stuck, target = 'shop/deploy/api') =>
      runCli(['edit', target, '--checkout', root, '-f', '-', ...flags], {
        env: { PATH },
        input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects.flat() }),
      }),
  };
}

test('a dry run prints a diff that git applies, and the real run writes the same', async () => {
  const [first, second] = [clone(), clone()];
  const { stdout, code } = await first.edit(['--dry-run']);
  expect([code, first.read()]).toEqual([0, CRLF_VALUES]);
  execFileSync('git', ['apply', '--whitespace=nowarn'], { cwd: first.root, input: stdout });
  expect(await second.edit()).toMatchObject({ code: 0, stdout });
  expect([first.read(), second.read()]).toEqual(Array(2).fill(CRLF_VALUES.replace('genral', 'general')));
  expect(await second.edit()).toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringContaining('Git already has this change'),
  });
});

test('a fix that asks for a value takes it', async () => {
  const { edit, read } = clone();
  const objects = withPods(live(trackedBy('api'), { nodeSelector: undefined }), [
    { on: 'n', status: waiting('ErrImagePull', 'example.test/app:1.4: not found') },
  ]);
  expect(await edit([], [general, app, objects])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('pass --value'),
  });
  expect((await edit(['--value', 'example.test/app:1.5'], [general, app, objects])).code).toBe(0);
  expect(read()).toBe(`${CRLF_VALUES}image:\r\n  tag: "1.5"\r\n`);
});

test("a StatefulSet's class is changed in its template, with what a person still has to do", async () => {
  const spec = {
    storageClassName: 'fsat',
    accessModes: ['ReadWriteOnce'],
    resources: { requests: { storage: '1Gi' } },
  };
  const set = statefulSet('shop/db', { spec: { volumeClaimTemplates: [{ metadata: { name: 'data' }, spec }] } });
  const claim = object('v1', 'PersistentVolumeClaim', 'shop/data-db-0', { spec, status: { phase: 'Pending' } });
  const fast = object('storage.k8s.io/v1', 'StorageClass', 'fast', { provisioner: 'disks.example.test' });
  const other = object('v1', 'PersistentVolume', 'other', { spec: { capacity: { storage: '1Mi' } } });
  const { edit, read } = clone({ 'db.yaml': { ...set, metadata: { name: 'db' } } });
  const objects = [general, withPods(set, [null]), claim, fast, other];
  expect(await edit([], objects, 'shop/sts/db')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('pass --fix 2'),
  });
  const { stderr } = await edit(['--fix', '2'], objects, 'shop/sts/db');
  expect(stderr).toContain('--cascade=orphan');
  expect(read('db.yaml')).toContain('storageClassName: fast\n');
});

test('a clone of another repository is left alone', async () => {
  const { root, edit, read } = clone();
  execFileSync('git', ['init', '-q'], { cwd: root });
  execFileSync('git', ['remote', 'add', 'origin', 'https://bot:hunter2@git.example.test/acme/website.git'], {
    cwd: root,
  });
  const { code, stderr } = await edit();
  expect([code, read()]).toEqual([1, CRLF_VALUES]);
  expect(stderr).toContain('a clone of `https://git.example.test/acme/website.git`');
});

test.each([
  [['--fix', '0'], 2, '--fix takes'],
  [['--fix', '9'], 1, 'There is no fix 9'],
  [['--checkout', '/nonexistent'], 1, 'is not a folder'],
])('%j exits with %i', async (flags, code, words) => {
  expect(await clone().edit(flags)).toMatchObject({ code, stderr: expect.stringContaining(words) });
});
