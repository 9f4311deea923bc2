import { execFile, execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { accessSync, constants, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';

const run = promisify(execFile);

const DEFAULT_KUBE_VERSION = '1.34';
const INSTALLERS = ['micromamba', 'mamba', 'conda', 'pixi'];
const BROWSERS = ['chromium', 'chromium-browser', 'google-chrome', 'google-chrome-stable'];

/** The conda-forge package of each program. */
const PACKAGES = {
  etcd: 'etcd',
  'kube-apiserver': 'kubernetes-server',
  'kube-controller-manager': 'kubernetes-server',
  'kube-scheduler': 'kubernetes-server',
  kubectl: 'kubernetes-client',
  helm: 'kubernetes-helm',
  kustomize: 'kustomize',
  gitea: 'gitea',
  'redis-server': 'redis-server',
  actionlint: 'actionlint',
};

type Program = keyof typeof PACKAGES;

export const SERVER_PROGRAMS = Object.keys(PACKAGES) as Program[];

export const HOW_TO_GET_SERVERS =
  'To get them, install micromamba, mamba, conda or pixi (for example `brew install micromamba`) and run this again.';

export const inCi = ['true', '1'].includes(process.env.CI ?? '');

/**
 * The path of a program: from PATH, else the cache folder, else installed there from conda-forge.
 * `kubeVersion` (or KUBE_VERSION), such as "1.31" or "1.31.2", picks the release of the kube-* servers.
 */
export async function binary(program: Program, kubeVersion?: string): Promise<string> {
  const found = findBinary(program, kubeVersion);
  if (found) return found;
  return join(await condaPackage(packageSpec(program, kubeVersion)), program);
}

/** The folder of programs of a conda-forge package, such as `nodejs=24`. It is installed on first use. */
export async function condaPackage(spec: string): Promise<string> {
  const folder = cachedFolder(spec);
  if (isExecutable(folder)) return folder;
  const installer = firstOnPath(INSTALLERS);
  if (!installer) throw new Error(`The tests need ${spec}, which is not on PATH. ${HOW_TO_GET_SERVERS}`);
  await install(installer, spec);
  return folder;
}

/** Like `binary`, but installs nothing. */
export function findBinary(program: Program, kubeVersion?: string): string | undefined {
  const onPath = firstOnPath([program]);
  const wanted = PACKAGES[program] === 'kubernetes-server' && (kubeVersion ?? process.env.KUBE_VERSION);
  if (onPath && (!wanted || isRelease(onPath, wanted))) return onPath;
  return [join(cachedFolder(packageSpec(program, kubeVersion)), program)].find(isExecutable);
}

export function canRunServers(): boolean {
  return Boolean(firstOnPath(INSTALLERS)) || SERVER_PROGRAMS.every((program) => findBinary(program));
}

/** The browser named by CHROMIUM, else one on PATH. */
export function findChromium(): string | undefined {
  return process.env.CHROMIUM || firstOnPath(BROWSERS);
}

/** conda-forge has no Alertmanager, so it is never installed for you. */
export const findAlertmanager = () => firstOnPath(['alertmanager', 'prometheus-alertmanager']);

export function packageSpec(program: Program, kubeVersion = process.env.KUBE_VERSION || DEFAULT_KUBE_VERSION): string {
  const name = PACKAGES[program];
  return name === 'kubernetes-server' ? `${name}=${kubeVersion}` : name;
}

function isRelease(program: string, version: string): boolean {
  const printed = execFileSync(program, ['--version'], { encoding: 'utf8' });
  return `${/v(\d+\.\d+\.\d+)/.exec(printed)?.[1]}.`.startsWith(`${version}.`);
}

export function cachedFolder(spec: string): string {
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'why-pending', spec.replace('=', '-'));
}

/**
 * A conda environment cannot be moved, so each process installs into a folder of its own and then
 * publishes it with a symlink. Of two that race, one link wins; nobody sees a half-made folder.
 */
async function install(installer: string, spec: string): Promise<void> {
  const link = cachedFolder(spec);
  const prefix = `${link}.${randomUUID().slice(0, 8)}`;
  mkdirSync(join(link, '..'), { recursive: true });
  console.error(`Installing ${spec} from conda-forge into ${link} (once).`);
  try {
    symlinkSync(await createEnvironment(installer, spec, prefix), link);
  } catch (error) {
    rmSync(prefix, { recursive: true, force: true });
    if (isExecutable(link)) return;
    throw new Error(`Could not install ${spec} from conda-forge: ${(error as Error).message.trim()}`);
  }
}

/** Returns the new environment's folder of programs. */
async function createEnvironment(installer: string, spec: string, prefix: string): Promise<string> {
  if (installer.endsWith('pixi')) {
    await run(installer, ['init', '--channel', 'conda-forge', prefix]);
    await run(installer, ['add', '--manifest-path', join(prefix, 'pixi.toml'), spec]);
    return join(prefix, '.pixi/envs/default/bin');
  }
  await run(installer, ['create', '-q', '-y', '-p', prefix, '--override-channels', '-c', 'conda-forge', spec]);
  return join(prefix, 'bin');
}

export function firstOnPath(names: string[]): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter(Boolean);
  return names.flatMap((name) => folders.map((folder) => join(folder, name))).find(isExecutable);
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
