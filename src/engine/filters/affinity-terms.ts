import { type Labels, labelOf, matcherOf } from '../../model/labels.js';
import { isFinished, type Pod } from '../../model/pod.js';
import type { LabelSelector, PodAffinityTerm } from '../../model/raw.js';
import type { Snapshot } from '../../model/snapshot.js';
import { memoize } from '../../util/memo.js';

/** What an affinity term looks at in a pod. */
export interface LabelledPod {
  readonly namespace: string;
  readonly labels: Labels;
}

const LABEL_KEYS_SINCE = 31;

const matcherFor = memoize((selector: LabelSelector) => matcherOf(selector));

/** The API server merges `matchLabelKeys` into the selector when it creates a pod; for a template we do it here. */
function termSelectorOf(term: PodAffinityTerm, owner: LabelledPod, snapshot: Snapshot): LabelSelector | undefined {
  const { labelSelector, matchLabelKeys, mismatchLabelKeys } = term;
  if (!labelSelector || !(matchLabelKeys || mismatchLabelKeys) || snapshot.version.minor < LABEL_KEYS_SINCE) {
    return labelSelector;
  }
  const expressions = labelSelector.matchExpressions ?? [];
  const own = (keys: string[] | undefined, operator: string) =>
    (keys ?? []).flatMap((key) => {
      const value = labelOf(owner.labels, key);
      const merged = expressions.some((known) => known.key === key && known.operator === operator);
      return value === undefined || merged ? [] : [{ key, operator, values: [value] }];
    });
  const added = [...own(matchLabelKeys, 'In'), ...own(mismatchLabelKeys, 'NotIn')];
  return added.length > 0 ? { ...labelSelector, matchExpressions: [...expressions, ...added] } : labelSelector;
}

export function namespaceLabelsOf(name: string, snapshot: Snapshot): Labels {
  return snapshot.tables.namespaces.get(name)?.labels ?? { 'kubernetes.io/metadata.name': name };
}

/** Whether the term applies to pods in `namespace`. `home` is the namespace of the pod that has the term. */
export function termCovers(term: PodAffinityTerm, home: string, namespace: string, snapshot: Snapshot): boolean {
  const { namespaces, namespaceSelector } = term;
  if (!namespaceSelector) return namespaces?.length ? namespaces.includes(namespace) : namespace === home;
  return namespaces?.includes(namespace) || matcherFor(namespaceSelector)(namespaceLabelsOf(namespace, snapshot));
}

/** Whether a term of the pod `owner` selects the pod `other`, wherever the two run. */
export function termMatches(
  term: PodAffinityTerm,
  owner: LabelledPod,
  other: LabelledPod,
  snapshot: Snapshot,
): boolean {
  if (!termCovers(term, owner.namespace, other.namespace, snapshot)) return false;
  const selector = termSelectorOf(term, owner, snapshot);
  return Boolean(selector && matcherFor(selector)(other.labels));
}

function namespacesOf(term: PodAffinityTerm, home: string, snapshot: Snapshot): string[] {
  const names = new Set([home, ...(term.namespaces ?? [])]);
  if (term.namespaceSelector) {
    const { namespaces, pods } = snapshot.tables;
    const complete = namespaces.all().length > 0 && !snapshot.lacks('Namespace');
    if (complete) for (const { name } of namespaces.all()) names.add(name);
    else for (const { namespace } of pods.all()) names.add(namespace);
  }
  return [...names].filter((name) => termCovers(term, home, name, snapshot));
}

/** An upper bound on `podsMatchingTerm`, from lists that are kept between diagnoses. */
export function countMatchingTerm(term: PodAffinityTerm, owner: LabelledPod, snapshot: Snapshot): number {
  const selector = termSelectorOf(term, owner, snapshot);
  return namespacesOf(term, owner.namespace, snapshot).reduce(
    (sum, namespace) => sum + snapshot.podsMatching(namespace, selector).length,
    0,
  );
}

/** The assigned pods that the term selects, terminating ones included. */
export function podsMatchingTerm(term: PodAffinityTerm, owner: LabelledPod, snapshot: Snapshot): Pod[] {
  const selector = termSelectorOf(term, owner, snapshot);
  return namespacesOf(term, owner.namespace, snapshot).flatMap((namespace) =>
    snapshot.podsMatching(namespace, selector).filter((pod) => pod.nodeName && !isFinished(pod)),
  );
}
