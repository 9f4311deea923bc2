import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { CAUSES } from '../../../src/engine/causes/index.js';
import { unexplained } from '../../../src/engine/causes/unexplained/index.js';

const all = [...CAUSES, ...unexplained];

const SUBJECTS = {
  selectors: 'Selectors and taints',
  capacity: 'Requests and capacity',
  topology: 'Spread, affinity and ports',
  nodes: 'Nodes',
  rollouts: 'Rollouts',
  storage: 'Claims and volumes',
  autoscaling: 'Karpenter and cluster-autoscaler',
  schedulers: 'Schedulers and extenders',
  queues: 'Gates and queues',
  plugins: 'Node plugins',
  descheduler: 'The descheduler',
  startup: 'Assigned but not started',
  creation: 'Never created',
  health: 'Not Pending',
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

test('every cause is named by a test', () => {
  const folder = fileURLToPath(new URL('..', import.meta.url));
  const files = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith('.test.ts'));
  const tests = files.map((file) => readFileSync(folder + file, 'utf8')).join('\n');
  expect(all.map(({ code }) => code).filter((code) => !tests.includes(`'${code}'`))).toEqual([]);
});

test('docs/causes.md lists every code', async () => {
  const sections = await Promise.all(
    Object.entries(SUBJECTS).map(async ([folder, title]) => {
      const lists = Object.values(await import(`../../../src/engine/causes/${folder}/index.ts`)).filter(Array.isArray);
      const entries = lists.flat().map(({ code, meaning, cure }) => `### ${code}\n\n${meaning}\n\nCure: ${cure}`);
      return [`## ${title}`, ...entries].join('\n\n');
    }),
  );
  const page = `${[INTRODUCTION, ...sections].join('\n\n')}\n`;
  expect(all.filter(({ code }) => !page.includes(`### ${code}\n`))).toEqual([]);
  await expect(page).toMatchFileSnapshot('../../../docs/causes.md');
});
