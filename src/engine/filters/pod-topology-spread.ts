import { NONE } from '../../model/intern.js';
import { type Labels, labelOf, matcherOf, NO_LABELS, requirementsOf } from '../../model/labels.js';
import type { Node } from '../../model/node.js';
import { unmetRequirementsOf } from '../../model/node-affinity.js';
import { isActive, type Pod } from '../../model/pod.js';
import type { LabelSelector, RawPod, SpreadConstraint } from '../../model/raw.js';
import { namespaceOf } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import { untolerated } from '../../model/taints.js';
import { getOrCompute, memoize } from '../../util/memo.js';
import type { Blocker } from './blocker.js';
import type { Incoming } from './filter.js';
import { allOf, type Check, type Filter, nodesByDomain } from './filter.js';

/** One DoNotSchedule constraint, as the scheduler counts it. */
interface Spread {
  /** Its position in the pod's list. */
  readonly index: number;
  readonly constraint: SpreadConstraint;
  /** With `matchLabelKeys` merged in. */
  readonly selector: LabelSelector | undefined;
  /** Matching pods in every domain that counts. */
  readonly counts: Map<string, number>;
  /** The emptiest domain's count, or zero while there are fewer domains than `minDomains`. */
  minimum: number;
  /** An empty selector matches the incoming pod, yet the scheduler counts no other pod for it. */
  readonly countsPods: boolean;
  readonly matchesSelf: boolean;
  /** Whether the node is eligible: it has every constraint's key and passes the inclusion policies. */
  includes(node: Node): boolean;
}

function spreadSelectorOf(constraint: SpreadConstraint, labels: Labels | undefined): LabelSelector | undefined {
  const { labelSelector, matchLabelKeys = [] } = constraint;
  if (!labelSelector) return undefined;
  const own = matchLabelKeys.flatMap((key) => {
    const value = labelOf(labels, key);
    return value === undefined ? [] : [{ key, operator: 'In', values: [value] }];
  });
  if (own.length === 0) return labelSelector;
  return { ...labelSelector, matchExpressions: [...(labelSelector.matchExpressions ?? []), ...own] };
}

function inclusionOf({ spec }: RawPod, constraint: SpreadConstraint, keys: readonly string[]): (node: Node) => boolean {
  const selects = constraint.nodeAffinityPolicy !== 'Ignore' && (spec.nodeSelector || spec.affinity?.nodeAffinity);
  const unmetOn = selects ? unmetRequirementsOf(spec) : undefined;
  const honoursTaints = constraint.nodeTaintsPolicy === 'Honor';
  return (node) => {
    for (const key of keys) if (labelOf(node.labels, key) === undefined) return false;
    if (unmetOn && unmetOn(node).length > 0) return false;
    return !honoursTaints || node.taints.length === 0 || untolerated(node.taints, spec.tolerations).length === 0;
  };
}

function minimumOf(counts: ReadonlyMap<string, number>, { minDomains = 1 }: SpreadConstraint, except?: string): number {
  if (counts.size < minDomains) return 0;
  let minimum = Number.POSITIVE_INFINITY;
  for (const [domain, count] of counts) {
    if (count < minimum && domain !== except) minimum = count;
    if (minimum === 0) break;
  }
  return minimum;
}

const MOST_DOMAINS_SHORTLISTED = 32;
const MOST_RULES_KEPT = 16;
const domainsAmong = memoize((_: readonly Node[]) => new Map<string, ReadonlyMap<string, number>>());

/** The eligible domains, each with a count of zero. Cached, because a simulation asks for every replica. */
function domainsOf(pod: RawPod, constraint: SpreadConstraint, keys: readonly string[], nodes: readonly Node[]) {
  const { topologyKey, nodeAffinityPolicy, nodeTaintsPolicy } = constraint;
  const { nodeSelector, affinity, tolerations } = pod.spec;
  const rule = [
    topologyKey,
    keys,
    nodeAffinityPolicy,
    nodeTaintsPolicy,
    nodeSelector,
    affinity?.nodeAffinity,
    tolerations,
  ];
  const known = domainsAmong(nodes);
  if (known.size > MOST_RULES_KEPT) known.clear();
  return getOrCompute(known, JSON.stringify(rule), () => {
    const domains = new Map<string, number>();
    for (const node of nodes.filter(inclusionOf(pod, constraint, keys)))
      domains.set(labelOf(node.labels, topologyKey) ?? '', 0);
    return domains;
  });
}

/** The pod's hard spread constraints, each with its counts per domain. */
function spreadsOf(pod: RawPod, snapshot: Snapshot): Spread[] {
  const hard = [...(pod.spec.topologySpreadConstraints ?? []).entries()].filter(
    ([, constraint]) => constraint.whenUnsatisfiable === 'DoNotSchedule',
  );
  const keys = hard.map(([, constraint]) => constraint.topologyKey);
  return hard.map(([index, constraint]) => {
    const selector = spreadSelectorOf(constraint, pod.metadata.labels);
    const includes = inclusionOf(pod, constraint, keys);
    const countsPods = selector !== undefined && requirementsOf(selector).length > 0;
    const matching = countsPods ? snapshot.podsMatching(namespaceOf(pod), selector) : [];
    const counts = new Map(domainsOf(pod, constraint, keys, snapshot.nodes));
    for (const other of matching) {
      const node =
        other.nodeName && isActive(other) && other.name !== pod.metadata.name && snapshot.node(other.nodeName);
      if (!node || !includes(node)) continue;
      const domain = labelOf(node.labels, constraint.topologyKey) ?? '';
      counts.set(domain, (counts.get(domain) ?? 0) + 1);
    }
    const matchesSelf = matcherOf(selector)(pod.metadata.labels ?? NO_LABELS);
    const minimum = minimumOf(counts, constraint);
    return { index, constraint, selector, counts, minimum, countsPods, matchesSelf, includes };
  });
}

function checkOf(spread: Spread, { namespace, snapshot, onReplica, shortlist }: Incoming): Check {
  const { index: constraint, counts } = spread;
  const { topologyKey, maxSkew } = spread.constraint;
  const plugin = 'PodTopologySpread';
  const unlabelled: Blocker[] = [{ plugin, reason: 'missing-label', constraint, topologyKey }];
  const matches = matcherOf(spread.selector);
  const matching = (pods: readonly Pod[]) =>
    pods.filter((pod) => pod.namespace === namespace && matches(pod.labels)).length;
  const fits = (count: number, minimum: number) => count + Number(spread.matchesSelf) - minimum <= maxSkew;
  const skewed = (domain: string, minimum = spread.minimum): Blocker[] => [
    { plugin, reason: 'skew', constraint, topologyKey, domain, counts, minimum, maxSkew },
  ];
  const byDomain = new Map<string, Blocker[]>();
  onReplica((_, node) => {
    if (!spread.countsPods || !spread.matchesSelf || !spread.includes(node)) return;
    const domain = labelOf(node.labels, topologyKey) ?? '';
    counts.set(domain, (counts.get(domain) ?? 0) + 1);
    spread.minimum = minimumOf(counts, spread.constraint);
    byDomain.clear();
  });
  shortlist(() => {
    const domains = nodesByDomain(snapshot.nodes)(topologyKey);
    if (domains.size > MOST_DOMAINS_SHORTLISTED) return undefined;
    const open = [...domains].filter(([name]) => name !== undefined && fits(counts.get(name) ?? 0, spread.minimum));
    return open.map(([, nodes]) => nodes);
  });
  return (node, { arriving, leaving }) => {
    const domain = labelOf(node.labels, topologyKey);
    if (domain === undefined) return unlabelled;
    const count = counts.get(domain) ?? 0;
    const change =
      arriving.length + leaving.length > 0 && spread.includes(node) ? matching(arriving) - matching(leaving) : 0;
    if (change === 0) return fits(count, spread.minimum) ? NONE : getOrCompute(byDomain, domain, skewed);
    const elsewhere = minimumOf(counts, spread.constraint, domain);
    const minimum = counts.size < (spread.constraint.minDomains ?? 1) ? 0 : Math.min(elsewhere, count + change);
    return fits(count + change, minimum) ? NONE : skewed(domain, minimum);
  };
}

export const podTopologySpread: Filter = (incoming) =>
  incoming.pod.spec.topologySpreadConstraints &&
  allOf(spreadsOf(incoming.pod, incoming.snapshot).map((spread) => checkOf(spread, incoming)));
