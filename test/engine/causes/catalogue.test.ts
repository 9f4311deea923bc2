import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { CAUSES as all } from '../../../src/engine/pipeline/rank.js';

const files = import.meta.glob('../../../src/engine/{causes,integrations}/*/*.ts', { eager: true });

/** The causes that the files of one folder define, or of all. */
function definedIn(folder = '') {
  const exported = Object.entries(files).flatMap(([path, module]) =>
    path.includes(`/${folder}`) ? Object.values(module).flat() : [],
  );
  const causes = new Set(exported.filter((value) => value?.code && value.find));
  return [...causes].sort((a, b) => a.code.localeCompare(b.code));
}

const SUBJECTS = {
  selectors: 'Selectors and taints',
  capacity: 'Requests and capacity',
  topology: 'Spread, affinity and ports',
  nodes: 'Nodes',
  rollouts: 'Rollouts',
  storage: 'Claims and volumes',

  schedulers: 'Schedulers, extenders and gates',
  plugins: 'Node plugins',

  startup: 'Assigned but not started',
  creation: 'Never created',
  health: 'Not Pending',
  karpenter: 'Karpenter',
  'cluster-autoscaler': 'cluster-autoscaler',
  kueue: 'Kueue',
  volcano: 'Volcano',
  yunikorn: 'YuniKorn',
  spark: 'Spark',
  stork: 'Stork',
  descheduler: 'The descheduler',
  eks: 'Amazon EKS',
  gke: 'Google Kubernetes Engine',
  openshift: 'OpenShift',
  unexplained: 'Unexplained',
};

const INTRODUCTION = `# Causes

Every answer ends with one of these codes. They are stable: scripts, metrics and alert rules may rely on them.
An answer may give several causes; the first is the one to act on.

This page is generated from the causes' own definitions: \`npx vitest run test/engine/causes/catalogue.test.ts -u\`.`;

test('no two causes share a code', () => {
  const codes = all.map(({ code }) => code);
  expect(codes.filter((code, index) => codes.indexOf(code) !== index)).toEqual([]);
  expect(codes.filter((code) => !/^[a-z]+(-[a-z]+)*$/.test(code))).toEqual([]);
});

test('every cause has a place in the precedence table', () => {
  expect(definedIn().filter((cause) => !all.includes(cause))).toEqual([]);
  expect(definedIn()).toHaveLength(all.length);
});

test('every cause is named by a test', () => {
  const folder = fileURLToPath(new URL('..', import.meta.url));
  const files = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith('.test.ts'));
  const tests = files.map((file) => readFileSync(folder + file, 'utf8')).join('\n');
  expect(all.map(({ code }) => code).filter((code) => !tests.includes(`'${code}'`))).toEqual([]);
});

test('docs/causes.md lists every code', async () => {
  const sections = Object.entries(SUBJECTS).map(([folder, title]) => {
    const entries = definedIn(`${folder}/`).map(
      ({ code, meaning, cure }) => `### ${code}\n\n${meaning}\n\nCure: ${cure}`,
    );
    return [`## ${title}`, ...entries].join('\n\n');
  });
  const page = `${[INTRODUCTION, ...sections].join('\n\n')}\n`;
  expect(all.filter(({ code }) => !page.includes(`### ${code}\n`))).toEqual([]);
  await expect(page).toMatchFileSnapshot('../../../docs/causes.md');
});
