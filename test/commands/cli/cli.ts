import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { bundledBin } from '../../support/program.js';

/** Starts the CLI, with none of the developer's environment. */
export function startCli(args, { bin = 'main', env = {} } = {}) {
  const cwd = fileURLToPath(new URL('../../..', import.meta.url));
  return spawn(process.execPath, [bundledBin(bin), ...args], {
    cwd,
    env: { KUBECONFIG: '/nonexistent', ...env },
  });
}

export async function runCli(args, { input = '', ...options } = {}) {
  const child = startCli(args, options);
  child.stdin.on('error', () => undefined).end(input);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  return { stdout, stderr, code };
}
