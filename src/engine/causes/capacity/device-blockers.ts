import { blockedBy } from '../../facts/placement.js';
import type { DeviceBlocker } from '../../filters/blocker.js';
import type { CauseContext } from '../../pipeline/context.js';

/** The nearest nodes that the pod's requests for devices rule out for one of these reasons, each with that blocker. */
export function blockedByDevices({ placement }: CauseContext, ...reasons: DeviceBlocker['reason'][]) {
  const verdicts = placement.intended.length > 0 ? placement.nearest : placement.all;
  return blockedBy(verdicts, 'DynamicResources').flatMap(({ node, by }) => {
    const blocker = by.find(({ reason }) => reasons.includes(reason));
    return blocker ? [{ node, blocker }] : [];
  });
}
