import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { InputError } from '../api/error.js';
import { readTextFile } from '../input.js';
import { type ClusterEntry, readKubeconfig, type UserEntry } from './file.js';
import { proxyFor } from './proxy.js';

export interface ConnectOptions {
  /** One file, or several joined as in KUBECONFIG. Without it: KUBECONFIG, else in-cluster, else `~/.kube/config`. */
  readonly kubeconfig?: string;
  readonly context?: string;
  /** Lets a credential plugin use the terminal, to ask for a login. */
  readonly interactive?: boolean;
  readonly env?: NodeJS.ProcessEnv;
  /** The folder that stands for `/` in the path of the ServiceAccount's files. */
  readonly root?: string;
}

/** The cluster and the user of one context. */
export interface KubeContext {
  readonly server: URL;
  readonly namespace: string;
  readonly cluster: ClusterEntry;
  readonly user: UserEntry;
}

/** KubeConfig refuses to merge files that share a name. Its look-ups take the first match, which is kubectl's rule. */
function fromFiles(paths: string[], wanted: string | undefined): KubeConfig {
  const present = paths.filter((path) => existsSync(path));
  const files = (present.length > 0 ? present : paths).map(readKubeconfig);
  const name = wanted ?? files.find((file) => file.currentContext)?.currentContext;
  const config = new KubeConfig();
  config.loadFromOptions({
    clusters: files.flatMap((file) => file.clusters),
    users: files.flatMap((file) => file.users),
    contexts: files.flatMap((file) => file.contexts),
    currentContext: name,
  });
  if (name && config.getContextObject(name)) return config;
  const problem = name ? `has no context "${name}"` : 'sets no current context';
  const names = [...new Set(config.contexts.map((entry) => entry.name))].slice(0, 10).join(', ');
  throw new InputError(`The kubeconfig ${present.join(', ')} ${problem}${names && `; it has ${names}`}.`);
}

function contextOf(config: KubeConfig, proxyEnv: NodeJS.ProcessEnv): KubeContext {
  const name = config.getCurrentContext();
  const { user: userName, namespace = 'default' } = config.getContextObject(name) ?? {};
  const [cluster, user] = [config.getCurrentCluster(), config.getCurrentUser()];
  if (!cluster) throw new InputError(`The kubeconfig has no server for the cluster of context "${name}".`);
  if (userName && !user) throw new InputError(`The kubeconfig has no user "${userName}" for context "${name}".`);
  const server = URL.parse(cluster.server.includes('://') ? cluster.server : `https://${cluster.server}`);
  if (!server || !/^https?:$/.test(server.protocol))
    throw new InputError("The kubeconfig's server is not an https URL.");
  const { caFile, ...rest } = cluster;
  const authority = caFile && readTextFile(caFile, `The kubeconfig's certificate authority ${caFile}`);
  return {
    server,
    namespace: namespace.trim(),
    user: user ?? { name: '' },
    cluster: {
      ...rest,
      ...(authority && { caData: Buffer.from(authority).toString('base64') }),
      server: server.href.replace(/\/$/, ''),
      proxyUrl: proxyFor(server, cluster.proxyUrl, proxyEnv),
    },
  };
}

/** A proxy in the pod's environment is there to reach Slack, so the API server is always dialled directly. */
function inCluster(root = ''): KubeContext | undefined {
  const config = new KubeConfig();
  config.loadFromCluster(root);
  if (!existsSync(config.getCurrentUser()?.authProvider.config.tokenFile)) return undefined;
  const { cluster, ...context } = contextOf(config, {});
  return { ...context, cluster: { ...cluster, 'disable-compression': true } };
}

export function resolveContext({ kubeconfig, context, root, env = process.env }: ConnectOptions): KubeContext {
  const paths = (kubeconfig ?? env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  if (paths.length > 0) return contextOf(fromFiles(paths, context), env);
  const own = !context && env.KUBERNETES_SERVICE_HOST && inCluster(root);
  if (own) return own;
  const fallback = join(env.HOME ?? homedir(), '.kube', 'config');
  if (existsSync(fallback)) return contextOf(fromFiles([fallback], context), env);
  throw new InputError(`There is no cluster to ask: KUBECONFIG is not set, and ${fallback} does not exist.`);
}
