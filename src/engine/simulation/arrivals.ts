import { matcherOf } from '../../model/labels.js';
import type { Pod } from '../../model/pod.js';
import type { PodSpec, RawPod } from '../../model/raw.js';
import { namespaceOf } from '../../model/reference.js';
import { getOrCompute } from '../../util/memo.js';

/** The pods that have been placed in a sandbox, for telling when one that found no node is worth another try. */
export class Arrivals {
  total = 0;
  lowestPriority = Number.POSITIVE_INFINITY;
  readonly #byNamespace = new Map<string, Pod[]>();
  readonly #tallies = new WeakMap<
    PodSpec,
    { seen: number; matching: number; matchers: ReturnType<typeof matcherOf>[] }
  >();

  add(pod: Pod): void {
    this.total++;
    this.lowestPriority = Math.min(this.lowestPriority, pod.footprint.priority);
    getOrCompute(this.#byNamespace, pod.namespace, (): Pod[] => []).push(pod);
  }

  /** How many of them may have opened a node to the pod, by its affinity or by evening out its spread. */
  helping(pod: RawPod): number {
    const { affinity, topologySpreadConstraints } = pod.spec;
    if (affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.length) return this.total;
    if (!topologySpreadConstraints) return 0;
    const tally = getOrCompute(this.#tallies, pod.spec, () => {
      return { seen: 0, matching: 0, matchers: topologySpreadConstraints.map((each) => matcherOf(each.labelSelector)) };
    });
    const arrived = this.#byNamespace.get(namespaceOf(pod)) ?? [];
    for (; tally.seen < arrived.length; tally.seen++) {
      if (tally.matchers.some((matches) => matches(arrived[tally.seen]?.labels))) tally.matching++;
    }
    return tally.matching;
  }
}
