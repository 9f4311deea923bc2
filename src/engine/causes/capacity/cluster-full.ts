import { list, say } from '../../../model/text.js';
import { unrequestedAcross } from '../../facts/shortfall.js';
import { amountOf, resourceWords } from '../../node-report/room.js';
import {
  addNodeAdvice,
  holdersLine,
  nearestMissLine,
  nodesInQuestion,
  requestWords,
  roomCause,
} from './room-finding.js';

export const clusterFull = roomCause({
  code: 'cluster-full',
  meaning:
    'Other pods have requested the CPU or memory of every node open to the pod: even all that is left, added up, is less than it needs. Requests count, whatever is really used.',
  cure: 'Add a node, or lower the requests of this pod or of those that hold the room.',
  explain(shortfall, context) {
    const { nodes, common } = shortfall;
    const where = nodesInQuestion(shortfall, context);
    const left = list(common.map((resource) => amountOf(resource, unrequestedAcross(nodes, resource))));
    return {
      summary: say`There is not enough ${list(common.map(resourceWords))} left on ${where}. ${nearestMissLine(shortfall)}`,
      chain: [
        say`The pod requests ${requestWords(context, common)}, and other pods' requests leave ${left} in all on ${where}.`,
        ...holdersLine(shortfall, context),
      ],
      proposals: [addNodeAdvice(context, shortfall)],
    };
  },
});
