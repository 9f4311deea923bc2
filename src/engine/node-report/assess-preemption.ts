import { nodeRef, podRef } from '../../model/reference.js';
import { agree, kinded, list, named, say, type Text } from '../../model/text.js';
import type { Blocker, Verdict } from '../filters/blocker.js';
import { prepareFilters } from '../filters/index.js';
import { lowestPriorityOf, mayPreempt } from '../filters/preemption.js';
import type { CauseContext } from '../pipeline/context.js';
import type { Diagnosis } from '../pipeline/diagnosis.js';

const CAUSED_BY_PODS: readonly Blocker['reason'][] = [
  'port-taken',
  'disk-in-use',
  'single-pod-claim-in-use',
  'limit-reached',
  'skew',
  'anti-affinity',
  'existing-anti-affinity',
];

/** Whether other pods are all that stands in the way on this node. */
function yieldsToEviction({ blockers }: Verdict): boolean {
  return blockers.every((blocker) =>
    blocker.reason === 'insufficient' ? blocker.needed <= blocker.allocatable : CAUSED_BY_PODS.includes(blocker.reason),
  );
}

/** Whether evicting pods of lower priority would place the pod, and if not, why. Null when it needs no such help. */
export function assessPreemption({ pod, placement, snapshot }: CauseContext): Diagnosis<Text>['preemption'] {
  if (placement.fitting.length > 0 || placement.all.length === 0) return null;
  const priority = pod.spec.priority ?? 0;
  const crowded = placement.all.filter(yieldsToEviction);
  const relevant = priority > 0 && crowded.length > 0;
  const refusal = (reason: Text) => ({ helps: false, relevant, summary: say`Preemption cannot help: ${reason}.` });
  if (crowded.length === 0) return refusal(say`no node would take the pod even if it were empty`);
  if (!mayPreempt(pod)) return refusal(say`the pod has ${'preemptionPolicy: Never'}`);
  const holdsLesser = ({ node }: Verdict) => lowestPriorityOf(snapshot.podsOn(node.name)) < priority;
  const withLesser = priority > 0 || snapshot.podsOfNegativePriority.length > 0 ? crowded.filter(holdsLesser) : [];
  if (withLesser.length === 0) {
    return refusal(
      say`no pod on the ${agree(crowded.length, 'node', 'nodes')} that could take it has a lower priority than its own, ${priority}`,
    );
  }
  const filters = prepareFilters(pod, snapshot);
  const nominated = withLesser.filter(({ node }) => node.name === pod.status?.nominatedNodeName);
  for (const { node } of [...nominated, ...withLesser]) {
    const victims = filters.victimsOn(node)?.map((victim) => kinded(podRef(victim)));
    if (!victims) continue;
    const summary = say`Preemption can make room: on ${named(nodeRef(node.name))} it takes evicting ${list(victims, 2)}.`;
    return { helps: true, relevant: true, summary };
  }
  return refusal(say`on no node is it enough to evict every pod with a priority below its ${priority}`);
}
