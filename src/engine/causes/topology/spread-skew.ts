import { HOSTNAME_LABEL } from '../../../model/node.js';
import { list, NOTHING, say } from '../../../model/text.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { nearestObstacle } from './nearest-obstacle.js';
import { describeCounts, skewOf, softenSpread } from './spread.js';

export const spreadSkew: CauseDefinition = {
  code: 'spread-skew',
  meaning:
    'A hard spread sends the pod to the emptiest domain, and no node there can take it. Nodes elsewhere have room but would raise the skew.',
  cure: 'Make room or add a node in that domain, or make the spread a preference.',
  stages: ['unscheduled'],
  runsInSimulation: true,
  find(context) {
    const skew = skewOf(context);
    if (!skew || skew.lacksDomains) return undefined;
    const { key, emptiest } = skew;
    const domains = list(emptiest, 3, 'or');
    const obstacle = nearestObstacle(skew.nodesThere, 'PodTopologySpread');
    return {
      root: context.subject,
      summary: say`The pod's spread over ${key} sends it to ${domains}, where it does not fit${obstacle ? say`: ${obstacle}` : NOTHING}. Anywhere else it would exceed ${`maxSkew: ${skew.constraint.maxSkew}`}.`,
      chain: [
        describeCounts(skew),
        say`So the next pod must go to ${domains}.`,
        ...(obstacle ? [say`It does not fit there: ${obstacle}.`] : []),
      ],
      proposals: [
        advise(
          key === HOSTNAME_LABEL
            ? say`Make room on ${domains}, or add a node`
            : say`Add a node with ${`${key}=${emptiest[0]}`}`,
        ),
        ...softenSpread(key, context),
      ],
    };
  },
};
