import { existsSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { load, YAMLException } from 'js-yaml';
import { InputError } from '../api/error.js';
import { firstIssue, readTextFile } from '../input.js';
import { proxyFromEnvironment } from './proxy.js';
import { type ClusterEntry, KubeconfigFile, type UserEntry } from './schema.js';

export interface ConnectOptions {
  /** One file, or several joined as in KUBECONFIG. Without it: KUBECONFIG, else in-cluster, else `~/.kube/config`. */
  readonly kubeconfig?: string;
  readonly context?: string;
  /** Lets a credential plugin use the terminal, to ask for a login. */
  readonly interactive?: boolean;
  readonly env?: NodeJS.ProcessEnv;
}

/** One context, with every path made absolute. */
export interface Connection {
  readonly server: URL;
  readonly proxy: string | undefined;
  readonly namespace: string;
  readonly cluster: ClusterEntry;
  readonly user: UserEntry;
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

function parseFile(path: string): KubeconfigFile {
  const label = `The kubeconfig ${path}`;
  let document: unknown;
  try {
    document = load(readTextFile(path, label), { json: true });
  } catch (error) {
    // The parser's own message quotes the lines around the fault, which may hold a token.
    if (!(error instanceof YAMLException)) throw error;
    throw new InputError(`${label} is not valid YAML near line ${(error.mark?.line ?? 0) + 1}.`);
  }
  const parsed = KubeconfigFile.safeParse(document ?? {});
  if (!parsed.success) throw new InputError(`${label} is malformed (${firstIssue(parsed.error)}).`);
  return withAbsolutePaths(parsed.data, dirname(path));
}

function withAbsolutePaths(file: KubeconfigFile, folder: string): KubeconfigFile {
  for (const { cluster } of file.clusters ?? []) {
    if (cluster?.['certificate-authority']) {
      cluster['certificate-authority'] = resolve(folder, cluster['certificate-authority']);
    }
  }
  for (const { user = {} } of file.users ?? []) {
    for (const key of ['tokenFile', 'client-certificate', 'client-key'] as const) {
      if (user[key]) user[key] = resolve(folder, user[key]);
    }
    if (user.exec && /[/\\]/.test(user.exec.command)) user.exec.command = resolve(folder, user.exec.command);
  }
  return file;
}

function serverUrl(server: string): URL {
  const url = URL.parse(server.includes('://') ? server : `https://${server}`);
  if (!url || !/^https?:$/.test(url.protocol)) throw new InputError("The kubeconfig's server is not an https URL.");
  return url;
}

/** As in kubectl, the first file to set a value or define a name wins. */
function fromFiles(paths: string[], wanted: string | undefined, env: NodeJS.ProcessEnv): Connection {
  const present = paths.filter((path) => existsSync(path));
  const files = (present.length > 0 ? present : paths).map(parseFile);
  const contexts = files.flatMap((file) => file.contexts ?? []);
  const name = wanted ?? files.find((file) => file['current-context'])?.['current-context'];
  const context = contexts.find((entry) => entry.name === name)?.context;
  if (!context) {
    const problem = name ? `has no context "${name}"` : 'sets no current context';
    const names = [...new Set(contexts.map((entry) => entry.name))].slice(0, 10).join(', ');
    throw new InputError(`The kubeconfig ${present.join(', ')} ${problem}${names && `; it has ${names}`}.`);
  }
  const cluster = files.flatMap((file) => file.clusters ?? []).find(({ name }) => name === context.cluster)?.cluster;
  if (!cluster?.server) throw new InputError(`The kubeconfig has no server for the cluster of context "${name}".`);
  const user = files.flatMap((file) => file.users ?? []).find(({ name }) => name === context.user);
  if (context.user && !user)
    throw new InputError(`The kubeconfig has no user "${context.user}" for context "${name}".`);
  const server = serverUrl(cluster.server);
  const proxy = cluster['proxy-url'] ?? proxyFromEnvironment(server, env);
  return { server, proxy, namespace: context.namespace ?? 'default', cluster, user: user?.user ?? {} };
}

/** A proxy in the pod's environment is there to reach Slack, so the API server is always dialled directly. */
function inCluster(env: NodeJS.ProcessEnv): Connection | undefined {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port = '443' } = env;
  const tokenFile = join(SERVICE_ACCOUNT, 'token');
  if (!host || !existsSync(tokenFile)) return undefined;
  return {
    server: serverUrl(`${isIPv6(host) ? `[${host}]` : host}:${port}`),
    proxy: undefined,
    namespace: readTextFile(join(SERVICE_ACCOUNT, 'namespace'), "The ServiceAccount's namespace file").trim(),
    cluster: { 'certificate-authority': join(SERVICE_ACCOUNT, 'ca.crt'), 'disable-compression': true },
    user: { tokenFile },
  };
}

export function resolveConnection({ kubeconfig, context, env = process.env }: ConnectOptions): Connection {
  const paths = (kubeconfig ?? env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  if (paths.length > 0) return fromFiles(paths, context, env);
  const own = context ? undefined : inCluster(env);
  if (own) return own;
  const fallback = join(env.HOME ?? homedir(), '.kube', 'config');
  if (existsSync(fallback)) return fromFiles([fallback], context, env);
  throw new InputError(`There is no cluster to ask: KUBECONFIG is not set, and ${fallback} does not exist.`);
}

/** A certificate or key that a kubeconfig holds inline or names by path. */
export function pemOf(data: string | undefined, path: string | undefined, what: string): string | undefined {
  if (data) return Buffer.from(data, 'base64').toString();
  return path && readTextFile(path, `The kubeconfig's ${what} ${path}`);
}

export function authorityOf(cluster: ClusterEntry): string | undefined {
  return pemOf(cluster['certificate-authority-data'], cluster['certificate-authority'], 'certificate authority');
}
