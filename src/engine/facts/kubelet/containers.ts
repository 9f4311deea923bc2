import type { ClusterEvent } from '../../../model/event.js';
import { found } from '../../../model/lookup.js';
import type { Pod } from '../../../model/pod.js';
import { conditionOf } from '../../../model/pod.js';
import type { Container, ContainerStatus, PodSpec, RawPod } from '../../../model/raw.js';
import { containersOf, isSidecar, timeOf } from '../../../model/raw.js';
import { podRef } from '../../../model/reference.js';
import type { CauseContext } from '../../pipeline/context.js';

export type Exit = NonNullable<NonNullable<ContainerStatus['state']>['terminated']>;

export interface ContainerState {
  readonly container: Container;
  readonly status: ContainerStatus;
  readonly role: 'init container' | 'sidecar' | 'container';
}

export function roleOf({ initContainers = [] }: PodSpec, container: Container): ContainerState['role'] {
  if (!initContainers.includes(container)) return 'container';
  return isSidecar(container) ? 'sidecar' : 'init container';
}

/** The containers that the kubelet has reported on, in the order in which it starts them. */
export function statesOf({ spec, status }: RawPod): ContainerState[] {
  const statuses = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  return containersOf(spec).flatMap((container) => {
    const status = statuses.find(({ name }) => name === container.name);
    return status ? [{ container, status, role: roleOf(spec, container) }] : [];
  });
}

/** Whether its status shows neither a run nor a failed attempt. */
export function isUntouched({ status }: Pick<ContainerState, 'status'>): boolean {
  const { waiting, running, terminated } = status.state ?? {};
  if (running || terminated || status.restartCount > 0) return false;
  return ['', 'ContainerCreating', 'PodInitializing'].includes(waiting?.reason ?? '');
}

const ABOUT_A_CONTAINER = /^(Failed|BackOff|Unhealthy|Killing|Pulling|Pulled|Created|Started|Failed\w+Hook)$/;

/** An event that does not say which container it is about counts for each of them. */
export function containerEvents({ name }: Container, events: readonly ClusterEvent[]): ClusterEvent[] {
  return events.filter(({ about, reason }) =>
    about.container ? about.container === name : ABOUT_A_CONTAINER.test(reason),
  );
}

/** When the pod got its node. */
export function assignedAt({ pod, record }: CauseContext): number {
  return timeOf(conditionOf(pod, 'PodScheduled')?.lastTransitionTime) ?? record.createdAt;
}

/** When another pod, which is ready, became so. */
export async function readyAt({ lookup }: CauseContext, pod: Pod): Promise<number> {
  const whole = found(await lookup.get<RawPod>(podRef(pod)));
  return timeOf(whole && conditionOf(whole, 'Ready')?.lastTransitionTime) ?? pod.createdAt;
}
