import type { Client } from '../../src/cluster/api/client.js';
import type { LoadOptions } from '../../src/cluster/live/load.js';
import type { SavedSource } from '../../src/cluster/saved/assemble.js';
import type { DiagnoseOptions } from '../../src/engine/index.js';
import {
  investigate,
  investigateAll,
  kindNamed,
  parseTarget,
  type Report,
  readingOnce,
  type Sources,
  type Target,
} from '../../src/engine/index.js';
import { podRef } from '../../src/model/reference.js';
import { Progress } from '../../src/terminal/progress.js';
import { UsageError } from './output.js';
import { type Question, targetIn } from './target.js';

export interface ClusterFlags {
  readonly namespace?: string;
  readonly allNamespaces?: boolean;
  readonly context?: string;
  readonly kubeconfig?: string;
}

export interface SourceFlags extends ClusterFlags {
  readonly filename?: string[];
}

const NAMESPACE = /^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/;

/** Also takes kubectl's two words, as in `deploy api`. */
export function parseQuestion(words: readonly string[], flags: ClusterFlags): Question {
  if (words.length > (kindNamed(words[0] ?? '') ? 2 : 1)) throw new UsageError('Name one pod or workload at a time.');
  const text = words.join('/');
  const parsed = parseTarget(text);
  const flagged = flags.namespace || undefined;
  const [name = '', kind, first = flagged, ...extra] = text.split('/').reverse();
  const named = parsed ? parsed.namespace : first;
  const clash =
    named && flagged && named !== flagged
      ? `The target is in namespace "${named}", but --namespace says "${flagged}".`
      : undefined;
  const malformed =
    words.length > 0 && !parsed
      ? `"${text}" is not a target; write pod, namespace/pod, kind/name or namespace/kind/name.`
      : undefined;
  const misuse = clash ?? malformed;
  const mayBeCustom =
    extra.length === 0 && ![name, kind, first].includes('') && !kindNamed(kind ?? '') && first === (flagged ?? first);
  if (misuse && !mayBeCustom) throw new UsageError(misuse);
  if (words.length > 0 && flags.allNamespaces)
    throw new UsageError('A target cannot be combined with --all-namespaces.');
  const target = misuse ? undefined : parsed;
  const custom = mayBeCustom ? { kind, namespace: first, name, misuse } : undefined;
  const namespace = target?.namespace ?? first;
  if (namespace && !NAMESPACE.test(namespace))
    throw new UsageError(`"${namespace}" cannot be the name of a namespace.`);
  return { target, custom, namespace, everywhere: flags.allNamespaces === true };
}

/** Reads the cluster that the flags name, unless `shortcut` says that it has answered. Closes the connection at the end. */
export async function withLiveCluster(
  question: Question,
  { kubeconfig, context }: ClusterFlags,
  {
    shortcut,
    ...options
  }: Omit<LoadOptions, 'namespace'> & { shortcut?: (client: Client, namespace: string) => Promise<boolean> },
  use: (sources: Sources, namespace: string) => Promise<void>,
): Promise<void> {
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
    if (await shortcut?.(client, namespace)) return;
    const source = await loadCluster(client, {
      ...options,
      namespace,
      each: (object) => {
        counts[object.kind] = (counts[object.kind] ?? 0) + 1;
        progress.show(line);
        options.each?.(object);
      },
    }).finally(() => progress.clear());
    await use({ ...source, now: Date.now() }, namespace);
  } finally {
    client.close();
  }
}

/** Files have no context to take a namespace from, so a bare name is looked for in all of them. */
function namespaceInFiles({ target }: Question, { snapshot }: Sources): string {
  const candidates =
    target?.kind === 'Pod' ? snapshot.tables.pods.all() : snapshot.tables.workloads.by('kind', target?.kind ?? '');
  const [only, ...others] = candidates.filter(({ name }) => name === target?.name);
  return only && others.length === 0 ? only.namespace : 'default';
}

/** Reads the saved files that the flags name. */
export async function withSavedCluster<T>(
  question: Question,
  flags: SourceFlags,
  use: (sources: SavedSource, namespace: string) => Promise<T>,
): Promise<T> {
  if (flags.context || flags.kubeconfig) {
    throw new UsageError('--filename reads saved files, so it cannot be combined with --context or --kubeconfig.');
  }
  const { readSavedCluster } = await import('../../src/cluster/saved/files.js');
  const sources = await readSavedCluster(flags.filename ?? [], { namespace: question.namespace });
  return use(sources, question.namespace ?? namespaceInFiles(question, sources));
}

export async function* answer(
  question: Question,
  sources: Sources,
  namespace: string,
  options?: DiagnoseOptions,
): AsyncGenerator<Report> {
  const target = await targetIn(question, sources, namespace);
  if (target) yield await investigate(target, sources, options);
  else yield* investigateAll(sources, question.everywhere ? undefined : namespace, options);
}

/** The report on a pod that has a node, from only as much of the cluster as its diagnosis looks at. */
export async function answerAssigned(
  client: Client,
  target: Target,
  options: DiagnoseOptions,
): Promise<Report | undefined> {
  const [{ answerOnDemand }, { LiveLookup }] = await Promise.all([
    import('../../src/cluster/live/on-demand.js'),
    import('../../src/cluster/live/lookup.js'),
  ]);
  const ask = (source: Omit<Sources, 'now'>) => investigate(target, { ...source, now: Date.now() }, options);
  return answerOnDemand(client, readingOnce(new LiveLookup(client)), podRef(target), ask);
}
