import { type BlockerOf, blockedBy } from '../../facts/placement.js';
import type { CauseContext } from '../../pipeline/context.js';

type DeviceBlocker = BlockerOf<'DynamicResources'>;

/** The nearest nodes that the pod's resource claims rule out for one of these reasons, each with that blocker. */
export function blockedByDevices({ pod, placement }: CauseContext, ...reasons: DeviceBlocker['reason'][]) {
  if (!pod.spec.resourceClaims?.length) return [];
  const verdicts = placement.intended.length > 0 ? placement.nearest : placement.all;
  return blockedBy(verdicts, 'DynamicResources').flatMap(({ node, by }) => {
    const blocker = by.find(({ reason }) => reasons.includes(reason));
    return blocker ? [{ node, blocker }] : [];
  });
}
