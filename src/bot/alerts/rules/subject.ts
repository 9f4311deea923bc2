import { objectsUnder, topOwnerOf } from '../../../engine/index.js';
import { labelOf } from '../../../model/labels.js';
import type { Pod } from '../../../model/pod.js';
import { identityOf } from '../../../model/reference.js';
import type { Snapshot } from '../../../model/snapshot.js';
import { locate } from '../../../model/tables.js';
import type { Workload } from '../../../model/workload.js';

/** What one incident is about: a top owner, a bare pod, or the Jobs that share a label. Its key is `identityOf` it. */
export interface IncidentSubject {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

/** The kind of a subject whose name is `label=value`. */
export const LABEL_GROUP = 'Jobs';

/** A built-in workload with none above it, or a pod without one. */
export type TopObject = Pod | Workload;

export const isController = (object: TopObject): object is Workload => 'kind' in object;

export const podsOf = (object: TopObject, snapshot: Snapshot) =>
  isController(object) ? snapshot.podsOf(object) : [object];

export function subjectNamed(key: string): IncidentSubject {
  const [kind = '', namespace = '', ...name] = key.split('/');
  return { kind, namespace, name: name.join('/') };
}

function groupName(object: TopObject, snapshot: Snapshot, groupBy: readonly string[]): string | undefined {
  if (isController(object) && object.kind !== 'Job') return undefined;
  for (const label of groupBy) {
    const value = labelOf(object.labels, label) ?? labelOf(podsOf(object, snapshot)[0]?.labels, label);
    if (value !== undefined) return `${label}=${value}`;
  }
  return undefined;
}

/** Undefined for an object that is being deleted, or whose owner is: leftover pods must not get an alert of their own. */
export function incidentKeyOf(object: TopObject, snapshot: Snapshot, groupBy: readonly string[]): string | undefined {
  const { namespace, name } = object;
  const owner = topOwnerOf(object, snapshot);
  const isGone =
    owner?.kind === 'Pod' ? !snapshot.pod(namespace, owner.name) : owner && locate(owner) && !snapshot.workload(owner);
  const isOrphan = owner && isGone && !snapshot.lacks(owner.kind);
  if (object.terminating || isOrphan) return undefined;
  const group = groupName(object, snapshot, groupBy);
  if (group) return identityOf({ kind: LABEL_GROUP, namespace, name: group });
  return identityOf(owner ?? { kind: isController(object) ? object.kind : 'Pod', namespace, name });
}

/** The objects that a key stands for; none if the subject is gone. */
export function topObjectsOf(key: string, snapshot: Snapshot, groupBy: readonly string[]): TopObject[] {
  const subject = subjectNamed(key);
  const belongs = (object: TopObject) => incidentKeyOf(object, snapshot, groupBy) === key;
  const itself = subject.kind === 'Pod' ? snapshot.pod(subject.namespace, subject.name) : snapshot.workload(subject);
  if (itself && subject.kind !== 'Pod') return belongs(itself) ? [itself] : [];
  if (subject.kind !== LABEL_GROUP) return [itself ?? [], objectsUnder([subject], snapshot)].flat().filter(belongs);
  const candidates = [
    ...snapshot.tables.workloads.by('namespace', subject.namespace),
    ...snapshot.podsIn(subject.namespace),
  ];
  return candidates.filter((object) => !snapshot.workloadOf(object) && belongs(object));
}
