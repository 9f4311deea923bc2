import { count, list, say } from '../../../model/text.js';
import { shortageOf } from '../../facts/shortfall.js';
import { needsOf } from '../../filters/node-resources-fit.js';
import { describeMiss, nearestMisses, resourceWords, shortagesOf } from '../../node-report/room.js';
import { addNodeAdvice, holdersLine, nodeOf, requestWords, roomCause } from './room-finding.js';

export const freeRoomMismatched = roomCause({
  code: 'free-room-mismatched',
  meaning:
    'Each thing that the pod requests is free somewhere, such as CPU on one node and memory on another, but no node has it all.',
  cure: 'Lower one of the requests, move pods so that one node has both, or add a node.',
  explain(shortfall, context) {
    const { nodes, nearest, shortage } = shortfall;
    const [other = nearest] = nearestMisses(
      nodes.filter((verdict) => !shortageOf(verdict, shortage.resource)),
      1,
    );
    const lackedThere = list(shortagesOf(other).map(({ resource }) => resourceWords(resource)));
    const lackedHere = list(shortagesOf(nearest).map(({ resource }) => resourceWords(resource)));
    const tally = needsOf(context.pod).flatMap(({ resource }) => {
      const lacking = nodes.filter((verdict) => shortageOf(verdict, resource)).length;
      return lacking > 0 ? [say`${resourceWords(resource)} on ${count(lacking, 'node')}`] : [];
    });
    return {
      summary: say`No single node has room for all that the pod requests (${requestWords(context)}): ${nodeOf(other)} has the ${resourceWords(shortage.resource)} but lacks ${lackedThere}, while ${nodeOf(nearest)} lacks ${lackedHere}.`,
      chain: [
        say`What is lacking differs from node to node: ${list(tally)}.`,
        say`${describeMiss(other)}.`,
        say`The nearest miss: ${describeMiss(nearest)}.`,
        ...holdersLine(shortfall, context),
      ],
      proposals: [addNodeAdvice(context, shortfall)],
    };
  },
});
