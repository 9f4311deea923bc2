import { count, join, say } from '../../../model/text.js';
import { lacksOnlyRoom } from '../../facts/shortfall.js';
import { describeMiss } from '../../node-report/room.js';
import { addNodeAdvice, barredLine, holdersLine, requestWords, roomCause } from './room-finding.js';

export const remainingNodesLackRoom = roomCause({
  code: 'remaining-nodes-lack-room',
  meaning:
    'A node that the pod was meant for would hold it, but another rule, such as a spread or a cordon, keeps it off. The nodes that remain are full or too small.',
  cure: 'Make room on a node that remains, or lift the other rule.',
  explain(shortfall, context) {
    const { nodes, nearest, tooSmall } = shortfall;
    const remaining = count(nodes.length, 'node');
    return {
      variant: tooSmall ? 'incidental' : undefined,
      lacksRoom: !tooSmall && nodes.some(lacksOnlyRoom),
      summary: join(
        [
          say`The pod's other rules leave it ${remaining}, without room: ${describeMiss(nearest)}.`,
          ...barredLine(shortfall),
        ],
        ' ',
      ),
      chain: [
        say`The pod requests ${requestWords(context)}, which is not free on any node that its other rules allow.`,
        ...(tooSmall ? [] : holdersLine(shortfall, context)),
      ],
      proposals: [addNodeAdvice(context, shortfall)],
    };
  },
});
