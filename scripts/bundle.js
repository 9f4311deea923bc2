// Bundles the package's bins into the folder given, for `npm run build` and for the tests.
import { readFileSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const outdir = resolve(process.argv[2] ?? join(root, 'dist/commands/cli'));
const manifestIn = (folder) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
const { dependencies } = manifestIn(root);

/** What every `explain` loads. The other packages are loaded from node_modules, when a verb needs them. */
const BUNDLED = [
  '@kubernetes/client-node',
  'commander',
  'diff',
  'fastest-levenshtein',
  'js-yaml',
  'universal-github-app-jwt',
  'yaml',
  'zod',
];

/** Such a package is bundled too: required from the bundle, it would give its whole namespace as its default export. */
function isEsmOnly(name) {
  const { type, exports } = manifestIn(join(root, 'node_modules', name));
  return type === 'module' && !JSON.stringify(exports ?? '').includes('"require"');
}

/** Imports that take time to load and are never used, by the package that has them. */
const UNUSED = {
  // For KubeConfig's generated clients, and its gcp and azure providers.
  '@kubernetes/client-node': /^(\.\/gen\/index\.js|node-fetch|jsonpath-plus)$/,
  zod: /\/locales\/index\.js$/,
};

const withoutUnusedImports = {
  name: 'without-unused-imports',
  setup(bundler) {
    for (const [name, filter] of Object.entries(UNUSED)) {
      bundler.onResolve({ filter }, ({ path, importer }) =>
        importer.includes(join('node_modules', name)) ? { path, namespace: 'unused' } : undefined,
      );
    }
    bundler.onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: 'module.exports = {};' }));
  },
};

const common = { absWorkingDir: root, outdir, bundle: true, platform: 'node', target: 'node20', logLevel: 'warning' };

// The program is one function, as commands/cli/launch.ts expects. What it imports with `import()` still runs only then.
const program = join(outdir, 'program.bundle.js');
await build({
  ...common,
  entryPoints: { 'program.bundle': 'commands/cli/program.ts' },
  format: 'cjs',
  mainFields: ['module', 'main'],
  external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name) && !isEsmOnly(name)),
  plugins: [withoutUnusedImports],
  supported: { 'dynamic-import': false },
  define: { 'import.meta.url': 'programUrl' },
  banner: { js: "(function (module, require, programUrl) { 'use strict';" },
  footer: { js: '})' },
});
await build({ ...common, entryPoints: ['commands/cli/main.ts', 'commands/cli/kubectl-plugin.ts'], format: 'esm' });

// V8 keeps the source, and one character beyond ASCII would double its size. esbuild leaves those of regular expressions.
const escaped = (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
const source = readFileSync(program, 'utf8').replace(/[\u0080-\uffff]/g, escaped);
writeFileSync(program, source);

// Every function is compiled now, not on its first call. V8 checks that the flags are as they were before it uses a cache.
setFlagsFromString('--no-lazy');
const script = new Script(source);
setFlagsFromString('--lazy');
writeFileSync(join(outdir, 'program.bundle.cache'), script.createCachedData());
