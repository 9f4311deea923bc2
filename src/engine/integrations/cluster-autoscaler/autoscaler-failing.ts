import { agree, count, say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { listNames } from '../../facts/addons/names.js';
import { hasSelectorTypo, variantOfRefusal, whyNewNode } from '../../facts/new-node.js';
import { describeUnfit } from '../../facts/unfit-nodes.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import { isBackingOff } from './node-groups.js';
import { assessAutoscaler } from './state.js';

async function find(context: CauseContext): Promise<Finding | undefined> {
  const autoscaler = await assessAutoscaler(context);
  if (!autoscaler) return undefined;
  const { state, suitable, unknown, chosen, trigger, refusal, reports } = autoscaler;
  const base = { ...reports, aside: say`cluster-autoscaler fails to add a node for it.`, autoscalerRefused: true };
  if (state.type === 'unfit') {
    const { nodes } = state;
    return {
      ...base,
      variant: 'unfit',
      summary: say`cluster-autoscaler has added ${count(nodes.length, 'node')} for the pod, and ${agree(nodes.length, 'it does not fit', 'none fits')}: ${describeUnfit(nodes[0], context)}. More of the same will not help.`,
      chain: [say`It plans with a template of the group's nodes, and the real ones differ from that.`],
      proposals: [
        advise(
          say`Make the nodes of ${listNames(chosen)} match the labels, taints and size that the group declares to cluster-autoscaler`,
        ),
      ],
    };
  }
  if (state.type !== 'failing') return undefined;
  const { summary, chain, root, proposals } = state;
  // It backs off only from a group that it has tried to scale up, so one at zero is likely to be the pod's.
  const hasTried = unknown.some(isBackingOff) && !hasSelectorTypo(context);
  const wouldSupply = hasTried || suitable.length > 0 || trigger !== undefined || refusal?.reason === 'FailedScaleUp';
  return {
    ...base,
    variant: variantOfRefusal(context, wouldSupply, autoscaler.manages) ?? (wouldSupply ? undefined : 'unconfirmed'),
    summary,
    chain: [whyNewNode(context), ...chain],
    root,
    proposals,
  };
}

export const autoscalerFailing: CauseDefinition = {
  code: 'autoscaler-failing',
  meaning:
    'cluster-autoscaler is in back-off after a failed scale-up, its new node never came or does not fit the pod, or it has paused or is not running.',
  cure: "Mend what failed: the cloud's quota or capacity, the node's start-up, or the autoscaler itself.",
  stages: ['unscheduled'],
  find,
};
