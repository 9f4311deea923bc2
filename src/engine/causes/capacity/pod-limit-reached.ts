import { nodeRef } from '../../../model/reference.js';
import { NOTHING, say } from '../../../model/text.js';
import { shortagesOf } from '../../node-report/room.js';
import { advise } from '../../proposals/proposal.js';
import { holdersLine, nodeOf, nodesInQuestion, roomCause } from './room-finding.js';

export const podLimitReached = roomCause({
  code: 'pod-limit-reached',
  meaning: 'Every node open to the pod already runs as many pods as it allows, however idle it is.',
  cure: "Add a node, or raise the kubelet's `maxPods` if the pod network has addresses for more.",
  explain(shortfall, context) {
    const { nodes, nearest, shortage } = shortfall;
    const where = nodesInQuestion(shortfall, context);
    const holds = say`${nodeOf(nearest)} holds ${shortage.requested} of the ${shortage.allocatable} pods that it allows`;
    const otherwise =
      shortagesOf(nearest).length === 1 ? say`, though it has the CPU and memory for this one` : NOTHING;
    return {
      summary: say`The pod limit is reached on ${where}: ${holds}${otherwise}.`,
      chain: [
        ...holdersLine(shortfall, context),
        say`The limit is the kubelet's ${'maxPods'}, which some clouds derive from the machine's network addresses.`,
      ],
      root: nodes.length === 1 ? nodeRef(nearest.node.name) : undefined,
      proposals: [
        advise(say`Add a node like ${nodeOf(nearest)}, or remove pods that are no longer needed`),
        advise(
          say`Raise the kubelet's ${'maxPods'} above ${shortage.allocatable}, if the pod network has addresses for more`,
        ),
      ],
    };
  },
});
