import { execFile } from 'node:child_process';
import { accessSync, constants } from 'node:fs';
import { delimiter, isAbsolute, join } from 'node:path';
import { duration, plain, say } from '../../model/text.js';
import { GitOpsError } from '../error.js';

export type Program = 'git' | 'helm' | 'kustomize' | 'kubectl';

const MAX_OUTPUT_BYTES = 64 * 2 ** 20;
const MAX_MEMORY_KIB = 2 * 2 ** 20;
/** Of 512 bytes. It bounds the pack of a clone. */
const MAX_FILE_BLOCKS = 2 ** 20;
const NETWORK_SETTINGS = /^((https?|no|all)_proxy|SSL_CERT_(FILE|DIR)|GIT_SSL_CAINFO)$/i;

export function findProgram(program: Program): string | undefined {
  const folders = (process.env.PATH ?? '').split(delimiter).filter((folder) => isAbsolute(folder));
  return folders
    .map((folder) => join(folder, process.platform === 'win32' ? `${program}.exe` : program))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

export interface Invocation {
  /** The working and home folder, so that no settings, plugins or credentials of the user's are found. */
  readonly home: string;
  readonly timeoutMs: number;
  /** Passes on PATH, the proxy and the trusted certificates. Without it there is no PATH, so nothing else can be started. */
  readonly online?: boolean;
  readonly env?: Readonly<Record<string, string>>;
}

export interface Completion {
  readonly ok: boolean;
  readonly stdout: string;
  readonly stderr: string;
}

/** A program was stopped at a limit. Unlike a render that fails, this ends the whole search. */
export class LimitError extends GitOpsError {}

/** Runs a program with limits on its time, output and memory, and with none of this process's environment. */
export async function runProgram(
  program: Program,
  args: readonly string[],
  invocation: Invocation,
): Promise<Completion> {
  const { home, timeoutMs, online } = invocation;
  const path = findProgram(program);
  if (!path) throw new LimitError(say`${program} is needed for this, and is not on the PATH.`);
  const inherited = Object.entries(process.env).filter(
    ([name]) => online && (name === 'PATH' || NETWORK_SETTINGS.test(name)),
  );
  const env = {
    PATH: join(home, 'none'),
    ...Object.fromEntries(inherited),
    HOME: home,
    TMPDIR: home,
    LC_ALL: 'C',
    ...invocation.env,
  };
  const [file, ...lead] =
    process.platform === 'linux'
      ? ['/bin/sh', '-c', `ulimit -d ${MAX_MEMORY_KIB} 2>&-; ulimit -f ${MAX_FILE_BLOCKS} 2>&-; exec "$0" "$@"`, path]
      : [path];
  const options = { cwd: home, env, timeout: timeoutMs, maxBuffer: MAX_OUTPUT_BYTES, killSignal: 'SIGKILL' } as const;
  return new Promise((resolve, reject) => {
    const stopped = (why: ReturnType<typeof say>) => reject(new LimitError(say`${program} was stopped: ${why}.`));
    execFile(file ?? path, [...lead, ...args], options, (error, stdout, stderr) => {
      if (error?.code === 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER') stopped(plain('it wrote more than 64 MiB'));
      else if (error?.killed) stopped(say`it ran for more than ${duration(timeoutMs)}`);
      else if (error && /fatal error: .*(out of memory|cannot allocate)/.test(stderr))
        stopped(plain('it needed more than 2 GiB of memory'));
      else resolve({ ok: !error, stdout, stderr });
    }).stdin?.end();
  });
}

/** The program's own complaint, without its warnings or our scratch folder. */
export function complaintOf({ stderr }: Completion, scratch: string): string {
  const start = Math.max(0, stderr.search(/^(error|fatal)\b/im));
  return stderr
    .slice(start)
    .replace(/^(error|fatal): /i, '')
    .replace(/Use --debug flag.*/s, '')
    .replaceAll(`${scratch}/`, '')
    .trim();
}
