import { matcherOf } from '../../../model/labels.js';
import type { Pod } from '../../../model/pod.js';
import type { DisruptionBudget } from '../../../model/raw.js';
import { namespaceOf } from '../../../model/reference.js';
import type { Snapshot } from '../../../model/snapshot.js';
import { locate } from '../../../model/tables.js';
import { count, kinded, list, say, type Text } from '../../../model/text.js';
import { groupBy } from '../../../util/group.js';
import { memoize } from '../../../util/memo.js';
import { countOrPercent } from '../../facts/rollout.js';

/** Why the eviction API would refuse to evict a pod. */
export interface Hold {
  readonly budgets: readonly DisruptionBudget[];
  readonly words: Text;
}

const healthyAmong = memoize((pods: readonly Pod[]) => pods.filter((pod) => pod.ready && !pod.terminating).length);

/** The replicas of the controllers behind these pods. Undefined if one has no replica count, as a Job has none. */
function scaleOf(pods: readonly Pod[], { status }: DisruptionBudget, snapshot: Snapshot): number | undefined {
  const owned = pods.filter(({ owner }) => owner);
  if (owned.some(({ owner }) => owner && !locate(owner))) return status?.expectedPods || owned.length;
  const workloads = [...new Set(owned.map((pod) => snapshot.workloadOf(pod)))];
  if (workloads.includes(undefined)) return status?.expectedPods || owned.length;
  if (workloads.some((workload) => !/^(Deployment|ReplicaSet|StatefulSet)$/.test(workload?.kind ?? '')))
    return undefined;
  return workloads.reduce((sum, workload) => sum + (workload?.desired ?? 0), 0);
}

/** How many healthy pods the budget requires; undefined where its controller cannot tell, and so allows nothing. */
function requiredBy(budget: DisruptionBudget, snapshot: Snapshot): number | undefined {
  const { selector, minAvailable, maxUnavailable } = budget.spec ?? {};
  if (maxUnavailable === undefined && !String(minAvailable).endsWith('%'))
    return minAvailable === undefined ? undefined : Number(minAvailable);
  const expected = scaleOf(snapshot.podsMatching(namespaceOf(budget), selector), budget, snapshot);
  if (!expected) return undefined;
  return maxUnavailable === undefined
    ? countOrPercent(minAvailable ?? 0, expected, Math.ceil)
    : Math.max(0, expected - countOrPercent(maxUnavailable, expected, Math.ceil));
}

/** Disruption budgets, judged afresh for each eviction as pods go and their replacements come. */
export class Budgets {
  readonly #byNamespace;
  readonly #required;

  /** `snapshot` is the cluster before any eviction. */
  constructor(budgets: readonly DisruptionBudget[], snapshot: Snapshot) {
    const matchers = budgets.map((budget) => ({ budget, matches: matcherOf(budget.spec?.selector) }));
    this.#byNamespace = groupBy(matchers, ({ budget }) => namespaceOf(budget));
    this.#required = memoize((budget: DisruptionBudget) => requiredBy(budget, snapshot));
  }

  covering({ namespace, labels }: Pod): DisruptionBudget[] {
    return (this.#byNamespace.get(namespace) ?? [])
      .filter(({ matches }) => matches(labels))
      .map(({ budget }) => budget);
  }

  /** Whether a drain always leaves one of the pod's kind serving. */
  keepsOneOf(pod: Pod): boolean {
    return this.covering(pod).some((budget) => this.#required(budget) !== 0);
  }

  holdOn(pod: Pod, snapshot: Snapshot): Hold | undefined {
    const budgets = pod.phase === 'Pending' ? [] : this.covering(pod);
    const [budget] = budgets;
    if (!budget) return undefined;
    if (budgets.length > 1)
      return {
        budgets,
        words: say`${list(budgets.map(kinded), 3)} cover the same pod, and the eviction API refuses such a pod`,
      };
    if (!pod.ready && budget.spec?.unhealthyPodEvictionPolicy === 'AlwaysAllow') return undefined;
    const required = this.#required(budget);
    if (required === undefined)
      return { budgets, words: say`${kinded(budget)} allows no eviction, since it finds no replica count to go by` };
    const healthy = healthyAmong(snapshot.podsMatching(pod.namespace, budget.spec?.selector));
    if (healthy > required || (!pod.ready && required > 0 && healthy === required)) return undefined;
    return {
      budgets,
      words: say`${kinded(budget)} requires ${count(required, 'healthy pod')}, and there would be only ${healthy}`,
    };
  }
}
