import { type SpawnOptions, spawn } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';

const KEPT_OUTPUT = 2_000_000;

export type Child = ReturnType<typeof startProcess>;

/** Starts a program that cannot outlive this process, even if this one is killed with SIGKILL. */
export function startProcess(
  program: string,
  args: string[],
  options: Pick<SpawnOptions, 'cwd' | 'env' | 'uid' | 'gid'> = {},
) {
  const child = spawn(program, args, { ...options, detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  const release = child.pid ? whenThisProcessEnds('kill -9 "$1"', String(child.pid)) : undefined;
  let output = '';
  let ended = false;
  const keep = (text: string) => {
    output += text;
    if (output.length > 2 * KEPT_OUTPUT) output = output.slice(-KEPT_OUTPUT);
  };
  child.stdout.setEncoding('utf8').on('data', keep);
  child.stderr.setEncoding('utf8').on('data', keep);
  child.on('error', (error) => keep(error.message));
  child.on('exit', () => release?.());
  const exited = new Promise<number | null>((resolve) =>
    child.on('close', (code) => {
      ended = true;
      resolve(code);
    }),
  );
  return {
    pid: child.pid as number,
    /** The exit code, or null after a signal. */
    exited,
    /** Standard output and error, interleaved. */
    output: () => output,
    /** Why it is no longer running, for `waitFor`'s `giveUp`. */
    obituary: () => (ended ? `${basename(program)} exited.\n${output.slice(-3000)}` : undefined),
    kill(signal: NodeJS.Signals = 'SIGKILL') {
      child.kill(signal);
      return exited;
    },
  };
}

/** A folder that is removed by `remove`, or else when this process ends. */
export function temporaryFolder(label: string, parent = tmpdir()) {
  const path = mkdtempSync(join(parent, `why-pending-${label}-`));
  const release = whenThisProcessEnds('sleep 1; rm -rf "$1"', path);
  return {
    path,
    remove() {
      rmSync(path, { recursive: true, force: true });
      release();
    },
  };
}

/** A shell waits on a pipe from us: the pipe closing without a line means that we died. Returns how to call it off. */
function whenThisProcessEnds(script: string, argument: string): () => void {
  const watchdog = spawn('/bin/sh', ['-c', `read -r _ || { ${script}; }`, 'watchdog', argument], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  watchdog.unref();
  (watchdog.stdin as Socket).on('error', () => undefined).unref();
  return () => watchdog.stdin.end('\n');
}
