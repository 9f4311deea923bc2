import { formatTaint } from '../../../model/taints.js';
import { agree, count, kinded, list, NOTHING, say, type Text } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { variantOfRefusal, whyNewNode } from '../../facts/new-node.js';
import { outageOf } from '../../facts/outage.js';
import { describeUnfit, type UnfitNode } from '../../facts/unfit-nodes.js';
import { resourceWords } from '../../node-report/room.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import { assessKarpenter } from './karpenter.js';
import { isKarpenterNode } from './node-pools.js';

function cureFor({ blocker }: UnfitNode, pool: Text): Text {
  if (blocker.reason === 'untolerated')
    return say`List ${list(blocker.taints.map(formatTaint), 2)} under ${'taints'} or ${'startupTaints'} in ${pool}, or stop what adds it to new nodes`;
  if (blocker.reason !== 'insufficient') return say`Make the nodes of ${pool} carry the labels that it declares`;
  return say`Give the nodes of ${pool} more ${resourceWords(blocker.resource)}, through its instance types or its node class`;
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const karpenter = await assessKarpenter(context);
  if (!karpenter) return undefined;
  const { state, reports } = karpenter;
  const base = {
    ...reports,
    variant: variantOfRefusal(context, true, isKarpenterNode),
    aside: say`Karpenter fails to add a node for it.`,
    autoscalerRefused: true,
  };
  switch (state.type) {
    case 'down': {
      const { pool, fault } = state;
      return {
        ...base,
        summary: say`Karpenter launches no node, although ${kinded(pool.ref)} could serve the pod: ${kinded(fault.workload)} ${fault.state}.`,
        chain: [whyNewNode(context), ...fault.chain],
        root: fault.root,
        proposals: fault.proposals,
      };
    }
    case 'failing': {
      const { pool, text, sequel, cure, hasJoined } = state;
      // The node's own cause goes on to the network plugin or the agent, where it knows the node's state.
      const isKnown = hasJoined && (outageOf('unready', context) ?? outageOf('starting', context))?.wouldFit;
      return {
        ...base,
        variant: isKnown ? 'incidental' : hasJoined ? 'empty-pool' : base.variant,
        summary: say`Karpenter gets no working node${pool ? say` from ${kinded(pool.ref)}` : NOTHING}: ${text}.`,
        aside: hasJoined ? sequel : base.aside,
        chain: [...(hasJoined ? [] : [whyNewNode(context)]), ...(sequel ? [sequel] : [])],
        root: pool?.ref,
        proposals: isKnown ? [] : [advise(cure)],
      };
    }
    case 'unfit': {
      const { pool, nodes } = state;
      return {
        ...base,
        variant: 'unfit',
        summary: say`Karpenter has added ${count(nodes.length, 'node')} for the pod, and ${agree(nodes.length, 'it does not fit', 'none fits')}: ${describeUnfit(nodes[0], context)}. More of the same will not help.`,
        chain: [say`Karpenter's picture of a new node differs from the real one, so it goes on launching them.`],
        root: pool?.ref,
        proposals: [advise(cureFor(nodes[0], pool ? kinded(pool.ref) : say`the pool`))],
      };
    }
    default:
      return undefined;
  }
}

export const karpenterLaunchFailing: CauseDefinition = {
  code: 'karpenter-launch-failing',
  meaning:
    'A pool could serve the pod, but its machines fail to launch, to join or to finish starting, or turn out not to fit the pod; or Karpenter itself is not running.',
  cure: "Mend the error: the cloud's capacity or quota, the node class, the node's start-up, or Karpenter's own Deployment.",
  stages: ['unscheduled'],
  find,
};
