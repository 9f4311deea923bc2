import { amountOf, figures, resourceWords } from '../../matrix/room.js';
import { NOTHING, say } from '../../text.js';
import { addNodeAdvice, nameOf, nodesInQuestion, requestWords, roomCause } from './room-finding.js';
import { mostOnOffer } from './shortfall.js';

export const tooBigForAnyNode = roomCause({
  code: 'too-big-for-any-node',
  meaning: 'The pod requests more than any node open to it could give, even with nothing on it but DaemonSet pods.',
  cure: 'Lower the request, or add a larger node. More nodes of the same size do not help.',
  explain(shortfall, investigation) {
    const { nodes, nearest, barred } = shortfall;
    const { snapshot, placement } = investigation;
    const { resource, needed } = shortfall.shortage;
    const sizeOf = ({ node }: typeof nearest) => node.allocatable[resource] ?? 0n;
    const offerOf = (verdict: typeof nearest) => mostOnOffer(verdict, resource, snapshot);
    const roomiest = nodes.reduce((best, verdict) => (offerOf(verdict) > offerOf(best) ? verdict : best), nearest);
    // Where some node has enough of this resource, it lacks another: no node has the right shape.
    const isShape = offerOf(roomiest) >= needed;
    const largest = isShape ? nearest : roomiest;
    const [need, size, offer] = figures(resource, [needed, sizeOf(largest), offerOf(largest)]);
    const net = sizeOf(largest) >= needed ? say`, of which its DaemonSet pods leave ${offer}` : NOTHING;
    const which =
      nodes.length === 1 ? nameOf(largest) : say`the ${isShape ? say`closest` : say`largest`}, ${nameOf(largest)},`;
    const has = say`${which} has ${size}${isShape ? say` ${resourceWords(resource)}` : NOTHING} allocatable${net}`;
    const wants = isShape ? requestWords(investigation) : say`${need} ${resourceWords(resource)}`;
    const where =
      nodes.length === placement.all.length || !barred
        ? say`any node${nodes.length < placement.all.length ? say` open to it` : NOTHING}`
        : nodesInQuestion(shortfall, investigation);
    const overshadowed = barred !== undefined && placement.intended.includes(barred);
    return {
      rank: overshadowed ? 'secondary' : 'symptom',
      lacksRoom: false,
      summary: say`The pod is too big for ${where}: it requests ${wants}, and ${has}.`,
      chain: [
        say`The pod requests ${amountOf(resource, needed)}, which has to come from one node.`,
        say`Even when empty, ${has}, so more nodes of that size would not help.`,
      ],
      proposals: [addNodeAdvice(investigation, shortfall, false)],
    };
  },
});
