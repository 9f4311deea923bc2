import { found } from '../../../model/lookup.js';
import type { Pod } from '../../../model/pod.js';
import { conditionOf } from '../../../model/pod.js';
import type { RawPod } from '../../../model/raw.js';
import { timeOf } from '../../../model/raw.js';
import { podRef } from '../../../model/reference.js';
import type { CauseContext } from '../../pipeline/context.js';
import { statesOf } from './containers.js';

/** The reasons with which a kubelet refuses a pod on arrival. */
const REJECTION_REASONS =
  /^(OutOf.+|UnexpectedAdmissionError|NodeAffinity|NodePorts|TaintToleration|TopologyAffinityError|SMTAlignmentError|SysctlForbidden|AppArmor|PodOS.+|VolumeAttachmentLimitExceeded)$/;
const EVICTION_REASONS = ['Evicted', 'Preempting', 'Terminated', 'Shutdown', 'NodeShutdown'];

/** How a pod in phase Failed came to it. `failed` leaves it to the containers' own exits. */
export function endingOf(pod: RawPod): 'rejected' | 'evicted' | 'stopped' | 'failed' | undefined {
  const { phase, reason = '', message = '' } = pod.status ?? {};
  if (phase !== 'Failed') return undefined;
  if (REJECTION_REASONS.test(reason) || message.startsWith('Pod was rejected')) return 'rejected';
  if (EVICTION_REASONS.includes(reason) || conditionOf(pod, 'DisruptionTarget')?.status === 'True') return 'evicted';
  return reason ? 'stopped' : 'failed';
}

export interface Rejection {
  readonly reason: string;
  readonly message: string;
  readonly nodeName: string;
  readonly at: number;
}

/** A rejection this long before a pod was made says nothing about that pod. A DaemonSet waits up to 15 minutes. */
const RELATED_WITHIN = 16 * 60_000;

function rejectionOf(pod: RawPod): Rejection | undefined {
  if (endingOf(pod) !== 'rejected') return undefined;
  const { reason = '', message = '' } = pod.status ?? {};
  const at = timeOf(pod.metadata.creationTimestamp) ?? 0;
  return { reason, message: message.replace(/^Pod was rejected: /, ''), nodeName: pod.spec.nodeName ?? '', at };
}

/** The failed pods of the same controller, newest first; for a pod that was not created, of those that want pods. */
export function failedSiblings({ snapshot, workload, record, stage }: CauseContext): Pod[] {
  if (!workload) return [];
  const controllers =
    stage === 'not-created'
      ? [workload, ...snapshot.childrenOf(workload).filter(({ desired }) => desired > 0)]
      : [record.owner];
  return snapshot
    .podsOf(workload)
    .filter(({ phase, owner }) => phase === 'Failed' && controllers.some((each) => each?.uid === owner?.uid))
    .toSorted((a, b) => b.createdAt - a.createdAt);
}

/** A StatefulSet deletes a rejected pod at once, and only the events under the pod's name remember it. */
async function rejectedNamesakes({ lookup, record, workload }: CauseContext): Promise<Rejection[]> {
  if (workload?.kind !== 'StatefulSet') return [];
  const events = found(await lookup.events({ namespace: record.namespace, kind: 'Pod', name: record.name })) ?? [];
  return events
    .filter(({ reason, source }) => source === 'kubelet' && REJECTION_REASONS.test(reason))
    .map(({ reason, message, lastAt }) => ({ reason, message, nodeName: record.nodeName ?? '', at: lastAt }));
}

/**
 * The pod's own rejection, or the one that awaits it. Controllers replace a rejected pod within a second, so the pod
 * that is diagnosed is often one that the kubelet has not seen yet.
 */
export async function rejectionAhead(context: CauseContext): Promise<Rejection | undefined> {
  const { pod, record, stage, lookup, placement, now } = context;
  if (stage === 'finished') return rejectionOf(pod);
  if (pod.status?.startTime || statesOf(pod).length > 0) return undefined;
  if (stage === 'unscheduled' && placement.fitting.length === 0) return undefined;
  if (stage === 'not-created' && context.events.find(({ warning }) => warning)?.reason === 'FailedCreate')
    return undefined;
  const siblings = await Promise.all(
    failedSiblings(context)
      .slice(0, 2)
      .map(async (sibling) => found(await lookup.get<RawPod>(podRef(sibling)))),
  );
  const [last, before] = [
    ...siblings.map((sibling) => sibling && rejectionOf(sibling)),
    ...(await rejectedNamesakes(context)),
  ];
  if (!last) return undefined;
  if (stage === 'not-created')
    return context.workload?.kind === 'Job' || now - last.at < RELATED_WITHIN ? last : undefined;
  // One rejection can be bad luck, as when two pods race for a node's last room.
  const isPattern = before?.reason === last.reason && record.createdAt - last.at < RELATED_WITHIN;
  const isElsewhere = record.nodeName && record.nodeName !== last.nodeName && before?.nodeName === last.nodeName;
  return isPattern && !isElsewhere ? last : undefined;
}
