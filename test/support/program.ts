import { execFileSync } from 'node:child_process';
import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { temporaryFolder } from './processes.js';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));

let folder: string | undefined;

/** The script of one of the package's bins, bundled from today's source as `npm run bundle` does it, once per process. */
export function bundledBin(bin = 'main'): string {
  folder ??= bundle();
  return join(folder, `${bin}.js`);
}

function bundle(): string {
  // From here the bundle finds the dependencies.
  const cache = join(ROOT, 'node_modules/.cache');
  mkdirSync(cache, { recursive: true });
  const outdir = temporaryFolder('bundle', cache).path;
  copyFileSync(join(ROOT, 'package.json'), join(outdir, 'package.json'));
  execFileSync(process.execPath, [join(ROOT, 'scripts/bundle.js'), outdir]);
  return outdir;
}
