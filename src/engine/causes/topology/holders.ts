import type { Pod } from '../../../model/pod.js';
import { identityOf, type ObjectRef, podRef, refOf } from '../../../model/reference.js';
import type { CauseContext } from '../../pipeline/context.js';

/** A few tell the story, and the rest are usually their replicas. */
export const MAX_EXAMINED = 50;

/** The workloads, or bare pods, to which these pods belong; and whether that is only the stuck pod's own. */
export function ownersOfHolders(
  holders: readonly Pod[],
  { snapshot, subject }: CauseContext,
): { owners: ObjectRef[]; areReplicas: boolean } {
  const refs = holders.slice(0, MAX_EXAMINED).map((pod) => refOf(snapshot.workloadOf(pod) ?? podRef(pod)));
  const owners = [...new Map(refs.map((ref) => [identityOf(ref), ref])).values()];
  return { owners, areReplicas: owners.every((owner) => identityOf(owner) === identityOf(subject)) };
}
