import type { LoadOptions } from '../../src/cluster/live/load.js';
import type { DiagnoseOptions } from '../../src/engine/index.js';
import {
  investigate,
  investigateAll,
  kindNamed,
  parseTarget,
  type Report,
  type Sources,
} from '../../src/engine/index.js';
import { Progress } from '../../src/terminal/progress.js';
import { UsageError } from './output.js';

export interface ClusterFlags {
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
  readonly context?: string;
  readonly kubeconfig?: string;
}

/** What was asked on the command line. Without a target it is about everything that is stuck. */
export interface Question {
  readonly target: ReturnType<typeof parseTarget>;
  readonly namespace: string | undefined;
  readonly everywhere: boolean;
}

const NAMESPACE = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;

/** Also takes kubectl's two words, as in `deploy api`. */
export function parseQuestion(words: readonly string[], flags: ClusterFlags): Question {
  if (words.length > (kindNamed(words[0] ?? '') ? 2 : 1)) throw new UsageError('Name one pod or workload at a time.');
  const text = words.join('/');
  const target = parseTarget(text);
  if (words.length > 0 && !target) {
    throw new UsageError(`"${text}" is not a target; write pod, namespace/pod, kind/name or namespace/kind/name.`);
  }
  if (target && flags.allNamespaces) throw new UsageError('A target cannot be combined with --all-namespaces.');
  if (target?.namespace && flags.namespace && target.namespace !== flags.namespace) {
    throw new UsageError(
      `The target is in namespace "${target.namespace}", but --namespace says "${flags.namespace}".`,
    );
  }
  const namespace = target?.namespace ?? (flags.namespace || undefined);
  if (namespace && !NAMESPACE.test(namespace))
    throw new UsageError(`"${namespace}" cannot be the name of a namespace.`);
  return { target, namespace, everywhere: flags.allNamespaces === true };
}

/** Reads the cluster that the flags name, and closes the connection once `use` is done. */
export async function withLiveCluster<T>(
  question: Question,
  { kubeconfig, context }: ClusterFlags,
  options: Omit<LoadOptions, 'namespace'>,
  use: (sources: Sources, namespace: string) => Promise<T>,
): Promise<T> {
  const [{ connect }, { loadCluster }] = await Promise.all([
    import('../../src/cluster/api/client.js'),
    import('../../src/cluster/live/load.js'),
  ]);
  const client = connect({ kubeconfig, context, interactive: process.stdin.isTTY && process.stderr.isTTY });
  const namespace = question.namespace ?? client.namespace;
  const progress = new Progress(process.stderr);
  const counts: Record<string, number> = { Node: 0, Pod: 0 };
  const line = () =>
    `Reading the cluster: ${counts.Node?.toLocaleString('en')} nodes, ${counts.Pod?.toLocaleString('en')} pods`;
  try {
    const source = await loadCluster(client, {
      ...options,
      namespace,
      each: (object) => {
        counts[object.kind] = (counts[object.kind] ?? 0) + 1;
        progress.show(line);
        options.each?.(object);
      },
    }).finally(() => progress.clear());
    return await use({ ...source, now: Date.now() }, namespace);
  } finally {
    client.close();
  }
}

export async function* answer(
  { target, everywhere }: Question,
  sources: Sources,
  namespace: string,
  options?: DiagnoseOptions,
): AsyncGenerator<Report> {
  if (target) yield await investigate({ ...target, namespace }, sources, options);
  else yield* investigateAll(sources, everywhere ? undefined : namespace, options);
}
