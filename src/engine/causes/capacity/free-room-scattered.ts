import { say } from '../../../model/text.js';
import { unrequestedAcross } from '../../facts/shortfall.js';
import { figures, withResource } from '../../node-report/room.js';
import { advise } from '../../proposals/proposal.js';
import { addNodeAdvice, holdersLine, nearestMissLine, nodeOf, nodesInQuestion, roomCause } from './room-finding.js';

export const freeRoomScattered = roomCause({
  code: 'free-room-scattered',
  meaning: 'The nodes have enough unrequested CPU or memory between them, but no single node has enough.',
  cure: 'Move smaller pods off one node, add a node, or lower the request.',
  explain(shortfall, context) {
    const { resource, needed, requested, allocatable } = shortfall.shortage;
    const [need, total] = figures(resource, [needed, unrequestedAcross(shortfall.nodes, resource)]);
    const [missing] = figures(resource, [needed + requested - allocatable]);
    const where = nodesInQuestion(shortfall, context);
    return {
      summary: say`The free room is scattered: ${where} have ${withResource(total, resource)} unrequested between them, but no single node has enough. ${nearestMissLine(shortfall)}`,
      chain: [
        say`The pod needs ${withResource(need, resource)} on one node; what is left on each is smaller than that.`,
        ...holdersLine(shortfall, context),
      ],
      proposals: [
        advise(
          say`Move pods that request ${withResource(missing, resource)} or more from ${nodeOf(shortfall.nearest)} to other nodes`,
        ),
        addNodeAdvice(context, shortfall),
      ],
    };
  },
});
