import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { folderWith, writeFiles } from '../../gitops/repository.js';

const IDENTITY = ['-c', 'user.name=test', '-c', 'user.email=test@example.test'];
const env = {
  PATH: process.env.PATH,
  GIT_CONFIG_GLOBAL: '/dev/null',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_TERMINAL_PROMPT: '0',
};

export async function git(cwd, ...args) {
  return (await promisify(execFile)('git', [...IDENTITY, ...args], { cwd, env })).stdout.trim();
}

/** Commits these files to a branch, which starts from `main` if it is new. */
export async function commitTo(remote, files, branch = 'main') {
  const folder = folderWith({});
  await git(folder, 'init', '-q');
  const heads = await git(folder, 'ls-remote', '--heads', remote);
  const start = [branch, 'main'].find((name) => heads.split('\n').some((line) => line.endsWith(`refs/heads/${name}`)));
  if (start) {
    await git(folder, 'fetch', '-q', remote, start);
    await git(folder, 'checkout', '-qf', 'FETCH_HEAD');
  }
  writeFiles(folder, files);
  await git(folder, 'add', '-A');
  await git(folder, 'commit', '-qm', 'Change the deployment');
  await git(folder, 'push', '-q', remote, `HEAD:refs/heads/${branch}`);
}
