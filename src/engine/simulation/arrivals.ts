import { NONE } from '../../model/intern.js';
import { type Labels, matcherOf } from '../../model/labels.js';
import type { Pod } from '../../model/pod.js';
import type { PodSpec, RawPod } from '../../model/raw.js';
import { namespaceOf } from '../../model/reference.js';
import { getOrCompute } from '../../util/memo.js';

/** The pods that have been placed in a sandbox, for telling when one that found no node is worth another try. */
export class Arrivals {
  total = 0;
  lowestPriority = Number.POSITIVE_INFINITY;
  readonly #byNamespace = new Map<string, Labels[]>();
  readonly #tallies = new Map<PodSpec, { seen: number; matching: number; matchers: ReturnType<typeof matcherOf>[] }>();

  add(pod: Pod): void {
    this.total++;
    this.lowestPriority = Math.min(this.lowestPriority, pod.footprint.priority);
    getOrCompute(this.#byNamespace, pod.namespace, (): Labels[] => []).push(pod.labels);
  }

  /** Rises with each that may have opened a node to the pod, by its affinity or by evening out its spread. */
  helping(pod: RawPod): number {
    const { affinity, topologySpreadConstraints } = pod.spec;
    if (affinity?.podAffinity?.requiredDuringSchedulingIgnoredDuringExecution?.length) return this.total;
    if (!topologySpreadConstraints) return 0;
    const arrived = this.#byNamespace.get(namespaceOf(pod)) ?? NONE;
    const tally = getOrCompute(this.#tallies, pod.spec, () => {
      const matchers = topologySpreadConstraints.map((each) => matcherOf(each.labelSelector));
      return { seen: arrived.length, matching: 0, matchers };
    });
    for (let previous: Labels | undefined, isMatch = false; tally.seen < arrived.length; tally.seen++) {
      const labels = arrived[tally.seen];
      if (labels !== previous) isMatch = tally.matchers.some((matches) => matches(labels));
      if (isMatch) tally.matching++;
      previous = labels;
    }
    return tally.matching;
  }
}
