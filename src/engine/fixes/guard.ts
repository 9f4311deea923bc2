import { wasNeverBound } from '../../model/claim.js';
import { same, valueAt } from '../../model/difference.js';
import type { Claim, RawObject, Toleration } from '../../model/raw.js';
import { controllerOf, namespaceOf } from '../../model/reference.js';
import { mayTolerate } from '../facts/may-tolerate.js';
import type { CauseContext } from '../pipeline/context.js';
import { type Edit, type Plan, templateIn } from './plan.js';

export function addedTolerations({ before, after }: Edit): Toleration[] {
  const had = templateIn(before)?.spec.tolerations ?? [];
  return (templateIn(after)?.spec.tolerations ?? []).filter((toleration) => !had.some((old) => same(old, toleration)));
}

function mayDelete(object: RawObject): boolean {
  if (object.kind === 'Pod')
    return ['ReplicaSet', 'StatefulSet', 'DaemonSet'].includes(controllerOf(object)?.kind ?? '');
  return object.kind === 'PersistentVolumeClaim' && wasNeverBound(object as Claim);
}

function mayEdit(edit: Edit, { pod }: CauseContext): boolean {
  const [before, after] = [templateIn(edit.before)?.spec, templateIn(edit.after)?.spec];
  const replicas = (object: RawObject) => Number(valueAt(object, ['spec', 'replicas']) ?? 0);
  if (replicas(edit.after) < replicas(edit.before)) return false;
  if ((after?.schedulingGates?.length ?? 0) < (before?.schedulingGates?.length ?? 0)) return false;
  const namespace = namespaceOf(edit.before);
  return addedTolerations(edit).every(
    (toleration) =>
      toleration.key && [before, pod.spec].some((spec) => spec && mayTolerate(toleration, spec, namespace)),
  );
}

/** The changes that are never offered, whichever cause proposes them and however well they would work. */
export function isPermissible(plan: Plan, context: CauseContext): boolean {
  return plan.actions.every((action) => {
    if (action.verb === 'delete') return mayDelete(action.object);
    return action.verb === 'create' || mayEdit(action, context);
  });
}
