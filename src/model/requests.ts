import { memoizeRecent } from './intern.js';
import { parseQuantity, toAmount } from './quantity.js';
import { type Container, type ContainerStatus, containersOf, isSidecar, type PodSpec, type RawPod } from './raw.js';

/** Amounts by resource name, in the scheduler's units: millicores for CPU, whole bytes or devices for the rest. */
export type Resources = Readonly<Record<string, bigint>>;

type Quantities = Readonly<Record<string, string>> | undefined;
type Nanos = Record<string, bigint>;

const parsed = memoizeRecent(parseQuantity);

function nanosOf(quantities: Quantities): Nanos {
  const nanos: Nanos = {};
  for (const name in quantities) nanos[name] = parsed(quantities[name] ?? '0');
  return nanos;
}

export function addTo(total: Record<string, bigint>, more: Resources): Record<string, bigint> {
  for (const name in more) total[name] = (total[name] ?? 0n) + (more[name] ?? 0n);
  return total;
}

function raiseTo(total: Nanos, floor: Nanos): Nanos {
  for (const name in floor) {
    const value = floor[name] ?? 0n;
    if (value >= (total[name] ?? 0n)) total[name] = value;
  }
  return total;
}

function rounded(nanos: Nanos): Resources {
  for (const name in nanos) nanos[name] = toAmount(name, nanos[name] ?? 0n);
  return nanos;
}

export function resourcesOf(quantities: Quantities): Resources {
  return rounded(nanosOf(quantities));
}

/** A resource that a device plugin or an operator advertises, as opposed to one built into Kubernetes. */
export function isExtendedResource(name: string): boolean {
  return name.includes('/') && !name.includes('kubernetes.io/');
}

/** Init containers run one at a time, each beside the sidecars declared before it; sidecars then stay for good. */
function podTotal(
  pod: RawPod,
  field: 'requests' | 'limits',
  longRunning: (container: Container) => Nanos,
  podLevel = nanosOf(pod.spec.resources?.[field]),
): Resources {
  const total: Nanos = {};
  const peakDuringInit: Nanos = {};
  for (const container of pod.spec.initContainers ?? []) {
    if (isSidecar(container)) addTo(total, longRunning(container));
    else raiseTo(peakDuringInit, addTo(nanosOf(container.resources?.[field]), total));
  }
  for (const container of pod.spec.containers) addTo(total, longRunning(container));
  Object.assign(raiseTo(total, peakDuringInit), podLevel);
  const overhead = nanosOf(pod.spec.overhead);
  // Overhead does not give a limit to a pod that has none.
  for (const name in overhead) if (field === 'limits' && !total[name]) delete overhead[name];
  return rounded(addTo(total, overhead));
}

/** What a pod asks of the node that it is about to be placed on. */
export function requestsOf(pod: RawPod): Resources {
  return podTotal(pod, 'requests', (container) => nanosOf(container.resources?.requests));
}

export function limitsOf(pod: RawPod): Resources {
  return podTotal(pod, 'limits', (container) => nanosOf(container.resources?.limits));
}

/** What an assigned pod holds. During an in-place resize that is the larger of the old and the new size. */
export function heldBy(pod: RawPod): Resources {
  const { containerStatuses = [], initContainerStatuses = [], conditions = [] } = pod.status ?? {};
  const infeasible = conditions.some(({ type, reason }) => type === 'PodResizePending' && reason === 'Infeasible');
  const held = (requests: Quantities, status: RawPod['status'] | ContainerStatus) => {
    const wanted = nanosOf(requests);
    if (!status?.resources) return wanted;
    const actual = raiseTo(nanosOf(status.resources.requests), nanosOf(status.allocatedResources));
    return infeasible ? actual : raiseTo(actual, wanted);
  };
  const ofContainer = ({ name, resources }: Container) => {
    const sameName = (status: ContainerStatus) => status.name === name;
    return held(resources?.requests, containerStatuses.find(sameName) ?? initContainerStatuses.find(sameName));
  };
  const named = pod.spec.resources?.requests;
  const podLevel = named ? held(named, pod.status) : {};
  // The status totals every resource, but only those that the pod-level spec names replace the containers' sum.
  for (const name in podLevel) if (!named?.[name]) delete podLevel[name];
  return podTotal(pod, 'requests', ofContainer, podLevel);
}

export function containerIn(spec: PodSpec | undefined, name: string): Container | undefined {
  return spec && containersOf(spec).find((container) => container.name === name);
}
