import { labelOf } from '../../model/labels.js';
import { conditionOf } from '../../model/pod.js';
import { DEFAULT_SCHEDULER } from '../../model/pod-rules.js';
import type { RawPod } from '../../model/raw.js';
import { isBound, SELECTED_NODE_ANNOTATION } from '../filters/claims.js';
import type { CauseContext } from '../pipeline/context.js';

export function schedulerNameOf(pod: RawPod): string {
  return pod.spec.schedulerName || DEFAULT_SCHEDULER;
}

/**
 * Whether a scheduler has looked at the pod. One that has chosen a node writes no verdict while it waits for a volume or for
 * the rest of a gang. Gates are set by the API server, not by a scheduler.
 */
export function wasConsidered({ pod, record, events, snapshot }: CauseContext): boolean {
  const condition = conditionOf(pod, 'PodScheduled');
  if ((condition && condition.reason !== 'SchedulingGated') || record.nominatedNodeName) return true;
  const claims = record.claims.flatMap(({ name }) => snapshot.claim(record.namespace, name) ?? []);
  if (claims.some((claim) => !isBound(claim) && labelOf(claim.metadata.annotations, SELECTED_NODE_ANNOTATION)))
    return true;
  const name = schedulerNameOf(pod);
  return events.some(
    ({ reason, source }) => source === name || (reason === 'FailedScheduling' && !source.includes('karpenter')),
  );
}

/** Whether the pod is kept from the scheduler's queue by something of its own. */
export function isHeldBack({ pod, placement }: CauseContext): boolean {
  const lacksClaim = placement.all[0]?.blockers.some(
    ({ plugin, reason }) => plugin === 'DynamicResources' && reason.endsWith('-missing'),
  );
  return Boolean(pod.spec.schedulingGates?.length || lacksClaim);
}

/** A working scheduler takes well under a second; this allows for a burst, or for a change of leader. */
export function isNew({ now, record }: CauseContext): boolean {
  return now - record.createdAt < 30_000;
}
