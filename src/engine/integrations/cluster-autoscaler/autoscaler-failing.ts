import { say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { variantOfRefusal, whyNewNode } from '../../facts/new-node.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { assessAutoscaler } from './cluster-autoscaler.js';
import { autoscalerFailure } from './failure.js';

async function find(context: CauseContext): Promise<Finding | undefined> {
  const autoscaler = await assessAutoscaler(context);
  const failure = await autoscalerFailure(context);
  if (!autoscaler || !failure) return undefined;
  const { suitable, trigger, evidence } = autoscaler;
  const wouldSupply = suitable.length > 0 || trigger !== undefined || autoscaler.refusal?.reason === 'FailedScaleUp';
  return {
    variant: variantOfRefusal(context, wouldSupply) ?? (wouldSupply ? undefined : 'unconfirmed'),
    summary: failure.summary,
    aside: say`cluster-autoscaler fails to add a node for it.`,
    chain: [whyNewNode(context), ...failure.chain],
    evidence,
    root: failure.root,
    proposals: failure.proposals,
    autoscalerRefused: true,
  };
}

export const autoscalerFailing: CauseDefinition = {
  code: 'autoscaler-failing',
  meaning: 'cluster-autoscaler is in back-off after a failed scale-up, its new node never came, or it is not running.',
  cure: "Mend what failed: the cloud's quota or capacity, the node's start-up, or the autoscaler itself.",
  stages: ['unscheduled'],
  find,
};
