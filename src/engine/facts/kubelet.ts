import type { ClusterEvent } from '../../model/event.js';
import { conditionOf } from '../../model/pod.js';
import { type Container, type ContainerStatus, isSidecar, type RawPod, timeOf } from '../../model/raw.js';
import { count, NOTHING, plain, quote, say, type Text } from '../../model/text.js';
import type { CauseContext } from '../pipeline/context.js';

export interface ContainerState {
  readonly container: Container;
  readonly status: ContainerStatus;
  readonly role: 'init container' | 'sidecar' | 'container';
}

/** The containers that the kubelet has reported on, in the order in which it starts them. */
export function statesOf({ spec, status }: RawPod): ContainerState[] {
  const statuses = [...(status?.initContainerStatuses ?? []), ...(status?.containerStatuses ?? [])];
  const stateOf = (container: Container, role: ContainerState['role']) => {
    const status = statuses.find(({ name }) => name === container.name);
    return status ? [{ container, status, role }] : [];
  };
  return [
    ...(spec.initContainers ?? []).flatMap((init) => stateOf(init, isSidecar(init) ? 'sidecar' : 'init container')),
    ...spec.containers.flatMap((container) => stateOf(container, 'container')),
  ];
}

export function waitingFor(pod: RawPod, ...reasons: string[]): ContainerState[] {
  return statesOf(pod).filter(({ status }) => reasons.includes(status.state?.waiting?.reason ?? ''));
}

/** "init container `migrate`", to go inside a sentence. */
export function containerWords({ role, container }: Pick<ContainerState, 'role' | 'container'>): Text {
  return say`${plain(role)} ${container.name}`;
}

/** The same, to begin a sentence. */
export function containerSubject({ role, container }: ContainerState): Text {
  return say`${plain(role.charAt(0).toUpperCase() + role.slice(1))} ${container.name}`;
}

export function nodeWords(pod: RawPod): Text {
  return say`node ${pod.spec.nodeName ?? ''}`;
}

export function isUntouched({ status }: Pick<ContainerState, 'status'>): boolean {
  const { waiting, running, terminated } = status.state ?? {};
  if (running || terminated || status.restartCount > 0) return false;
  return ['', 'ContainerCreating', 'PodInitializing'].includes(waiting?.reason ?? '');
}

/** The kubelet takes these steps in order, so news of a later one shows that the earlier ones are done. */
const STEPS = {
  volumes: ['FailedAttachVolume', 'FailedMount', 'FailedMapVolume'],
  sandbox: ['FailedCreatePodSandBox', 'FailedCreatePodContainer'],
  containers: ['Pulling', 'Pulled', 'Created', 'Started'],
};
const SANDBOX_FAILURES = [...STEPS.sandbox, 'NetworkNotReady'];

/** Whether the pod has its volumes and its sandbox. */
export function reachedContainers(pod: RawPod): boolean {
  return !statesOf(pod).every(isUntouched) || conditionOf(pod, 'PodReadyToStartContainers')?.status === 'True';
}

function standing({ pod, events }: CauseContext, reasons: string[], later: string[]): ClusterEvent[] {
  if (reachedContainers(pod)) return [];
  const movedOnAt = events.find(({ reason }) => later.includes(reason))?.lastAt ?? Number.NEGATIVE_INFINITY;
  return events.filter(({ reason, lastAt }) => reasons.includes(reason) && lastAt > movedOnAt);
}

function isAttachedSince({ events, snapshot, record }: CauseContext, failure: ClusterEvent): boolean {
  const volume = volumeNamedIn(failure.message);
  const isSuccess = ({ reason, lastAt, message }: ClusterEvent) =>
    reason === 'SuccessfulAttachVolume' && lastAt >= failure.lastAt && volumeNamedIn(message) === volume;
  const attachments = snapshot.tables.volumeAttachments.by('volume', volume ?? '');
  return (
    events.some(isSuccess) ||
    attachments.some(({ spec, status }) => spec.nodeName === record.nodeName && status?.attached)
  );
}

/** Attach and mount failures that the pod has not got past, newest first. */
export function volumeFailures(context: CauseContext): ClusterEvent[] {
  return standing(context, STEPS.volumes, [...STEPS.sandbox, ...STEPS.containers]).filter(
    (failure) => failure.reason !== 'FailedAttachVolume' || !isAttachedSince(context, failure),
  );
}

/** The name of a PersistentVolume, or of one of the pod's own volumes. */
export function volumeNamedIn(message: string): string | undefined {
  return /for volume "([^"]+)"/.exec(message)?.[1];
}

/** Sandbox failures that the pod has not got past, newest first. */
export function sandboxFailures(context: CauseContext): ClusterEvent[] {
  const failures = standing(context, SANDBOX_FAILURES, STEPS.containers);
  // The kubelet checks the network before anything else, and only then turns to the volumes.
  const volumesAt = volumeFailures(context).find(({ reason }) => reason !== 'FailedAttachVolume')?.lastAt ?? 0;
  return failures.filter(({ reason, lastAt }) => reason !== 'NetworkNotReady' || lastAt >= volumesAt);
}

/** How long the pod has had its node. */
export function timeOnNode({ pod, record, now }: CauseContext): number {
  return now - (timeOf(conditionOf(pod, 'PodScheduled')?.lastTransitionTime) ?? record.createdAt);
}

const WRAPPERS = [
  /^Error: /,
  /^Failed to create pod sandbox: /i,
  /^Back-off pulling image "[^"]*": (ErrImagePull: )?/,
  /^Failed to pull image "[^"]*": /,
  /^(MountVolume|AttachVolume|MapVolume)\.\w+ failed for volume "[^"]*" ?: /,
  /rpc error: code = \w+ desc = /g,
  /failed to (pull and unpack image|resolve reference|setup network for sandbox) "[^"]*": /g,
  /failed to create (containerd|shim) task: |OCI runtime create failed: |runc create failed: /g,
  /Error response from daemon: /,
  /\.\s*$/,
];

/** A message without the layers that each program wrapped around it, so that its point survives shortening. */
export function gist(message: string): Text {
  return quote(WRAPPERS.reduce((rest, wrapper) => rest.replace(wrapper, ''), message));
}

export function eventEvidence(event: ClusterEvent): Text {
  const times = event.count > 1 ? say`, ${count(event.count, 'time')}` : NOTHING;
  return say`Event ${event.reason}${times}: ${quote(event.message)}`;
}
