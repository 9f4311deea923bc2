import type { Read } from '../../model/lookup.js';
import type { Pod } from '../../model/pod.js';
import type { RawObject, RawPod } from '../../model/raw.js';
import { type ObjectRef, podRef, refOf } from '../../model/reference.js';
import type { Gap, Snapshot } from '../../model/snapshot.js';
import { plain, say, type Text } from '../../model/text.js';
import type { ControllerRun } from '../simulation/rollout.js';
import type { Sandbox } from '../simulation/sandbox.js';

/** Ends the names of the pods and revisions that a forecast makes up. */
export const FORECAST_MARK = 'new';

/** Something not modelled, and the verdicts that it keeps from being sure. */
export interface Doubt {
  readonly reason: Text;
  readonly about: 'fits' | 'stuck' | 'both';
  /** It does not bear on a workload that makes no pod. */
  readonly ofNewPods?: boolean;
}

/** A workload, or a pod without one, that takes part in a forecast. */
export interface Participant {
  readonly ref: ObjectRef;
  /** A hook or a CronJob's next run has the cluster to itself, before or after the rest, and then is gone. */
  readonly alone?: 'before' | 'after';
  /** The ReplicaSet or Job that its new pods belong to, or the workload itself, for one that a release writes. */
  readonly creator?: RawObject;
  /** Why the API server would refuse the manifest. */
  readonly rejection?: Text;
  readonly doubts: Doubt[];
  readonly notes: Text[];
  /** Reads what it takes to replace these pods of its own. */
  expectToLose?(pods: readonly Pod[]): Promise<void>;
  start(sandbox: Sandbox): ControllerRun;
}

/** Whom a pod takes part under: its topmost built-in workload, its operator's resource, or itself. */
export function participantRefOf(pod: Pick<Pod, 'namespace' | 'name' | 'owner'>, snapshot: Snapshot): ObjectRef {
  const top = snapshot.workloadOf(pod);
  return refOf(top && top.kind !== 'CronJob' ? top : (snapshot.ownersOf(pod)[0] ?? podRef(pod)));
}

/** Saved files are the cluster that was asked about, so what they leave out is only listed as not checked. */
export const isUnread = (gap: Gap) => gap.problem !== 'not-saved';

export function doubtsOver(read: Read<unknown>, what: string, about: Doubt['about'] = 'fits'): Doubt[] {
  const isDoubt = read.status === 'unknown' && isUnread(read.gap);
  return isDoubt ? [{ reason: say`${plain(what)} could not be read.`, about }] : [];
}

export const ownedBy = (pod: RawPod, ownerReferences: RawPod['metadata']['ownerReferences']): RawPod => ({
  ...pod,
  metadata: { ...pod.metadata, ownerReferences },
});
