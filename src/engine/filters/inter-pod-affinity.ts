import { NONE } from '../../model/intern.js';
import { labelOf } from '../../model/labels.js';
import type { Node } from '../../model/node.js';
import type { Pod } from '../../model/pod.js';
import type { PodAffinityTerm } from '../../model/raw.js';
import type { Snapshot } from '../../model/snapshot.js';
import { say } from '../../model/text.js';
import { getOrCompute } from '../../util/memo.js';
import { countMatchingTerm, podsMatchingTerm, termMatches } from './affinity-terms.js';
import type { Blocker } from './blocker.js';
import { allOf, type Check, type Filter, type Incoming, nodesByDomain, type Turnover } from './filter.js';

const plugin = 'InterPodAffinity';

/** Pods by the value that their node has for one topology key. */
type Domains = Map<string, Pod[]>;

function file(pod: Pod, node: Node | undefined, topologyKey: string, domains: Domains): void {
  const domain = labelOf(node?.labels, topologyKey);
  if (domain !== undefined) getOrCompute(domains, domain, (): Pod[] => []).push(pod);
}

function domainsOf(pods: readonly Pod[], topologyKey: string, snapshot: Snapshot): Domains {
  const domains: Domains = new Map();
  for (const pod of pods) file(pod, snapshot.node(pod.nodeName ?? ''), topologyKey, domains);
  return domains;
}

/** Finds a matching pod in the node's topology domain. A node without the topology key has none. */
function neighbourFinder(domains: Domains, topologyKey: string, matches: (pod: Pod) => boolean, incoming: Incoming) {
  incoming.onReplica((replica, node) => matches(replica) && file(replica, node, topologyKey, domains));
  return (node: Node, { arriving, leaving }: Turnover): Pod | undefined => {
    const domain = labelOf(node.labels, topologyKey);
    if (domain === undefined) return undefined;
    const present = domains.get(domain);
    const staying = leaving.length > 0 ? present?.find((pod) => !leaving.includes(pod)) : present?.[0];
    return staying ?? (arriving.length > 0 ? arriving.find(matches) : undefined);
  };
}

/** Only a pod that matches all the terms counts. If there is none and the pod matches its own terms, it may go anywhere. */
function affinityChecks(terms: readonly PodAffinityTerm[], incoming: Incoming): Check[] {
  const { snapshot } = incoming;
  if (!terms[0]) return [];
  const matchesAll = (other: Pod | Incoming) => terms.every((term) => termMatches(term, incoming, other, snapshot));
  const hasSomeKey = (node: Node | undefined) =>
    terms.some((term) => labelOf(node?.labels, term.topologyKey) !== undefined);
  const companions = podsMatchingTerm(terms[0], incoming, snapshot).filter(
    (pod) => matchesAll(pod) && hasSomeKey(snapshot.node(pod.nodeName ?? '')),
  );
  const attractsItself = matchesAll(incoming);
  incoming.onReplica((replica, node) => attractsItself && hasSomeKey(node) && companions.push(replica));
  const isFirst = ({ leaving }: Turnover) => attractsItself && companions.every((pod) => leaving.includes(pod));
  return terms.map(({ topologyKey }, term) => {
    const neighbourOf = neighbourFinder(
      domainsOf(companions, topologyKey, snapshot),
      topologyKey,
      matchesAll,
      incoming,
    );
    const unlabelled: Blocker[] = [{ plugin, reason: 'affinity', term, topologyKey, missingLabel: true }];
    const alone: Blocker[] = [{ plugin, reason: 'affinity', term, topologyKey, missingLabel: false }];
    return (node, turnover) => {
      if (labelOf(node.labels, topologyKey) === undefined) return unlabelled;
      return neighbourOf(node, turnover) || isFirst(turnover) ? NONE : alone;
    };
  });
}

function repulsionCheck(neighbourOf: ReturnType<typeof neighbourFinder>, blockerOf: (holder: Pod) => Blocker): Check {
  const known = new Map<Pod, Blocker[]>();
  const blockersOf = (holder: Pod) => [blockerOf(holder)];
  return (node, turnover) => {
    const holder = neighbourOf(node, turnover);
    return holder ? getOrCompute(known, holder, blockersOf) : NONE;
  };
}

/** Above this many matching pods per node, it is faster to search each domain for one than to group them all. */
const DENSE_MATCHES_PER_NODE = 4;

/** The same answers as `neighbourFinder`, for a term that matches a large share of the cluster's pods. */
function neighbourSearcher(topologyKey: string, matches: (pod: Pod) => boolean, incoming: Incoming) {
  const { snapshot } = incoming;
  const domains = nodesByDomain(snapshot.nodes)(topologyKey);
  const firsts = new Map<string, Pod | null>();
  incoming.onReplica((_, node) => firsts.delete(labelOf(node.labels, topologyKey) ?? ''));
  const search = (domain: string, wanted = matches): Pod | null => {
    for (const { name } of domains.get(domain) ?? NONE) {
      const pod = snapshot.podsOn(name).find(wanted);
      if (pod) return pod;
    }
    return null;
  };
  return (node: Node, { arriving, leaving }: Turnover): Pod | undefined => {
    const domain = labelOf(node.labels, topologyKey);
    if (domain === undefined) return undefined;
    const first = getOrCompute(firsts, domain, search);
    const staying =
      first && leaving.includes(first) ? search(domain, (pod) => !leaving.includes(pod) && matches(pod)) : first;
    return staying ?? arriving.find(matches);
  };
}

function antiAffinityCheck(rule: PodAffinityTerm, term: number, incoming: Incoming): Check {
  const { snapshot } = incoming;
  const { topologyKey } = rule;
  const matches = (pod: Pod) => termMatches(rule, incoming, pod, snapshot);
  const neighbourOf =
    countMatchingTerm(rule, incoming, snapshot) > DENSE_MATCHES_PER_NODE * snapshot.nodes.length
      ? neighbourSearcher(topologyKey, matches, incoming)
      : neighbourFinder(
          domainsOf(podsMatchingTerm(rule, incoming, snapshot), topologyKey, snapshot),
          topologyKey,
          matches,
          incoming,
        );
  return repulsionCheck(neighbourOf, (holder) => ({ plugin, reason: 'anti-affinity', term, topologyKey, holder }));
}

function keysRepelling(holder: Pod, incoming: Incoming): readonly string[] {
  let keys: string[] | undefined;
  for (const term of holder.footprint.antiAffinity) {
    if (termMatches(term, holder, incoming, incoming.snapshot)) keys = [...(keys ?? []), term.topologyKey];
  }
  return keys ?? NONE;
}

/** The assigned pods whose own anti-affinity selects the incoming pod, by topology key. */
function repellersByKey(incoming: Incoming): Map<string, Pod[]> {
  const { snapshot, namespace } = incoming;
  const byKey = new Map<string, Pod[]>();
  for (const runs of [snapshot.runsWithAntiAffinity(namespace), snapshot.runsWithAntiAffinity()]) {
    for (const alike of runs) {
      for (const key of keysRepelling(alike[0], incoming)) {
        const repellers = getOrCompute(byKey, key, (): Pod[] => []);
        for (const pod of alike) repellers.push(pod);
      }
    }
  }
  return byKey;
}

function existingAntiAffinityCheck(topologyKey: string, domains: Domains, incoming: Incoming): Check {
  const neighbourOf = neighbourFinder(
    domains,
    topologyKey,
    (pod) => keysRepelling(pod, incoming).includes(topologyKey),
    incoming,
  );
  return repulsionCheck(neighbourOf, (holder) => ({ plugin, reason: 'existing-anti-affinity', topologyKey, holder }));
}

export const interPodAffinity: Filter = (incoming) => {
  const { pod, snapshot } = incoming;
  const attracting = pod.spec.affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  const repelling = pod.spec.affinity?.podAntiAffinity?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
  const terms = [...attracting, ...repelling];
  const repelled = new Map<string, Domains>();
  for (const [key, repellers] of repellersByKey(incoming)) {
    const domains = domainsOf(repellers, key, snapshot);
    if (domains.size > 0) repelled.set(key, domains);
  }
  // The scheduler then skips the plugin, and so overlooks the anti-affinity of nominated pods.
  if (terms.length === 0 && repelled.size === 0) return undefined;
  for (const nominated of snapshot.nominatedPods) {
    for (const key of keysRepelling(nominated, incoming)) getOrCompute(repelled, key, (): Domains => new Map());
  }
  if (snapshot.lacks('Namespace') && terms.some((term) => Object.keys(term.namespaceSelector ?? {}).length > 0)) {
    incoming.notEvaluated(say`The namespace selectors of the pod's affinity: namespace labels could not be read.`);
  }
  return allOf([
    ...affinityChecks(attracting, incoming),
    ...repelling.map((rule, term) => antiAffinityCheck(rule, term, incoming)),
    ...[...repelled].map(([key, domains]) => existingAntiAffinityCheck(key, domains, incoming)),
  ]);
};
