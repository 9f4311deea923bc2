import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { z } from 'zod';
import { InputError } from '../api/error.js';
import { authorityOf, type Connection, type ConnectOptions } from './kubeconfig.js';
import type { ExecPlugin } from './schema.js';

const UNATTENDED_TIMEOUT_MS = 60_000;

const ExecCredential = z.object({
  status: z.object({
    token: z.string().optional(),
    clientCertificateData: z.string().optional(),
    clientKeyData: z.string().optional(),
    expirationTimestamp: z.string().nullish(),
  }),
});

function clusterInfo({ server, cluster }: Connection) {
  const authority = authorityOf(cluster);
  return {
    server: server.href.replace(/\/$/, ''),
    'tls-server-name': cluster['tls-server-name'],
    'insecure-skip-tls-verify': cluster['insecure-skip-tls-verify'],
    'certificate-authority-data': authority && Buffer.from(authority).toString('base64'),
    'proxy-url': cluster['proxy-url'],
    config: cluster.extensions?.find(({ name }) => name === 'client.authentication.k8s.io/exec')?.extension,
  };
}

/** Runs a kubeconfig's credential plugin, such as `aws eks get-token`, by the protocol that kubectl speaks. */
export async function runExecPlugin(plugin: ExecPlugin, connection: Connection, options: ConnectOptions) {
  const interactive = options.interactive === true && plugin.interactiveMode !== 'Never';
  const request = {
    apiVersion: plugin.apiVersion,
    kind: 'ExecCredential',
    spec: { interactive, cluster: plugin.provideClusterInfo ? clusterInfo(connection) : undefined },
  };
  const added = Object.fromEntries((plugin.env ?? []).map(({ name, value = '' }) => [name, value]));
  const child = spawn(plugin.command, plugin.args ?? [], {
    env: { ...(options.env ?? process.env), ...added, KUBERNETES_EXEC_INFO: JSON.stringify(request) },
    stdio: interactive ? ['inherit', 'pipe', 'inherit'] : ['ignore', 'pipe', 'pipe'],
  });
  const timer = interactive ? undefined : setTimeout(() => child.kill(), UNATTENDED_TIMEOUT_MS);
  const failure = (clause: string) =>
    new InputError(`The kubeconfig's credential plugin \`${plugin.command}\` ${clause.replace(/\.$/, '')}.`);
  const [[code], output, complaint] = await Promise.all([
    once(child, 'close'),
    child.stdout ? text(child.stdout) : '',
    child.stderr ? text(child.stderr) : '',
  ])
    .catch((error: NodeJS.ErrnoException) => {
      const hint = plugin.installHint ? `: ${plugin.installHint.trim().replace(/\s+/g, ' ')}` : '';
      throw failure(error.code === 'ENOENT' ? `is not installed${hint}` : `could not be started (${error.code})`);
    })
    .finally(() => clearTimeout(timer));
  if (child.killed) throw failure('did not finish within a minute');
  if (code !== 0) throw failure(`failed: ${complaint.trim().split('\n').at(-1)?.slice(0, 200) || `exit code ${code}`}`);
  try {
    return ExecCredential.parse(JSON.parse(output)).status;
  } catch {
    throw failure('printed no ExecCredential');
  }
}
