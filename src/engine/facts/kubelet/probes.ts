import type { ClusterEvent } from '../../../model/event.js';
import type { Container, RawPod } from '../../../model/raw.js';
import { timeOf } from '../../../model/raw.js';
import type { Exit } from './containers.js';

export type ProbeKind = 'startup' | 'liveness' | 'readiness';
export type Probe = NonNullable<Container['readinessProbe']>;

/** How a program ends when it is told to stop: cleanly, by that signal, or killed after the grace period. */
export const STOPPED_CODES = [0, 143, 137];

export function probeFailure(events: readonly ClusterEvent[], kind: ProbeKind): ClusterEvent | undefined {
  return events.find(({ reason, message }) => reason === 'Unhealthy' && message.toLowerCase().startsWith(kind));
}

/** In seconds from a container's start: the soonest and the latest that a probe which never passes gives up. */
export function givesUpAfter(probe: Probe): [soonest: number, latest: number] {
  const { initialDelaySeconds = 0, periodSeconds = 10, failureThreshold = 3, timeoutSeconds = 1 } = probe;
  const turn = Math.max(periodSeconds, timeoutSeconds);
  return [
    initialDelaySeconds + (failureThreshold - 1) * periodSeconds,
    initialDelaySeconds + (failureThreshold + 1) * turn,
  ];
}

/** Time for the kubelet to react, and for a program to shut down. */
const STOP_SECONDS = 5;

/**
 * The probe for which the kubelet ended this run. A crash loop soon uses up the pod's allowance of events, so an old
 * event counts as long as the run still ends as that probe would end it.
 */
export function killingProbe({ spec }: RawPod, container: Container, exit: Exit, events: readonly ClusterEvent[]) {
  const [startedAt, finishedAt] = [timeOf(exit.startedAt), timeOf(exit.finishedAt)];
  const lasted = startedAt && finishedAt ? (finishedAt - startedAt) / 1000 : undefined;
  const isSignalled = exit.exitCode === 137 || exit.exitCode === 143;

  const suspects = (['startup', 'liveness'] as const).flatMap((kind) => {
    const probe = container[`${kind}Probe`];
    if (!probe) return [];
    const kill = events.find(({ message }) => message.includes(`ontainer ${container.name} failed ${kind} probe`));
    const failure = probeFailure(events, kind);
    const [soonest, latest] = givesUpAfter(probe);
    const grace =
      exit.exitCode === 137 ? (probe.terminationGracePeriodSeconds ?? spec.terminationGracePeriodSeconds ?? 30) : 0;
    const isLateEnough = lasted === undefined || lasted >= soonest - 1;
    const isOnTime = lasted !== undefined && lasted >= soonest + grace - 1 && lasted <= latest + grace + STOP_SECONDS;
    const isStopped = STOPPED_CODES.includes(exit.exitCode);
    const isReported =
      (kill && (kill.lastAt > (startedAt ?? 0) || isOnTime || (isStopped && isLateEnough))) ||
      (failure && ((isSignalled && isLateEnough) || (isStopped && isOnTime)));
    if (isReported) return [{ kind, isReported: true, at: (kill ?? failure)?.lastAt ?? 0 }];
    return isSignalled && isOnTime ? [{ kind, isReported: false, at: 0 }] : [];
  });
  return suspects.toSorted((a, b) => b.at - a.at)[0];
}
