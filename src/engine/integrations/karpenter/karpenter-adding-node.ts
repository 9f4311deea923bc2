import { duration, kinded, say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { absentValues, isRecent, lacksOnlyNodes, whyNewNode } from '../../facts/new-node.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import { assessKarpenter } from './karpenter.js';
import { karpenterFailure } from './launch-failure.js';
import { poolNameOf } from './node-pools.js';

async function find(context: CauseContext): Promise<Finding | undefined> {
  const karpenter = await assessKarpenter(context);
  if (!karpenter || karpenter.refusal || karpenter.spreads.length > 0) return undefined;
  const { starting, nomination, evidence, able } = karpenter;
  const symptom = whyNewNode(context);
  if (await karpenterFailure(context)) return undefined;
  const wait = { evidence, waiting: 'scale-up' } as const;
  if (starting) {
    const { claim, age } = starting;
    return {
      ...wait,
      summary: say`Karpenter is adding a node that can take the pod: ${kinded(claim.ref)} of the pool ${poolNameOf(claim) ?? ''} started ${duration(age)} ago. Waiting is right.`,
      chain: [symptom, say`${kinded(claim.ref)} is on its way; a node usually takes a few minutes to become ready.`],
    };
  }
  const pool = able[0]?.pool.ref;
  const isJustNominated = nomination && context.now - nomination.lastAt < 5 * 60_000;
  if (isJustNominated || (pool && isRecent(context))) {
    const from = pool ? say` from ${kinded(pool)}` : say``;
    return {
      ...wait,
      summary: nomination
        ? say`Karpenter has chosen a new node${from} for the pod. Waiting is right.`
        : say`No node can take the pod yet, but Karpenter can add one${from}. Waiting is right.`,
      chain: [symptom, ...(pool ? [say`${kinded(pool)} matches the pod, is ready and is within its limits.`] : [])],
    };
  }
  if (!pool) return undefined;
  // A pool that does not restrict a zone or a machine type accepts a misspelt one too.
  const isNamed = absentValues(context).every(({ key }) => able[0]?.pool.requirements.has(key));
  const isAtZero = isNamed && context.placement.intended.length === 0;
  return {
    variant: isAtZero
      ? 'empty-pool'
      : context.placement.intended.length > 0 && lacksOnlyNodes(context)
        ? 'overdue'
        : 'incidental',
    aside: say`Karpenter has launched no node for it, and gives no reason.`,
    summary: say`${kinded(pool)} seems able to serve the pod, but Karpenter has launched no node for it and gives no reason.`,
    chain: [
      symptom,
      say`${kinded(pool)} matches the pod, is ready and is within its limits; its machine types are not visible from here.`,
    ],
    evidence,
    root: pool,
    proposals: [advise(say`Read Karpenter's log for this pod`)],
  };
}

export const karpenterAddingNode: CauseDefinition = {
  code: 'karpenter-adding-node',
  meaning: 'Karpenter is launching a node for the pod, or has a pool from which it can.',
  cure: "Wait a few minutes. If no NodeClaim appears, read Karpenter's log.",
  stages: ['unscheduled'],
  find,
};
