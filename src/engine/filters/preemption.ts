import { NONE } from '../../model/intern.js';
import type { Pod } from '../../model/pod.js';
import type { RawPod } from '../../model/raw.js';
import type { Snapshot } from '../../model/snapshot.js';
import { memoize } from '../../util/memo.js';

export const lowestPriorityOf = memoize((pods: readonly Pod[]) =>
  pods.reduce((lowest, pod) => Math.min(lowest, pod.footprint.priority), Number.POSITIVE_INFINITY),
);

/** False only if no assigned pod has a lower priority. For most pods that is known without a look at the others. */
export function mayHaveLesser(priority: number, snapshot: Snapshot): boolean {
  return lowestPriorityOf(priority > 0 ? snapshot.tables.pods.all() : snapshot.podsOfNegativePriority) < priority;
}

export function mayPreempt(pod: RawPod): boolean {
  return pod.spec.preemptionPolicy !== 'Never';
}

/**
 * Takes every pod of lower priority off the node, then puts back those that leave room, the most important and oldest
 * first. Disruption budgets change only which pods go, never whether any do, and are left out.
 */
export function chooseVictims(
  pod: RawPod,
  residents: readonly Pod[],
  fitsWithout: (leaving: readonly Pod[]) => boolean,
): readonly Pod[] | undefined {
  const priority = pod.spec.priority ?? 0;
  if (fitsWithout(NONE)) return NONE;
  if (!mayPreempt(pod) || lowestPriorityOf(residents) >= priority) return undefined;
  const candidates = residents.filter((resident) => resident.footprint.priority < priority);
  if (!fitsWithout(candidates)) return undefined;
  candidates.sort((a, b) => b.footprint.priority - a.footprint.priority || a.createdAt - b.createdAt);
  let victims = candidates;
  for (const spared of candidates) {
    const others = victims.filter((victim) => victim !== spared);
    if (fitsWithout(others)) victims = others;
  }
  return victims;
}
