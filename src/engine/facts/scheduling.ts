import { conditionOf } from '../../model/pod.js';
import type { RawPod } from '../../model/raw.js';
import type { CauseContext } from '../pipeline/context.js';

export function schedulerNameOf(pod: RawPod): string {
  return pod.spec.schedulerName || DEFAULT_SCHEDULER;
}

/** Whether a scheduler has given any verdict on the pod. Gates are set by the API server, not by a scheduler. */
export function wasConsidered({ pod, events }: CauseContext): boolean {
  const condition = conditionOf(pod, 'PodScheduled');
  if (condition && condition.reason !== 'SchedulingGated') return true;
  return events.some(({ reason, source }) => reason === 'FailedScheduling' && !source.includes('karpenter'));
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

export const DEFAULT_SCHEDULER = 'default-scheduler';
