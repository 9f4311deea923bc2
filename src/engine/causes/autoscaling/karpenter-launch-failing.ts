import { found } from '../../../model/lookup.js';
import { duration, kinded, quote, say } from '../../../model/text.js';
import { conditionIs } from '../../facts/addons/custom-resources.js';
import { controllerAilment, fitChain } from '../../facts/addons/health.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition, Finding } from '../cause.js';
import { assessKarpenter, type Karpenter } from './karpenter.js';
import { NODE_START_LIMIT, standingOfRefusal, whyNewNode } from './new-node.js';
import { poolNameOf } from './node-pools.js';

const LAUNCH_ERRORS = ['InsufficientCapacityError', 'NodeClassNotReady'];

/** A claim that cannot launch is deleted at once, and leaves only an event or a condition on its pool. */
async function launchFailure({ lookup, now }: CauseContext, { failing, able, suitable, starting }: Karpenter) {
  if (failing?.failure && !starting) {
    const pool = suitable.find(({ pool }) => pool.ref.name === poolNameOf(failing.claim))?.pool.ref;
    return { pool, text: say`${kinded(failing.claim.ref)} ${failing.failure}` };
  }
  const events =
    able.length > 0 && !starting ? found(await lookup.events({ namespace: 'default', kind: 'NodeClaim' })) : [];
  const failures = able.map(({ pool: { ref, conditions } }) => {
    const event = events?.find(
      ({ about, reason, lastAt }) =>
        LAUNCH_ERRORS.includes(reason) && about.name.slice(0, -6) === ref.name && now - lastAt < NODE_START_LIMIT,
    );
    if (event)
      return { pool: ref, text: say`a launch failed ${duration(now - event.lastAt)} ago: ${quote(event.message)}` };
    const unhealthy = conditionIs(conditions, 'NodeRegistrationHealthy', 'False');
    return (
      unhealthy && {
        pool: ref,
        text: say`its new nodes fail to join the cluster: ${quote(unhealthy.message || unhealthy.reason)}`,
      }
    );
  });
  return failures.every(Boolean) ? failures[0] : undefined;
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const karpenter = await assessKarpenter(context);
  if (!karpenter || karpenter.spreads.length > 0) return undefined;
  const base = {
    ...standingOfRefusal(context, true),
    aside: say`Karpenter fails to add a node for it.`,
    evidence: karpenter.evidence,
    replaces: ['karpenter-adding-node'],
    autoscalerRefused: true,
    sparesTemplate: true,
  } satisfies Partial<Finding>;

  const assumption = say`Once Karpenter runs, it launches a node for the pod.`;
  const pool = karpenter.able[0]?.pool.ref;
  const down = pool && (await controllerAilment(context, karpenter.controllers, assumption));
  if (down) {
    return {
      ...base,
      summary: say`Karpenter launches no node, although ${kinded(pool)} could serve the pod: ${kinded(down.workload)} ${down.state}.`,
      chain: fitChain([
        whyNewNode(context),
        say`${kinded(pool)} could supply a node, but Karpenter is not running.`,
        ...down.chain,
      ]),
      root: down.root,
      proposals: down.proposals,
    };
  }
  const failure = await launchFailure(context, karpenter);
  if (!failure) return undefined;
  const from = failure.pool ? say` from ${kinded(failure.pool)}` : say``;
  return {
    ...base,
    summary: say`Karpenter gets no node${from}: ${failure.text}.`,
    chain: [whyNewNode(context), say`Karpenter tries to launch a node${from}, but ${failure.text}.`],
    root: failure.pool,
    proposals: [advise(say`Mend the launch error, or allow the pool more machine types, zones or capacity types`)],
    replaces: [...base.replaces, 'karpenter-no-pool'],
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
