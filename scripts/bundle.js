// Bundles the package's bins into the folder given, for `npm run build` and for the tests.
import { readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';

const root = fileURLToPath(new URL('..', import.meta.url));
const outdir = resolve(process.argv[2] ?? join(root, 'dist/commands/cli'));
const { dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/** Packages whose many files would slow the CLI's start. The others are loaded from node_modules. */
const BUNDLED = ['@kubernetes/client-node'];

/** What KubeConfig imports for its generated clients and for the gcp and azure providers, none of which is used. */
const withoutUnusedImports = {
  name: 'without-unused-imports',
  setup(bundler) {
    bundler.onResolve({ filter: /^(\.\/gen\/index\.js|node-fetch|jsonpath-plus)$/ }, ({ path, importer }) =>
      importer.includes('client-node') ? { path, namespace: 'unused' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: 'module.exports = {};' }));
  },
};

rmSync(join(outdir, 'chunks'), { recursive: true, force: true });
await build({
  absWorkingDir: root,
  entryPoints: ['commands/cli/main.ts', 'commands/cli/kubectl-plugin.ts'],
  outdir,
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  splitting: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  external: Object.keys(dependencies).filter((name) => !BUNDLED.includes(name)),
  plugins: [withoutUnusedImports],
  // Bundled CommonJS packages require Node's own modules.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module';\nconst require = requireFrom(import.meta.url);",
  },
  logLevel: 'warning',
});
