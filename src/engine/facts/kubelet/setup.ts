import type { ClusterEvent } from '../../../model/event.js';
import { conditionOf } from '../../../model/pod.js';
import type { RawPod } from '../../../model/raw.js';
import { memoize } from '../../../util/memo.js';
import type { CauseContext } from '../../pipeline/context.js';
import { complaintsIn } from '../config-references.js';
import type { ContainerState } from './containers.js';
import { isUntouched, statesOf } from './containers.js';

/*
 * Before any container, the kubelet waits for the node's network, mounts the pod's volumes and makes its sandbox, in
 * that order. Only events tell of these steps, so each is checked against later news and against the objects.
 */

export type VolumeProblem =
  /** A ConfigMap or a Secret, or a key of one, is missing. */
  | 'reference'
  | 'host-path'
  /** The CSI driver is not registered on the node. */
  | 'driver'
  /** Another node has the volume. */
  | 'held'
  /** The kubelet is changing the group of every file on it. */
  | 'ownership'
  /** The kubelet's summing up, which names no reason. */
  | 'time-out'
  | 'other';

export interface VolumeFault {
  readonly problem: VolumeProblem;
  readonly event: ClusterEvent;
  /** The name of a PersistentVolume, or of one of the pod's own volumes. */
  readonly volume: string;
}

export interface Setup {
  /** The kubelet's word that the node has no pod network, while that is still so. */
  readonly networkDown: ClusterEvent | undefined;
  /** The latest for each volume, newest first. */
  readonly volumes: readonly VolumeFault[];
  readonly sandbox: ClusterEvent | undefined;
  /** Warnings of these steps that are over, or that only repeat or follow from the above. */
  readonly spent: ClusterEvent[];
}

const VOLUME_REASONS = ['FailedAttachVolume', 'FailedMount', 'FailedMapVolume', 'VolumePermissionChangeInProgress'];
const SANDBOX_REASONS = ['FailedCreatePodSandBox', 'FailedCreatePodContainer'];
const CONTAINER_REASONS = ['Pulling', 'Pulled', 'Created', 'Started'];

export const DRIVER_UNREGISTERED =
  /driver name (\S+) not found in the list of registered CSI drivers|does not contain driver ([\w.-]*\w)/;

/** The first match wins. */
const VOLUME_PROBLEMS: [VolumeProblem, RegExp][] = [
  ['driver', DRIVER_UNREGISTERED],
  ['held', /Multi-Attach error|VolumeInUse|RESOURCE_IN_USE_BY_ANOTHER_RESOURCE|already attached to/],
  ['host-path', /hostPath type check failed|NewMounter .* path "[^"]+" does not exist/],
  ['ownership', /^Setting volume ownership/],
  [
    'time-out',
    /^Unable to (attach or mount|mount) volumes.*(timed out waiting for the condition|context (deadline exceeded|canceled))$/s,
  ],
];

/** Whether the pod has its volumes and its sandbox. It loses both when its node restarts. */
export function reachedContainers(pod: RawPod): boolean {
  const said = conditionOf(pod, 'PodReadyToStartContainers')?.status;
  const isProof = (state: ContainerState) => (said === 'False' ? state.status.state?.running : !isUntouched(state));
  return said === 'True' || statesOf(pod).some(isProof);
}

function volumeNamedIn(message: string): string {
  const [, ...names] =
    /for volume "([^"]+)"|unmounted volumes=\[([^\]]+)\]|\/kubernetes\.io~[\w-]+\/([^/\s,]+)/.exec(message) ?? [];
  return names.find(Boolean) ?? '';
}

function volumeFaultOf({ spec }: RawPod, event: ClusterEvent): VolumeFault {
  const volume = volumeNamedIn(event.message);
  const known = VOLUME_PROBLEMS.find(([, pattern]) => pattern.test(event.message))?.[0];
  const isHostPath = spec.volumes?.some(({ name, hostPath }) => hostPath && name === volume);
  const isReference = complaintsIn(event.message, spec).length > 0;
  return { event, volume, problem: known ?? (isReference ? 'reference' : isHostPath ? 'host-path' : 'other') };
}

function isAttachedSince({ events, snapshot, record }: CauseContext, { event, volume }: VolumeFault): boolean {
  const isSuccess = ({ reason, lastAt, message }: ClusterEvent) =>
    reason === 'SuccessfulAttachVolume' && lastAt >= event.lastAt && volumeNamedIn(message) === volume;
  const attachments = snapshot.tables.volumeAttachments.by('volume', volume);
  return (
    event.reason === 'FailedAttachVolume' &&
    (events.some(isSuccess) ||
      attachments.some(({ spec, status }) => spec.nodeName === record.nodeName && status?.attached))
  );
}

/**
 * The kubelet starts to watch a pod's ConfigMaps and Secrets only once the network is up, and until then calls them
 * "not registered". Its first read of one often times out, too, and the next succeeds.
 */
function isIncidental({ message, count }: ClusterEvent): boolean {
  return (
    /object "[^"]+"\/"[^"]+" not registered/.test(message) || (/failed to sync \w+ cache/.test(message) && count < 3)
  );
}

function volumeFaultsIn(context: CauseContext, events: ClusterEvent[]): VolumeFault[] {
  const all = events.filter((event) => !isIncidental(event)).map((event) => volumeFaultOf(context.pod, event));
  const isLatest = (fault: VolumeFault) =>
    fault ===
    all.find(
      ({ volume, event, problem }) =>
        volume === fault.volume && event.reason === fault.event.reason && problem !== 'time-out',
    );
  const specific = all.filter((fault) => isLatest(fault) && !isAttachedSince(context, fault));
  const mountedAt = context.events.find(({ reason }) => reason === 'SuccessfulAttachVolume')?.lastAt ?? 0;
  const timeOut = all.find(({ problem, event }) => problem === 'time-out' && event.lastAt > mountedAt);
  return specific.length > 0 || !timeOut ? specific : [timeOut];
}

export const setupOf = memoize((context: CauseContext): Setup => {
  const { pod, events, snapshot } = context;
  const standing = (reasons: string[], later: string[]) => {
    if (reachedContainers(pod)) return [];
    const movedOnAt = events.find(({ reason }) => later.includes(reason))?.lastAt ?? Number.NEGATIVE_INFINITY;
    return events.filter(({ reason, lastAt }) => reasons.includes(reason) && lastAt > movedOnAt);
  };
  const readySince = snapshot.node(pod.spec.nodeName ?? '')?.readySince ?? 0;
  const networkDown = standing(['NetworkNotReady'], [...SANDBOX_REASONS, ...CONTAINER_REASONS]).find(
    ({ firstAt }) => firstAt > readySince,
  );
  const volumes = volumeFaultsIn(context, standing(VOLUME_REASONS, [...SANDBOX_REASONS, ...CONTAINER_REASONS]));
  const [sandbox] = standing(SANDBOX_REASONS, CONTAINER_REASONS);
  const current = [networkDown, sandbox, ...volumes.map(({ event }) => event)];
  const reasons = ['NetworkNotReady', ...VOLUME_REASONS, ...SANDBOX_REASONS];
  const spent = events.filter((event) => reasons.includes(event.reason) && !current.includes(event));
  return { networkDown, volumes, sandbox, spent };
});

export function volumeFault(context: CauseContext, ...problems: VolumeProblem[]): VolumeFault | undefined {
  return setupOf(context).volumes.find(({ problem }) => problems.includes(problem));
}
