import { isFinished, type Pod } from '../../../model/pod.js';
import type { PodAffinityTerm } from '../../../model/raw.js';
import { termCovers } from '../../filters/affinity-terms.js';
import type { Blocker } from '../../filters/blocker.js';
import type { CauseContext } from '../../pipeline/context.js';
import { requiredTerms } from './affinity-terms.js';

export interface AffinityTarget {
  readonly term: PodAffinityTerm;
  readonly index: number;
  /** The namespaces that the term searches. */
  readonly namespaces: readonly string[];
  /** The pods there that it matches, with or without a node. */
  readonly pods: readonly Pod[];
}

export function matchingPods(
  term: PodAffinityTerm,
  namespaces: readonly string[],
  { snapshot, record }: CauseContext,
): Pod[] {
  return namespaces
    .flatMap((namespace) => snapshot.podsMatching(namespace, term.labelSelector))
    .filter((pod) => !isFinished(pod) && pod.uid !== record.uid);
}

/** When pod affinity blocks the nearest nodes: the term to blame, which is one without a placed match if there is one. */
export function affinityTarget(context: CauseContext): AffinityTarget | undefined {
  const { placement, pod, snapshot, namespace } = context;
  if (requiredTerms(pod.spec, 'podAffinity').length === 0) return undefined;
  const isAffinity = (found: Blocker) => found.reason === 'affinity';
  const blocker = placement.nearest.find(({ blockers }) => blockers.some(isAffinity))?.blockers.find(isAffinity);
  if (!blocker) return undefined;
  const known = snapshot.tables.namespaces.all().map(({ name }) => name);
  const targets = requiredTerms(pod.spec, 'podAffinity').map((term, index) => {
    const namespaces = [...new Set([namespace, ...(term.namespaces ?? []), ...known])].filter((name) =>
      termCovers(term, namespace, name, snapshot),
    );
    return { term, index, namespaces, pods: matchingPods(term, namespaces, context) };
  });
  return targets.find(({ pods }) => !pods.some((match) => match.nodeName)) ?? targets[blocker.term];
}
