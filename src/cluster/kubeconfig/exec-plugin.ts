import { spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { exportCluster } from '@kubernetes/client-node/dist/config_types.js';
import { z } from 'zod';
import { InputError } from '../api/error.js';
import type { ClusterEntry } from './file.js';
import type { ConnectOptions } from './kubeconfig.js';

interface ExecPlugin {
  readonly apiVersion?: string;
  readonly command: string;
  readonly args?: string[];
  readonly env?: { name: string; value?: string }[];
  readonly installHint?: string;
  readonly provideClusterInfo?: boolean;
  readonly interactiveMode?: string;
}

const UNATTENDED_TIMEOUT_MS = 60_000;

const ExecCredential = z.object({
  status: z.object({
    token: z.string().optional(),
    clientCertificateData: z.string().optional(),
    clientKeyData: z.string().optional(),
    expirationTimestamp: z.string().nullish(),
  }),
});

function clusterInfo(cluster: ClusterEntry) {
  return {
    ...exportCluster(cluster).cluster,
    config: cluster.extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
  };
}

/**
 * Runs a kubeconfig's credential plugin, such as `aws eks get-token`, by the protocol that kubectl speaks. KubeConfig's
 * own runner has no time-out, no terminal and no KUBERNETES_EXEC_INFO.
 */
export async function runExecPlugin(plugin: ExecPlugin, cluster: ClusterEntry, options: ConnectOptions) {
  const interactive = options.interactive === true && plugin.interactiveMode !== 'Never';
  const request = {
    apiVersion: plugin.apiVersion,
    kind: 'ExecCredential',
    spec: { interactive, cluster: plugin.provideClusterInfo ? clusterInfo(cluster) : undefined },
  };
  const added = Object.fromEntries((plugin.env ?? []).map(({ name, value = '' }) => [name, value]));
  const child = spawn(plugin.command, plugin.args ?? [], {
    env: { ...(options.env ?? process.env), ...added, KUBERNETES_EXEC_INFO: JSON.stringify(request) },
    stdio: interactive ? ['inherit', 'pipe', 'inherit'] : ['ignore', 'pipe', 'pipe'],
  });
  const failure = (clause: string) =>
    new InputError(`The kubeconfig's credential plugin \`${plugin.command}\` ${clause.replace(/\.$/, '')}.`);
  let timer: NodeJS.Timeout | undefined;
  const finished = Promise.all([
    once(child, 'close'),
    text(child.stdout as Readable),
    child.stderr ? text(child.stderr) : '',
  ]);
  const [[code], output, complaint] = await new Promise<Awaited<typeof finished>>((resolve, reject) => {
    finished.then(resolve, (error: NodeJS.ErrnoException) => {
      const hint = plugin.installHint ? `: ${plugin.installHint.trim().replace(/\s+/g, ' ')}` : '';
      reject(failure(error.code === 'ENOENT' ? `is not installed${hint}` : `could not be started (${error.code})`));
    });
    if (interactive) return;
    timer = setTimeout(() => {
      reject(failure('did not finish within a minute'));
      child.kill('SIGKILL');
      // A program that the plugin started may outlive it and keep its pipes open.
      for (const pipe of child.stdio) pipe?.destroy();
    }, UNATTENDED_TIMEOUT_MS);
  }).finally(() => clearTimeout(timer));
  if (code !== 0) throw failure(`failed: ${complaint.trim().split('\n').at(-1)?.slice(0, 200) || `exit code ${code}`}`);
  try {
    return ExecCredential.parse(JSON.parse(output)).status;
  } catch {
    throw failure('printed no ExecCredential');
  }
}
