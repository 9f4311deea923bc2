import type { Target } from '../../../engine/index.js';
import { type Stuck, stuckIn } from '../../../engine/index.js';
import { isActive, type Pod } from '../../../model/pod.js';
import type { Snapshot } from '../../../model/snapshot.js';
import type { Counts } from './incident.js';
import { isWorkload, type Part, partsOf, podsOf, type Subject, subjectNamed } from './subject.js';

/** One subject as a snapshot shows it. */
export interface Sighting {
  readonly key: string;
  readonly subject: Subject;
  /** None when it is gone. */
  readonly parts: readonly Part[];
  readonly pods: readonly Pod[];
  /** Oldest first. */
  readonly pending: readonly Pod[];
  readonly counts: Counts;
  /** What to diagnose; undefined when nothing is stuck. */
  readonly target: Target | undefined;
}

export const hasStarted = (pod: Pod) => pod.phase !== 'Pending' && pod.nodeName !== undefined;

function desiredOf(part: Part, snapshot: Snapshot): number {
  if (!isWorkload(part)) return isActive(part) ? 1 : 0;
  const runs = part.kind === 'CronJob' ? snapshot.childrenOf(part) : [part];
  return runs.reduce((sum, run) => sum + run.desired, 0);
}

export function sightingOf(key: string, parts: readonly Part[], stuck: readonly Stuck[], snapshot: Snapshot): Sighting {
  const age = ({ pending }: Stuck) => pending[0]?.createdAt ?? Number.MAX_SAFE_INTEGER;
  const pods = parts.flatMap((part) => podsOf(part, snapshot));
  const pending = stuck.flatMap((one) => one.pending).sort((a, b) => a.createdAt - b.createdAt);
  const service = parts.some((part) => isWorkload(part) && part.kind !== 'Job' && part.kind !== 'CronJob');
  const present = service ? pods.filter(isActive) : pods;
  return {
    key,
    subject: subjectNamed(key),
    parts,
    pods,
    pending,
    target: stuck.toSorted((a, b) => age(a) - age(b))[0]?.target,
    counts: {
      service,
      desired: parts.reduce((sum, part) => sum + desiredOf(part, snapshot), 0),
      serving: present.filter((pod) => pod.ready && isActive(pod)).length,
      started: present.filter(hasStarted).length,
      pending: pending.length,
      uncreated: stuck.reduce((sum, one) => sum + one.uncreated, 0),
    },
  };
}

export function sight(key: string, snapshot: Snapshot, groupBy: readonly string[]): Sighting {
  const parts = partsOf(key, snapshot, groupBy);
  return sightingOf(
    key,
    parts,
    parts.flatMap((part) => stuckIn(part, snapshot) ?? []),
    snapshot,
  );
}

/** Changes when a diagnosis may have: the longest-stuck pod is another, or has moved on. */
export function likenessOf({ pending: [pod] }: Sighting): string {
  return [pod?.uid, pod?.nodeName, pod?.nominatedNodeName, pod?.waitingReason].join(' ');
}
