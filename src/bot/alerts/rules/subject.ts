import { labelOf } from '../../../model/labels.js';
import type { Pod } from '../../../model/pod.js';
import { identityOf } from '../../../model/reference.js';
import type { Snapshot } from '../../../model/snapshot.js';
import { locate } from '../../../model/tables.js';
import type { Workload } from '../../../model/workload.js';

/** What one incident is about: a top owner, a bare pod, or the Jobs that share a label. Its key is `identityOf` it. */
export interface Subject {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

/** The kind of a subject whose name is `label=value`. */
export const LABEL_GROUP = 'Jobs';

/** A built-in workload with none above it, or a pod without one. */
export type Part = Pod | Workload;

export const isWorkload = (part: Part): part is Workload => 'kind' in part;

export const podsOf = (part: Part, snapshot: Snapshot) => (isWorkload(part) ? snapshot.podsOf(part) : [part]);

export function subjectNamed(key: string): Subject {
  const [kind = '', namespace = '', ...name] = key.split('/');
  return { kind, namespace, name: name.join('/') };
}

function groupName(part: Part, snapshot: Snapshot, groupBy: readonly string[]): string | undefined {
  if (isWorkload(part) && part.kind !== 'Job') return undefined;
  for (const label of groupBy) {
    const value = labelOf(part.labels, label) ?? labelOf(podsOf(part, snapshot)[0]?.labels, label);
    if (value !== undefined) return `${label}=${value}`;
  }
  return undefined;
}

/** Undefined for what is on its way out: a deleted workload's remains must not alert under a name of their own. */
export function keyOfPart(part: Part, snapshot: Snapshot, groupBy: readonly string[]): string | undefined {
  const { namespace, name } = part;
  // A static pod's owner is its node.
  const owner = snapshot.ownersOf(part).findLast(({ kind }) => kind !== 'Node');
  const isOrphan = owner && locate(owner) && !snapshot.workload(owner) && !snapshot.lacks(owner.kind);
  if (part.terminating || isOrphan) return undefined;
  const group = groupName(part, snapshot, groupBy);
  if (group) return identityOf({ kind: LABEL_GROUP, namespace, name: group });
  return identityOf(owner ?? { kind: isWorkload(part) ? part.kind : 'Pod', namespace, name });
}

/** The parts that a key stands for; none if the subject is gone. */
export function partsOf(key: string, snapshot: Snapshot, groupBy: readonly string[]): Part[] {
  const subject = subjectNamed(key);
  const belongs = (part: Part) => keyOfPart(part, snapshot, groupBy) === key;
  const itself = subject.kind === 'Pod' ? snapshot.pod(subject.namespace, subject.name) : snapshot.workload(subject);
  if (itself || subject.kind === 'Pod') return itself && belongs(itself) ? [itself] : [];
  const candidates = [
    ...snapshot.tables.workloads.by('namespace', subject.namespace),
    ...snapshot.podsIn(subject.namespace),
  ];
  const couldBelong = ({ owner }: Part) => subject.kind === LABEL_GROUP || owner?.name === subject.name;
  return candidates.filter((part) => couldBelong(part) && !snapshot.workloadOf(part) && belongs(part));
}
