import { equalities, labelOf, matcherOf } from '../../../model/labels.js';
import { HOSTNAME_LABEL } from '../../../model/node.js';
import { unmetRequirementsOf } from '../../../model/node-affinity.js';
import { isActive } from '../../../model/pod.js';
import type { SpreadConstraint } from '../../../model/raw.js';
import { untolerated } from '../../../model/taints.js';
import type { CauseContext } from '../../pipeline/context.js';
import { karpenterSays } from './events.js';
import type { Pool } from './node-pools.js';
import { alternativesOf, conflictsOf, isWellKnown } from './pod-requirements.js';
import type { JudgedPool } from './pool-fit.js';
import { ANY_VALUE, combine, contains, standardKey } from './value-set.js';

/** A spread constraint that Karpenter can never meet, because it counts domains that the pod cannot reach. */
export interface PhantomSpread {
  readonly constraint: SpreadConstraint;
  readonly counts: ReadonlyMap<string, number>;
  readonly reachable: string[];
  readonly phantoms: string[];
  readonly sources: (JudgedPool & { readonly domains: string[] })[];
}

const inOrder = (values: Iterable<string>) =>
  [...new Set(values)].sort((a, b) => a.localeCompare(b, 'en', { numeric: true }));

/** The domains in Karpenter's own message, which knows zones that no node or pool names. */
function reportedDomains(context: CauseContext, key: string): string[] {
  const message = karpenterSays(context).refusal?.message ?? '';
  const counts =
    message.split(`key=${key}`)[1]?.match(/counts ?= ?(?:map\[)?(.*?)(?:\]|,? podDomains|\)|$)/)?.[1] ?? '';
  return [...counts.matchAll(/([\w.-]+): ?\d+/g)].flatMap(([, domain]) => domain ?? []);
}

function countsOnNodes({ snapshot, pod, namespace }: CauseContext, constraint: SpreadConstraint): Map<string, number> {
  const { topologyKey, labelSelector, matchLabelKeys = [], nodeAffinityPolicy, nodeTaintsPolicy } = constraint;
  const unmet = unmetRequirementsOf(pod.spec);
  const domainOf = new Map<string, string>();
  const counts = new Map<string, number>();
  for (const node of snapshot.nodes) {
    const domain = labelOf(node.labels, topologyKey);
    if (domain === undefined || (nodeAffinityPolicy !== 'Ignore' && unmet(node).length > 0)) continue;
    if (nodeTaintsPolicy === 'Honor' && untolerated(node.taints, pod.spec.tolerations).length > 0) continue;
    domainOf.set(node.name, domain);
    counts.set(domain, 0);
  }
  const own = equalities(pod.metadata.labels).filter(({ key }) => matchLabelKeys.includes(key));
  for (const other of snapshot.podsMatching(namespace, labelSelector)) {
    const domain = domainOf.get(other.nodeName ?? '');
    const isPeer = isActive(other) && own.every(({ key, values }) => labelOf(other.labels, key) === values?.[0]);
    if (domain !== undefined && isPeer) counts.set(domain, (counts.get(domain) ?? 0) + 1);
  }
  return counts;
}

function examine(
  context: CauseContext,
  pools: readonly JudgedPool[],
  constraint: SpreadConstraint,
): PhantomSpread | undefined {
  const { snapshot, pod } = context;
  const key = standardKey(constraint.topologyKey);
  const alternatives = alternativesOf(context);
  const seen = [
    ...snapshot.nodes.flatMap(({ labels }) => labelOf(labels, key) ?? []),
    ...pools.flatMap(({ pool }) => pool.requirements.get(key)?.values ?? []),
    ...reportedDomains(context, key),
    ...(key === 'karpenter.sh/capacity-type' ? ['on-demand', 'spot'] : []),
  ];
  // Only a requirement on the topology key itself narrows the domains that Karpenter counts.
  const podSets = alternatives.map((wanted) => combine(wanted).get(key) ?? ANY_VALUE);
  const known = inOrder(seen).filter((domain) => podSets.some((set) => contains(set, domain)));
  const offeredBy = ({ requirements }: Pool) => {
    const set = requirements.get(key);
    return isWellKnown(key) || (set && !set.complement)
      ? known.filter((domain) => contains(set ?? ANY_VALUE, domain))
      : [];
  };
  const isUsable = ({ objections }: JudgedPool) =>
    !objections.some(({ type }) => ['requirement', 'volume', 'taint'].includes(type));
  const reaches = ({ requirements }: Pool, domain: string) =>
    alternatives.some(
      (wanted) => conflictsOf(requirements, [...wanted, { key, operator: 'In', values: [domain] }]).length === 0,
    );
  const reachable = known.filter((domain) => pools.some((judged) => isUsable(judged) && reaches(judged.pool, domain)));

  const counts = countsOnNodes(context, constraint);
  const self = Number(matcherOf(constraint.labelSelector)(pod.metadata.labels));
  const lowestReachable = Math.min(...reachable.map((domain) => counts.get(domain) ?? 0));
  const blocks = (domain: string) => lowestReachable + self - (counts.get(domain) ?? 0) > constraint.maxSkew;
  const isCounted = ({ objections, pool }: JudgedPool) =>
    !pool.deleting && (constraint.nodeTaintsPolicy !== 'Honor' || !objections.some(({ type }) => type === 'taint'));
  const sources = pools
    .filter((judged) => !isUsable(judged) && isCounted(judged))
    .map((judged) => ({
      ...judged,
      domains: offeredBy(judged.pool).filter((domain) => !reachable.includes(domain) && blocks(domain)),
    }))
    .filter(({ domains }) => domains.length > 0);
  if (reachable.length === 0 || sources.length === 0) return undefined;
  const phantoms = inOrder(sources.flatMap(({ domains }) => domains));
  const all = new Map(inOrder([...reachable, ...phantoms]).map((domain) => [domain, counts.get(domain) ?? 0]));
  return { constraint, counts: all, reachable, phantoms, sources };
}

export function findPhantomSpreads(context: CauseContext, pools: readonly JudgedPool[]): PhantomSpread[] {
  return (context.pod.spec.topologySpreadConstraints ?? [])
    .filter(
      ({ whenUnsatisfiable, topologyKey }) => whenUnsatisfiable === 'DoNotSchedule' && topologyKey !== HOSTNAME_LABEL,
    )
    .flatMap((constraint) => examine(context, pools, constraint) ?? []);
}
