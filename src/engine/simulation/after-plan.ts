import { valueAt } from '../../model/difference.js';
import type { ListQuery, Lookup, Read } from '../../model/lookup.js';
import type { RawObject } from '../../model/raw.js';
import type { ObjectRef } from '../../model/reference.js';
import { refOf } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import { CORDON_TAINT } from '../../model/taints.js';
import type { Plan } from '../fixes/plan.js';
import { editOf, objectOf, templateIn } from '../fixes/plan.js';

/** The node controller lifts a cordon's taint as soon as the cordon is gone. */
function asSettled(object: RawObject): RawObject {
  if (object.kind !== 'Node' || valueAt(object, ['spec', 'unschedulable'])) return object;
  const taints = (valueAt(object, ['spec', 'taints']) as { key: string }[] | undefined)?.filter(
    ({ key }) => key !== CORDON_TAINT.key,
  );
  return Object.assign({ ...object }, { spec: { taints } });
}

/** The cluster once the plan's changes to everything but pods and their controllers have taken effect. */
export function clusterAfter(plan: Plan, snapshot: Snapshot): Snapshot {
  const actions = plan.actions.filter((action) => !templateIn(objectOf(action)));
  return snapshot.with({
    remove: actions.filter(({ verb }) => verb === 'delete').map((action) => refOf(objectOf(action))),
    put: [
      ...actions.filter(({ verb }) => verb !== 'delete').map((action) => asSettled(objectOf(action))),
      ...plan.proposals.flatMap((proposal) => proposal.settlesTo ?? []),
    ],
  });
}

/**
 * Reads that see the plan's changes. Quotas read as unused, since the simulation books their usage pod by pod, and a
 * ReplicaSet forgets the refusal that it met before them.
 */
export function lookupAfter(plan: Plan, lookup: Lookup): Lookup {
  const after = <T extends RawObject>(object: T): T => {
    const edited = (editOf(plan, refOf(object))?.after as T | undefined) ?? object;
    if (edited.kind === 'ReplicaSet')
      return { ...edited, status: { ...(valueAt(edited, ['status']) as object), conditions: [] } };
    return edited.kind === 'ResourceQuota' ? { ...edited, status: {} } : edited;
  };
  const mapped = <T>(read: Read<T>, map: (value: T) => T): Read<T> =>
    read.status === 'found' ? { ...read, value: map(read.value) } : read;
  return {
    ...lookup,
    get: async <T extends RawObject>(ref: ObjectRef) => mapped(await lookup.get<T>(ref), after),
    list: async <T extends RawObject>(query: ListQuery) => mapped(await lookup.list<T>(query), (all) => all.map(after)),
  };
}
