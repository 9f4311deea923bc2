import { count, say } from '../../../model/text.js';
import { blockedBy } from '../../facts/placement.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

export const attachLimitReached: CauseDefinition = {
  code: 'attach-limit-reached',
  meaning: 'The nodes have as many volumes attached as the CSI driver allows.',
  cure: 'Add a node, use an instance type with more slots, or move pods with volumes away.',
  stages: ['unscheduled'],
  runsInSimulation: true,
  find({ placement }) {
    const full = blockedBy(placement.nearest, 'NodeVolumeLimits').flatMap(({ node, by }) =>
      by.flatMap((blocker) => (blocker.reason === 'limit-reached' ? [{ node, ...blocker }] : [])).slice(0, 1),
    );
    const [first] = full;
    if (!first) return undefined;
    return {
      summary: say`The limit on attached volumes of ${first.driver} is reached on ${count(full.length, 'node')}: ${first.node.name} has ${first.attached} of at most ${first.limit}, and the pod needs ${first.needed} more.`,
      chain: [
        say`The driver tells each node's maximum volume count in its CSINode, and the scheduler keeps to it.`,
        ...full
          .slice(0, 5)
          .map(
            ({ node, attached, limit }) =>
              say`Node ${node.name} has ${attached} of ${count(limit, 'volume')} attached.`,
          ),
      ],
      proposals: [advise(say`Add a node, or move pods with volumes off ${first.node.name}`)],
    };
  },
};
