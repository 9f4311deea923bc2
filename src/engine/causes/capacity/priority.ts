import type { Pod } from '../../../model/pod.js';
import { podRef } from '../../../model/reference.js';
import { kinded, list, say, type Text } from '../../../model/text.js';
import type { Shortfall } from '../../facts/shortfall.js';
import { victimsOn } from '../../filters/index.js';
import { lowestPriorityOf, mayPreempt } from '../../filters/preemption.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise, type Proposal } from '../../proposals/proposal.js';

/** Whom the pod would evict at this priority, on the node in question that has the least important pods. */
function victimsAt(priority: number, { nodes, nearest }: Shortfall, { pod, snapshot }: CauseContext) {
  const lowestOn = ({ node }: Shortfall['nearest']) => lowestPriorityOf(snapshot.podsOn(node.name));
  const { node } = nodes.reduce((best, verdict) => (lowestOn(verdict) < lowestOn(best) ? verdict : best), nearest);
  const raised = { ...pod, spec: { ...pod.spec, priority, preemptionPolicy: 'PreemptLowerPriority' } };
  return victimsOn(raised, node, snapshot);
}

function ownersOf(victims: readonly Pod[], { snapshot }: CauseContext): Text {
  const owners = new Set(victims.map((victim) => snapshot.workloadOf(victim) ?? podRef(victim)));
  return list([...owners].map(kinded), 2);
}

/** Set when pods of lower priority hold the room, and only the pod's own policy keeps it from taking that. */
export function forgonePreemption(shortfall: Shortfall, context: CauseContext) {
  const { pod } = context;
  const victims = mayPreempt(pod) ? undefined : victimsAt(pod.spec.priority ?? 0, shortfall, context);
  if (!victims?.length) return undefined;
  const name = pod.spec.priorityClassName;
  const owners = ownersOf(victims, context);
  return {
    line: say`${owners} has a lower priority and could make way, but ${name ? say`the pod's priority class ${name}` : say`the pod`} has ${'preemptionPolicy: Never'}.`,
    proposal: advise(say`Give the pod a priority class that may preempt, so that it can evict ${owners}`),
  };
}

/** The lowest of the cluster's own classes with which the pod would evict other workloads' pods and fit. */
export function higherPriority(shortfall: Shortfall, context: CauseContext): Proposal[] {
  const { pod, record, snapshot } = context;
  const [lowest] = snapshot.tables.priorityClasses
    .all()
    .filter(({ metadata, preemptionPolicy }) => !metadata.name.startsWith('system-') && preemptionPolicy !== 'Never')
    .filter(({ value }) => value > (pod.spec.priority ?? 0))
    .sort((a, b) => a.value - b.value);
  const victims = lowest && victimsAt(lowest.value, shortfall, context);
  if (!lowest || !victims?.length || victims.some(({ owner }) => !owner || owner.uid === record.owner?.uid)) return [];
  return [
    advise(
      say`Give the pod the priority class ${lowest.metadata.name}, if it matters more than ${ownersOf(victims, context)}, which it would evict`,
    ),
  ];
}
