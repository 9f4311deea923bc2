import type { Pod } from '../../../model/pod.js';
import { identityOf, type ObjectRef, refOf } from '../../../model/reference.js';
import type { Snapshot } from '../../../model/snapshot.js';
import { locate } from '../../../model/tables.js';
import type { Workload } from '../../../model/workload.js';
import { runnerSetOf } from '../../integrations/index.js';

/** Of a kind that no snapshot holds. */
export const isCustomKind = (ref: ObjectRef) => !locate(ref);

export type OwnerRef = ObjectRef & { readonly namespace: string };

/** The topmost controller that the snapshot alone shows, through a pod that made this one too. A static pod has none. */
export function topOwnerOf(object: Pod | Workload, snapshot: Snapshot): OwnerRef | undefined {
  const { namespace } = object;
  const nearest = snapshot.ownersOf(object).findLast(({ kind }) => kind !== 'Node');
  const maker = nearest?.kind === 'Pod' ? snapshot.pod(namespace, nearest.name) : undefined;
  const owner = (maker && snapshot.ownersOf(maker).at(-1)) ?? nearest;
  return owner && { ...refOf(runnerSetOf(owner, object.labels) ?? owner), namespace };
}

/** The workloads with none above them, and the pods without one, that belong to these owners of one namespace. */
export function objectsUnder(owners: readonly Omit<OwnerRef, 'apiVersion'>[], snapshot: Snapshot): (Pod | Workload)[] {
  const wanted = new Set(owners.map(identityOf));
  const namespace = owners[0]?.namespace ?? '';
  return [...snapshot.tables.workloads.by('namespace', namespace), ...snapshot.podsIn(namespace)].filter((object) => {
    if (!object.owner || snapshot.workloadOf(object)) return false;
    const top = topOwnerOf(object, snapshot);
    return wanted.has(identityOf({ ...object.owner, namespace })) || (top !== undefined && wanted.has(identityOf(top)));
  });
}
