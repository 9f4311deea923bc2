import { execFile } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { binary } from '../support/binaries.js';
import { startBot } from '../support/bot.js';
import { deployment, node, withPods } from '../support/objects.js';
import { temporaryFolder } from '../support/processes.js';
import { startSlack } from '../support/slack/stand-in.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

const objects = [
  node('n1', { labels: { pool: 'general' } }),
  ...withPods(deployment('shop/api', { nodeSelector: { pool: 'generel' } }), [null]),
];

let folder;
let user;
let saved;

async function run(program, args, cwd = user) {
  const PATH = [join(user, 'node_modules/.bin'), dirname(process.execPath), process.env.PATH].join(delimiter);
  const options = { cwd, env: { ...process.env, PATH } };
  const { stdout } = await promisify(execFile)(program, args, options).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
  return stdout;
}

beforeAll(async () => {
  folder = temporaryFolder('package');
  user = join(folder.path, 'user');
  saved = join(folder.path, 'cluster.json');
  writeFileSync(saved, JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }));

  const packed = await run('npm', ['pack', '--silent', '--pack-destination', folder.path], ROOT);
  const tarball = join(folder.path, packed.trim().split('\n').at(-1));

  mkdirSync(user);
  writeFileSync(join(user, 'package.json'), '{ "type": "module" }');
  await run('npm', ['install', '--prefer-offline', '--no-audit', '--no-fund', tarball]);
}, 400_000);

afterAll(() => folder?.remove());

it('explains, by its own name and as a kubectl plugin', async () => {
  const question = ['shop/deploy/api', '-f', saved, '-o', 'json'];
  const answers = await Promise.all([
    run('why-pending', ['explain', ...question]),
    run(await binary('kubectl'), ['why-pending', ...question]),
  ]);
  for (const answer of answers) expect(JSON.parse(answer).causes[0].code).toBe('node-selector-unmatched');
});

it('serves', async () => {
  const slack = await startSlack({ patienceMs: 30_000 });
  const program = [join(user, 'node_modules/.bin/why-pending')];
  const bot = await startBot({ slack, program, config: { clusters: [{ name: 'saved', files: [saved] }] } });
  try {
    await slack.developer.command('shop/deploy/api');
    await slack.waitForMessage('generel');
    expect(slack.violations).toEqual([]);
  } finally {
    await bot.kill();
    await slack.stop();
  }
});

it('exports the engine, with types', async () => {
  const program = `
    import { type Diagnosis, diagnose, sourceFromObjects } from 'why-pending';
    const source = sourceFromObjects(JSON.parse(${JSON.stringify(JSON.stringify(objects))}));
    const diagnosis: Diagnosis = await diagnose({ kind: 'Pod', namespace: 'shop', name: 'api-r1-0' }, { ...source, now: Date.now() });
    // @ts-expect-error It would compile if the types were missing.
    const wrong: number = diagnosis.summary;
    console.log(diagnosis.causes[0]?.code);`;
  writeFileSync(join(user, 'main.ts'), program);
  const compiler = join(ROOT, 'node_modules/typescript/bin/tsc');
  await run(process.execPath, [
    compiler,
    '--strict',
    '--skipLibCheck',
    '--module',
    'nodenext',
    '--target',
    'es2023',
    'main.ts',
  ]);
  expect(await run(process.execPath, ['main.js'])).toBe('node-selector-unmatched\n');
});
