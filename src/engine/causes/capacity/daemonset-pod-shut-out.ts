import type { Node } from '../../../model/node.js';
import type { Pod } from '../../../model/pod.js';
import type { PriorityClass } from '../../../model/raw.js';
import { podRef } from '../../../model/reference.js';
import { kinded, list, say } from '../../../model/text.js';
import { victimsOn } from '../../filters/index.js';
import { describeShortages } from '../../node-report/room.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise, editTemplate, type Proposal } from '../../proposals/proposal.js';
import { holdersLine, nodeOf, roomCause } from './room-finding.js';

const NODE_CRITICAL = 'system-node-critical';
const FOR_NODE_AGENTS = /daemon|agent|node|infra|platform/;

/** The cluster's own classes for node agents, lowest first, and then the built-in one. */
function classesFor(node: Node, { snapshot, pod }: CauseContext): PriorityClass[] {
  const ofDaemons = snapshot
    .podsOn(node.name)
    .flatMap(({ owner, footprint }) => (owner?.kind === 'DaemonSet' ? [footprint.priority] : []));
  const suits = ({ metadata: { name }, value }: PriorityClass) =>
    name.startsWith('system-') ? name === NODE_CRITICAL : FOR_NODE_AGENTS.test(name) || ofDaemons.includes(value);
  return snapshot.tables.priorityClasses
    .all()
    .filter((candidate) => candidate.value >= (pod.spec.priority ?? 0) && candidate.preemptionPolicy !== 'Never')
    .filter((candidate) => candidate.metadata.name !== pod.spec.priorityClassName && suits(candidate))
    .sort((a, b) => a.value - b.value);
}

function giveClass(name: string, victims: readonly Pod[]): Proposal {
  const title = say`Give the DaemonSet the priority class ${name}`;
  const unowned = victims.filter((victim) => !victim.owner).map((victim) => kinded(podRef(victim)));
  if (unowned.length > 0)
    return advise(say`${title}, once it is safe to evict ${list(unowned, 2)}, which nothing would recreate`);
  const change = editTemplate(({ spec }) => {
    spec.priorityClassName = name;
    // Admission refuses a pod whose own values differ from its class's.
    delete spec.priority;
    delete spec.preemptionPolicy;
  });
  const warnings = [
    say`On any full node its pods then evict pods of lower priority, which may find no room elsewhere.`,
    ...(name === NODE_CRITICAL
      ? [say`Some providers admit ${name} outside ${'kube-system'} only under a ResourceQuota for it.`]
      : []),
  ];
  return { title, fidelity: 'adds', changes: [change], warnings };
}

function priorityProposal(node: Node, context: CauseContext): Proposal[] {
  const { pod, snapshot } = context;
  for (const { metadata, value } of classesFor(node, context)) {
    const raised = { ...pod, spec: { ...pod.spec, priority: value, preemptionPolicy: 'PreemptLowerPriority' } };
    const victims = victimsOn(raised, node, snapshot);
    if (victims) return [giveClass(metadata.name, victims)];
  }
  return [];
}

export const daemonSetPodShutOut = roomCause({
  code: 'daemonset-pod-shut-out',
  meaning:
    "A DaemonSet's pod can run only on its own node, which filled up first, and its priority is too low to make room.",
  cure: 'Give the DaemonSet a priority class above that of ordinary pods, or move a pod off the node. Adding nodes does not help.',
  explain(shortfall, context) {
    const { pod, snapshot } = context;
    const { nearest } = shortfall;
    const node = nodeOf(nearest);
    const canPreempt = victimsOn(pod, nearest.node, snapshot) !== undefined;
    const standing = canPreempt
      ? say`Its priority lets it preempt pods there, which the scheduler has not done yet.`
      : pod.spec.preemptionPolicy === 'Never'
        ? say`With ${'preemptionPolicy: Never'} it cannot make room.`
        : say`With priority ${pod.spec.priority ?? 0} it cannot preempt enough of the pods there.`;
    return {
      lacksRoom: false,
      summary: say`This DaemonSet pod can run only on ${node}, which ${describeShortages(nearest)}. ${standing}`,
      chain: [
        say`A DaemonSet ties each pod to one node, so room elsewhere and new nodes do not help.`,
        ...holdersLine(shortfall, context),
      ],
      proposals: [
        ...(canPreempt ? [] : priorityProposal(nearest.node, context)),
        advise(say`Move a pod off ${node} to make room`),
      ],
    };
  },
});
