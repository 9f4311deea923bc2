import type { WorkloadKind } from '../../model/workload.js';

/** What a person asks about. A workload stands for its longest-stuck pod. */
export interface Target {
  readonly kind: 'Pod' | WorkloadKind;
  readonly namespace: string;
  readonly name: string;
}

const SPELLINGS: Record<Target['kind'], string[]> = {
  Pod: ['po', 'pod', 'pods'],
  Deployment: ['deploy', 'deployment', 'deployments'],
  ReplicaSet: ['rs', 'replicaset', 'replicasets'],
  StatefulSet: ['sts', 'statefulset', 'statefulsets'],
  DaemonSet: ['ds', 'daemonset', 'daemonsets'],
  Job: ['job', 'jobs'],
  CronJob: ['cj', 'cronjob', 'cronjobs'],
};

/** The kind that kubectl would take the word for, as in `deploy` or `deployment.apps`. */
export function kindNamed(word: string): Target['kind'] | undefined {
  const spelling = word.toLowerCase().replace(/(\.v1)?\.(apps|batch)$/, '');
  return (Object.keys(SPELLINGS) as Target['kind'][]).find((kind) => SPELLINGS[kind].includes(spelling));
}

/** Reads `pod`, `ns/pod`, `kind/name` or `ns/kind/name`. In `a/b`, a kind's name wins over a namespace's. */
export function parseTarget(text: string): (Omit<Target, 'namespace'> & { namespace?: string }) | undefined {
  const words = text.split('/');
  const name = words.pop();
  if (!name || words.length > 2 || words.includes('')) return undefined;
  const kind = kindNamed(words.at(-1) ?? 'pod');
  if (words.length === 2) return kind && { kind, namespace: words[0], name };
  return kind ? { kind, name } : { kind: 'Pod', namespace: words[0], name };
}

/** The target does not exist, could not be read, or is too much for one diagnosis. The message is one sentence, fit to show. */
export class TargetError extends Error {
  constructor(
    message: string,
    readonly problem: 'not-found' | 'unreadable' | 'over-budget',
    /** The nearest names in the target's namespace. */
    readonly suggestions: readonly Target[] = [],
  ) {
    super(message);
  }
}
