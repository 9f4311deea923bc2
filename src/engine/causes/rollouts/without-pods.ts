import type { Pod } from '../../../model/pod.js';
import { podRef } from '../../../model/reference.js';
import type { Verdict } from '../../filters/blocker.js';
import { resourceClaimsReleasedBy } from '../../filters/device-claims.js';
import { prepareFilters } from '../../filters/index.js';
import type { CauseContext } from '../../pipeline/context.js';

/** Today's verdict on a node that would take the pod if these pods were gone; preferably one that holds such a pod. */
export function freedBy(pods: readonly Pod[], { pod, snapshot, placement }: CauseContext): Verdict | undefined {
  if (pods.length === 0) return undefined;
  const filters = prepareFilters(
    pod,
    snapshot.with({ remove: pods.map(podRef), put: resourceClaimsReleasedBy(pods, snapshot) }),
  );
  const holding = new Set(pods.map(({ nodeName }) => nodeName));
  const fits = ({ node }: Verdict) => filters.fits(node);
  return (
    placement.intended.find((verdict) => holding.has(verdict.node.name) && fits(verdict)) ??
    placement.intended.find(fits)
  );
}
