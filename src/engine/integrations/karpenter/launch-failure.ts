import { found } from '../../../model/lookup.js';
import { duration, kinded, quote, say } from '../../../model/text.js';
import { memoize } from '../../../util/memo.js';
import { conditionIs } from '../../facts/addons/custom-resources.js';
import { controllerFault } from '../../facts/addons/health.js';
import { NODE_START_LIMIT } from '../../facts/new-node.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Karpenter } from './karpenter.js';
import { assessKarpenter } from './karpenter.js';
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

/** Why Karpenter gets no node although a pool could serve the pod: it is down, or its launches fail. */
export const karpenterFailure = memoize(async (context: CauseContext) => {
  const karpenter = await assessKarpenter(context);
  if (!karpenter || karpenter.spreads.length > 0) return undefined;
  const assumption = say`Once Karpenter runs, it launches a node for the pod.`;
  const pool = karpenter.able[0]?.pool.ref;
  const down = pool && (await controllerFault(context, karpenter.controllers, assumption));
  return down ? { pool, down } : launchFailure(context, karpenter);
});
