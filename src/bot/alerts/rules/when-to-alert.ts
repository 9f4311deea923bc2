import type { Cause } from '../../../engine/index.js';
import { isOutage, type StuckPeriod } from './incident.js';
import type { AlertPolicy } from './routing.js';
import type { WorkloadState } from './workload-state.js';

type Traits = Pick<Cause, 'code' | 'waiting' | 'lacksRoom' | 'autoscalerRefused'>;

/** When a shortfall is due an alert, with the rule that says so. */
export type AlertTiming =
  | { readonly rule: 'ignored' | 'queued' | 'placeholder'; readonly dueAt?: undefined }
  | { readonly rule: 'refused' | 'outage' | 'waiting' | 'stuck'; readonly dueAt: number };

function isPlaceholder({ pending: [pod] }: WorkloadState, causes: readonly Traits[]): boolean {
  const isAboutRoom = (cause: Traits) => cause.lacksRoom || cause.autoscalerRefused || cause.waiting;
  return (pod?.footprint.priority ?? 0) < 0 && causes.some((cause) => cause.lacksRoom) && causes.every(isAboutRoom);
}

export function whenToAlert(
  state: WorkloadState,
  { since, shrankAt, waitedAt, resumedAt }: StuckPeriod,
  causes: readonly Traits[],
  policy: AlertPolicy,
  now: number,
): AlertTiming {
  const [first] = causes;
  const { counts, pending } = state;
  const queued = first?.waiting === 'queued' || pending[0]?.waitingReason === 'SchedulingGated';
  if (policy.ignored || (first && policy.ignoredCauses.includes(first.code))) return { rule: 'ignored' };
  if (queued && !policy.alertOnQueued) return { rule: 'queued' };
  if (!policy.alertOnPlaceholders && isPlaceholder(state, causes)) return { rule: 'placeholder' };

  const usual = since + policy.pendingFor;
  const patient = (resumedAt ?? since) + policy.waitingFor;
  // A StatefulSet that starts its pods in turn has a backlog too.
  const isBacklog = !counts.service || counts.uncreated > 0;
  const shrinking = isBacklog && shrankAt !== undefined && now - shrankAt < policy.pendingFor;
  const waiting = shrinking || (first?.waiting !== undefined && !queued);
  if (!waiting && causes.some((cause) => cause.autoscalerRefused)) {
    return { rule: 'refused', dueAt: since + policy.refusedFor };
  }
  if (isOutage(counts)) return { rule: 'outage', dueAt: usual };
  if (waiting) return { rule: 'waiting', dueAt: patient };
  // Between two steps of a scale-up, a pod can look plainly stuck for a moment.
  const settled = waitedAt === undefined ? usual : Math.min(patient, waitedAt + policy.causeLastsFor);
  return { rule: 'stuck', dueAt: Math.max(usual, settled) };
}
