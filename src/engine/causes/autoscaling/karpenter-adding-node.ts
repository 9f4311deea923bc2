import { duration, kinded, say } from '../../../model/text.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition, Finding } from '../cause.js';
import { assessKarpenter } from './karpenter.js';
import { absentValues, hasSelectorSlip, isRecent, UNMATCHED_SELECTOR, whyNewNode } from './new-node.js';
import { poolNameOf } from './node-pools.js';

async function find(context: CauseContext): Promise<Finding | undefined> {
  const karpenter = await assessKarpenter(context);
  if (!karpenter || karpenter.refusal || karpenter.spreads.length > 0) return undefined;
  const { starting, nomination, evidence, able } = karpenter;
  const symptom = whyNewNode(context);
  const weight = context.snapshot.nodes.length + 1;
  const wait = {
    rank: 'root',
    weight,
    evidence,
    waiting: 'scale-up',
    replaces: UNMATCHED_SELECTOR,
    sparesTemplate: true,
  } as const;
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
      weight: nomination ? weight : 0,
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
    rank: isAtZero ? 'root' : 'secondary',
    aside: say`Karpenter has launched no node for it, and gives no reason.`,
    replaces: isAtZero ? UNMATCHED_SELECTOR : [],
    summary: say`${kinded(pool)} seems able to serve the pod, but Karpenter has launched no node for it and gives no reason.`,
    chain: [
      symptom,
      say`${kinded(pool)} matches the pod, is ready and is within its limits; its machine types are not visible from here.`,
    ],
    evidence,
    root: pool,
    proposals: [advise(say`Read Karpenter's log for this pod`)],
    sparesTemplate: isNamed || !hasSelectorSlip(context),
  };
}

export const karpenterAddingNode: CauseDefinition = {
  code: 'karpenter-adding-node',
  meaning: 'Karpenter is launching a node for the pod, or has a pool from which it can.',
  cure: "Wait a few minutes. If no NodeClaim appears, read Karpenter's log.",
  stages: ['unscheduled'],
  find,
};
