import { kinded, NOTHING, say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { absentValues, hasNoOwnNode, lacksOnlyNodes, whyNewNode } from '../../facts/new-node.js';
import { replicasPerNode, replicasWaiting, shortOfNodes } from '../../facts/node-demand.js';
import { lacksOnlyRoom } from '../../facts/shortfall.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import { karpenterSays } from './events.js';
import { assessKarpenter, type JudgedPools } from './karpenter.js';
import type { Launch } from './launches.js';
import { raiseLimit } from './limits.js';
import { amountsOf, type Pool } from './node-pools.js';

const from = (pool: Pool | undefined) => (pool ? say` from ${kinded(pool.ref)}` : NOTHING);

/** Set when the nodes under way are too few for all the replicas, and a limit allows no more. */
function beyondLimit(context: CauseContext, { suitable, able }: JudgedPools, launches: readonly Launch[]) {
  const [pool, objection] = [suitable[0]?.pool, suitable[0]?.objections[0]];
  const sizes = launches.map(({ claim }) => amountsOf(claim.status.allocatable));
  if (able.length > 0 || !pool || objection?.type !== 'limit' || !sizes.every(({ cpu }) => cpu)) return undefined;
  const left = sizes.reduce((rest, room) => rest - replicasPerNode(room, context), replicasWaiting(context));
  if (left <= 0) return undefined;
  return {
    warning: say` ${shortOfNodes(left)}: ${kinded(pool.ref)} ${objection.text}.`,
    proposals: [raiseLimit(context, pool, objection.resource, left)],
  };
}

function silence(context: CauseContext, pool: Pool): Finding {
  const { intended } = context.placement;
  // A pool that does not restrict a zone or a machine type accepts a misspelt one too.
  const isAtZero = hasNoOwnNode(context) && absentValues(context).every(({ key }) => pool.requirements.has(key));
  return {
    variant: isAtZero ? 'empty-pool' : intended.length > 0 && lacksOnlyNodes(context) ? 'overdue' : 'incidental',
    aside: say`Karpenter has launched no node for it, and gives no reason.`,
    summary: say`${kinded(pool.ref)} seems able to serve the pod, but Karpenter has launched no node for it and gives no current reason.`,
    chain: [
      whyNewNode(context),
      say`The pool matches the pod, is ready and is within its limits; its instance types are not visible from here.`,
    ],
    root: pool.ref,
    proposals: [advise(say`Read Karpenter's log for this pod`)],
  };
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const karpenter = await assessKarpenter(context);
  if (!karpenter) return undefined;
  const { state, reports } = karpenter;
  const { refusal, nomination } = karpenterSays(context);
  const overtaken = refusal ? [say`Karpenter refused the pod earlier; that no longer holds.`] : [];
  const chain = [whyNewNode(context, state.type === 'launching' ? state.launch.node : undefined), ...overtaken];
  const wait = {
    ...reports,
    chain,
    waiting: 'scale-up',
    lacksRoom: context.placement.nearest.some(lacksOnlyRoom),
  } as const;
  switch (state.type) {
    case 'launching': {
      const { pool, progress, deadline } = state.launch;
      const { warning = NOTHING, proposals } = beyondLimit(context, karpenter, state.launches) ?? {};
      const summary = say`Karpenter is adding a node${from(pool)}: ${progress}.${warning}`;
      return { ...wait, deadline, summary, proposals };
    }
    case 'about-to-launch': {
      const summary = nomination
        ? say`Karpenter has chosen a new node${from(state.pool)} for the pod.`
        : say`No node can take the pod yet, but Karpenter can add a new one${from(state.pool)}.`;
      return { ...wait, deadline: state.deadline, summary };
    }
    case 'silent':
      return { ...reports, ...silence(context, state.pool) };
    default:
      return undefined;
  }
}

export const karpenterAddingNode: CauseDefinition = {
  code: 'karpenter-adding-node',
  meaning: 'Karpenter is launching a node for the pod, or has a pool from which it can.',
  cure: "Wait a few minutes. If no NodeClaim appears, read Karpenter's log.",
  stages: ['unscheduled'],
  find,
};
