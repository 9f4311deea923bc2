import { valueAt } from '../../../model/difference.js';
import { found } from '../../../model/lookup.js';
import type { Pod } from '../../../model/pod.js';
import type { ObjectRef } from '../../../model/reference.js';
import type { Workload } from '../../../model/workload.js';
import { memoize } from '../../../util/memo.js';
import type { CauseContext } from '../../pipeline/context.js';
import { descendantsIn, lineageFrom, vendorOf } from './lineage.js';
import { isCustomKind, objectsUnder, topOwnerOf } from './top-owner.js';

/** The pods that are counted and simulated together with one. */
export interface Family {
  /** What people call it: the topmost workload or custom resource. Undefined for a bare pod. */
  readonly owner: ObjectRef | undefined;
  /** The built-in workloads that make the pods; more than one for the revisions of a custom resource. */
  readonly workloads: readonly Workload[];
  /** In any phase. */
  readonly pods: readonly Pod[];
  /** How many replicas a custom resource asks for, where it says. */
  readonly replicas?: number;
  /** An owner that we may not read. */
  readonly unreadable?: ObjectRef;
}

/**
 * A custom resource's bare pods are one family, and so are its ReplicaSets. Any other workload under it is a component
 * with replicas of its own.
 */
export const familyOf = memoize(
  async ({ record, workload, snapshot, lookup, namespace }: CauseContext): Promise<Family> => {
    const top = topOwnerOf(record, snapshot);
    const own = { owner: top, workloads: workload ? [workload] : [], pods: workload ? snapshot.podsOf(workload) : [] };
    if (!top || (workload && !isCustomKind(top))) return own;
    const lineage = isCustomKind(top) ? await lineageFrom(top, lookup) : [];
    const foreign = lineage.findIndex(({ ref }) => vendorOf(ref) !== vendorOf(top));
    const kin = foreign < 0 ? lineage : lineage.slice(0, foreign);
    const owner = kin.at(-1)?.ref ?? top;
    const unreadable = lineage.find(({ read }) => read.status === 'unknown' && read.gap.problem === 'forbidden')?.ref;
    if (workload && workload.kind !== 'ReplicaSet') return { ...own, owner, unreadable };

    const cousins = await descendantsIn(
      kin.map(({ ref }) => ref),
      lookup,
    );
    const objects = objectsUnder(
      [top, ...cousins].map((ref) => ({ ...ref, namespace })),
      snapshot,
    );
    const revisions = objects.filter((object): object is Workload => 'kind' in object && object.kind === 'ReplicaSet');
    if (!workload)
      return { owner, unreadable, workloads: [], pods: objects.filter((object): object is Pod => !('kind' in object)) };
    const replicas = valueAt(kin[0] && found(kin[0].read), ['spec', 'replicas']);
    return {
      owner,
      unreadable,
      workloads: revisions,
      pods: revisions.flatMap((revision) => snapshot.podsOf(revision)),
      replicas: typeof replicas === 'number' ? replicas : undefined,
    };
  },
);
