import type { Node } from '../../../model/node.js';
import type { RawNode } from '../../../model/raw.js';
import { nodeRef } from '../../../model/reference.js';
import { agree, plain, say } from '../../../model/text.js';
import { nodeNames } from '../../facts/addons/names.js';
import { nodesAre, outageFinding, outageOf } from '../../facts/outage.js';
import { advise, editObject, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { whoCordoned } from './cordon.js';
import { blockedDrainOf, drainerOf, evictable } from './drain.js';

const MOST_TO_UNCORDON = 10;
const USUAL_DRAIN = 60 * 60_000;

function uncordon(nodes: readonly Node[]): Proposal {
  return {
    title: say`Uncordon ${nodeNames(nodes)}`,
    fidelity: 'adds',
    changes: nodes.map(({ name }) =>
      editObject<RawNode>(nodeRef(name), ({ spec }) => {
        delete spec?.unschedulable;
      }),
    ),
    warnings: [
      say`Any pod may then be placed there. Make sure that nobody is working on the ${agree(nodes.length, 'node', 'nodes')}.`,
    ],
  };
}

export const nodeCordoned: CauseDefinition = {
  code: 'node-cordoned',
  meaning:
    'The nodes that have room for the pod are cordoned. The answer says by whom and since when, where the API shows it.',
  cure: 'Uncordon them if the work on them is over. While a drain is under way, wait or add a node.',
  stages: ['unscheduled'],
  runsInSimulation: true,
  async find(context) {
    const outage = outageOf('cordon', context);
    const blocked = await blockedDrainOf(context);
    if (!outage || (blocked && drainerOf(blocked.node))) return undefined;
    const { nodes } = outage;
    const { byWhom, since } = await whoCordoned(nodes[0], context);
    const idle = nodes.filter(
      (node) =>
        node.ready && !node.terminating && !drainerOf(node) && !evictable(node, context).some((pod) => pod.terminating),
    );
    const isDraining = idle.length === 0;
    const common = await outageFinding(outage, since, context);
    const choices = [idle.slice(0, 1), ...(idle.length > 1 ? [idle.slice(0, MOST_TO_UNCORDON)] : [])];
    return {
      ...common,
      waiting: isDraining && outage.wouldFit ? 'drain' : undefined,
      deadline: since && since + USUAL_DRAIN,
      summary: say`${nodesAre(outage, context)} cordoned${plain(isDraining ? ' for a drain that is under way' : '')}.${plain(outage.wouldFit ? ' The pod would fit there, and fits nowhere else.' : '')}`,
      chain: [...common.chain, say`${nodeNames([nodes[0]])} was cordoned${byWhom}, so it takes no new pods.`],
      proposals: isDraining
        ? [advise(say`Let the drain finish, or add a node like ${nodeNames([nodes[0]])}`)]
        : choices.map(uncordon),
    };
  },
};
