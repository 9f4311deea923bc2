import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { cachedFolder, condaPackage, packageSpec } from '../binaries.js';

export const run = promisify(execFile);

/** Fills a folder of the cache once. It appears under its name only when it is whole. */
export async function cached(name: string, fill: (folder: string) => Promise<unknown>): Promise<string> {
  const folder = cachedFolder(name);
  if (existsSync(folder)) return folder;
  console.error(`Preparing ${folder} (once).`);
  mkdirSync(dirname(folder), { recursive: true });
  const draft = mkdtempSync(`${folder}.`);
  try {
    await fill(draft);
    if (!existsSync(folder)) renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  return folder;
}

/** The files of a Debian package. It is unpacked and not installed, which would start containerd as a service. */
export function debianPackage(name: string): Promise<string> {
  return cached(`debian-${name}`, async (folder) => {
    await run('apt-get', ['download', name], { cwd: folder }).catch((error) => {
      throw new Error(`Could not download ${name}; \`apt-get update\` may be due. ${error.stderr}`);
    });
    const [archive] = readdirSync(folder);
    await run('dpkg-deb', ['--extract', archive, '.'], { cwd: folder });
    rmSync(join(folder, archive));
  });
}

export const busybox = async () => findIn(await debianPackage('busybox-static'), 'busybox');

/** The path of each program that a node runs, by name. RUNTIME_ROOT names a tree with another containerd and runc. */
export async function nodePrograms(): Promise<Record<string, string>> {
  const containerd = process.env.RUNTIME_ROOT || (await debianPackage('containerd'));
  const runc = process.env.RUNTIME_ROOT || (await debianPackage('runc'));
  const plugins = await debianPackage('containernetworking-plugins');
  const from = (folder: string, ...names: string[]) => names.map((name) => [name, findIn(folder, name)]);
  return Object.fromEntries([
    ['kubelet', join(await condaPackage(packageSpec('kube-apiserver')), 'kubelet')],
    ...from(containerd, 'containerd', 'containerd-shim-runc-v2'),
    ...from(runc, 'runc'),
    ...from(plugins, 'bridge', 'host-local', 'loopback'),
  ]);
}

function findIn(root: string, program: string): string {
  const paths = ['usr/bin', 'usr/sbin', 'usr/lib/cni', 'bin', '.'].map((folder) => join(root, folder, program));
  const path = paths.find(existsSync);
  if (!path) throw new Error(`${root} holds no ${program}.`);
  return path;
}
