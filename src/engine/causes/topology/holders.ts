import type { Pod } from '../../../model/pod.js';
import { identityOf, type ObjectRef, podRef, refOf } from '../../../model/reference.js';
import type { Text } from '../../../model/text.js';
import { kinded, list, say } from '../../../model/text.js';
import { topOwnerOf } from '../../facts/owners/top-owner.js';
import type { CauseContext } from '../../pipeline/context.js';

/** A few tell the story, and the rest are usually their replicas. */
export const MAX_EXAMINED = 50;

/** The workloads, or bare pods, to which these pods belong; and whether that is only the stuck pod's own. */
export function ownersOfHolders(
  holders: readonly Pod[],
  { snapshot, record }: CauseContext,
): { owners: ObjectRef[]; areReplicas: boolean } {
  const ownerOf = (pod: Pod) => refOf(snapshot.workloadOf(pod) ?? topOwnerOf(pod, snapshot) ?? podRef(pod));
  const refs = holders.slice(0, MAX_EXAMINED).map((pod) => ownerOf(pod));
  const owners = [...new Map(refs.map((ref) => [identityOf(ref), ref])).values()];
  return { owners, areReplicas: owners.every((owner) => identityOf(owner) === identityOf(ownerOf(record))) };
}

/** "a pod of Deployment `shop/api`", or for one without an owner "Pod `shop/solo`". */
export function podsOfWords(owners: readonly ObjectRef[]): Text {
  const words = owners.map((owner) => (owner.kind === 'Pod' ? kinded(owner) : say`a pod of ${kinded(owner)}`));
  return list(words, 2, 'or');
}
