import { kinded, say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { variantOfRefusal, whyNewNode } from '../../facts/new-node.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import { assessKarpenter } from './karpenter.js';
import { karpenterFailure } from './launch-failure.js';

async function find(context: CauseContext): Promise<Finding | undefined> {
  const karpenter = await assessKarpenter(context);
  const failure = await karpenterFailure(context);
  if (!karpenter || !failure) return undefined;
  const base = {
    variant: variantOfRefusal(context, true),
    aside: say`Karpenter fails to add a node for it.`,
    evidence: karpenter.evidence,
    autoscalerRefused: true,
  } satisfies Partial<Finding>;

  if ('down' in failure) {
    const { pool, down } = failure;
    return {
      ...base,
      summary: say`Karpenter launches no node, although ${kinded(pool)} could serve the pod: ${kinded(down.workload)} ${down.state}.`,
      chain: [
        whyNewNode(context),
        say`${kinded(pool)} could supply a node, but Karpenter is not running.`,
        ...down.chain,
      ],
      root: down.root,
      proposals: down.proposals,
    };
  }

  const from = failure.pool ? say` from ${kinded(failure.pool)}` : say``;
  return {
    ...base,
    summary: say`Karpenter gets no node${from}: ${failure.text}.`,
    chain: [whyNewNode(context), say`Karpenter tries to launch a node${from}, but ${failure.text}.`],
    root: failure.pool,
    proposals: [advise(say`Mend the launch error, or allow the pool more machine types, zones or capacity types`)],
  };
}

export const karpenterLaunchFailing: CauseDefinition = {
  code: 'karpenter-launch-failing',
  meaning:
    'A pool could serve the pod, but its NodeClaim fails to launch or to join, or Karpenter itself is not running.',
  cure: "Mend the error: the cloud's capacity or quota, the node class, the node's start-up, or Karpenter's own Deployment.",
  stages: ['unscheduled'],
  find,
};
