import { say } from '../../../model/text.js';
import { unrequestedAcross } from '../../facts/shortfall.js';
import { figures, resourceWords, withResource } from '../../node-report/room.js';
import { addNodeAdvice, holdersLine, nearestMissLine, nodesInQuestion, roomCause } from './room-finding.js';

export const resourceUsedUp = roomCause({
  code: 'resource-used-up',
  meaning: 'Other pods hold the GPUs, other extended resources, huge pages or ephemeral storage that the pod requests.',
  cure: 'Wait for one of those pods to end, stop one, or add a node that has the resource.',
  explain(shortfall, context) {
    const { resource, needed } = shortfall.shortage;
    const capacity = shortfall.nodes.reduce((sum, { node }) => sum + (node.allocatable[resource] ?? 0n), 0n);
    const left = unrequestedAcross(shortfall.nodes, resource);
    const [need, free, total] = figures(resource, [needed, left, capacity]);
    const what = resourceWords(resource);
    const where = nodesInQuestion(shortfall, context);
    return {
      summary:
        left === 0n
          ? say`All the ${what} is taken by other pods: ${where} ${shortfall.nodes.length === 1 ? say`has` : say`have`} ${total}, none of it free, and the pod needs ${need}.`
          : say`Other pods hold too much of the ${what} on ${where}. ${nearestMissLine(shortfall)}`,
      chain: [
        say`The pod needs ${withResource(need, resource)} on one node; ${free} of ${total} is unrequested on ${where}.`,
        ...holdersLine(shortfall, context),
      ],
      proposals: [addNodeAdvice(context, shortfall)],
    };
  },
});
