import { setTimeout as sleep } from 'node:timers/promises';
import { type AdminClient, ApiError, type KubeObject } from './admin-client.js';

export interface KubeletOptions {
  /** Fields of `status` that replace those of a healthy pod, or false to leave the pod alone. See `waitingStatus`. */
  status?: (pod: KubeObject) => KubeObject | false | undefined;
  /** Claims that wait for this provisioner get a volume. */
  provisioner?: string;
  /** How long a pod stays in ContainerCreating. */
  startupMs?: number;
}

/** A real kubelet needs about this long for a pod whose image is already on the node. */
const STARTUP_MS = 2000;

/** Stands in for every node's kubelet: a bound pod is soon Running and Ready, and a deleted one goes away. */
export function startKubelet(admin: AdminClient, options: KubeletOptions = {}) {
  let stopped = false;
  const follow = (kind: string, act: (object: KubeObject) => Promise<unknown> | undefined) =>
    admin.watch('v1', kind, async (object, type) => {
      for (let attempt = 0; type !== 'DELETED' && !stopped; attempt++) {
        try {
          return void (await act(object));
        } catch (error) {
          if (error instanceof ApiError && [404, 409].includes(error.status)) return;
          if (attempt === 20) return console.error(`Kubelet stand-in: ${(error as Error).message}`);
          await sleep(500);
        }
      }
    });
  const { provisioner } = options;
  const watches = [follow('Pod', (pod) => runPod(admin, pod, options, () => stopped))];
  if (provisioner) watches.push(follow('PersistentVolumeClaim', (claim) => provision(admin, claim, provisioner)));
  return {
    stop() {
      stopped = true;
      for (const stopWatch of watches) stopWatch();
    },
  };
}

/** The status of a pod whose containers cannot start, such as `waitingStatus(pod, 'ImagePullBackOff', '…')`. */
export function waitingStatus(pod: KubeObject, reason: string, message = ''): KubeObject {
  return {
    phase: 'Pending',
    conditions: conditions('False'),
    containerStatuses: containerStatuses(pod.spec.containers, { waiting: { reason, message } }, false),
  };
}

async function runPod(admin: AdminClient, pod: KubeObject, options: KubeletOptions, isStopped: () => boolean) {
  const { uid, deletionTimestamp, deletionGracePeriodSeconds } = pod.metadata;
  if (!pod.spec.nodeName) return;
  if (deletionTimestamp) {
    return deletionGracePeriodSeconds
      ? admin.delete(pod, { gracePeriodSeconds: 0, preconditions: { uid } })
      : undefined;
  }
  if (pod.status.startTime || pod.status.phase !== 'Pending' || pod.status.containerStatuses) return;
  const planted = options.status?.(pod);
  if (planted === false) return;
  const report = (status: KubeObject) => admin.patch(pod, { metadata: { uid }, status }, { subresource: 'status' });
  const { startupMs = STARTUP_MS } = options;
  const startTime = now();
  if (startupMs > 0) {
    await report({ startTime, ...waitingStatus(pod, 'ContainerCreating') });
    await sleep(startupMs, undefined, { ref: false });
    if (isStopped()) return;
  }
  return report({
    phase: 'Running',
    startTime,
    conditions: conditions('True'),
    containerStatuses: containerStatuses(pod.spec.containers, { running: { startedAt: now() } }, true),
    ...planted,
  });
}

function provision(admin: AdminClient, { metadata, spec }: KubeObject, driver: string) {
  if (spec.volumeName || metadata.annotations?.['volume.kubernetes.io/storage-provisioner'] !== driver) return;
  const { namespace, name, uid } = metadata;
  return admin.request('POST', '/api/v1/persistentvolumes', {
    metadata: { name: `pvc-${uid}` },
    spec: {
      claimRef: { apiVersion: 'v1', kind: 'PersistentVolumeClaim', namespace, name, uid },
      csi: { driver, volumeHandle: uid },
      capacity: { storage: spec.resources.requests.storage },
      accessModes: spec.accessModes,
      volumeMode: spec.volumeMode,
      storageClassName: spec.storageClassName,
    },
  });
}

function conditions(ready: string) {
  const states = { PodScheduled: 'True', Initialized: 'True', ContainersReady: ready, Ready: ready };
  return Object.entries(states).map(([type, status]) => ({ type, status, lastTransitionTime: now() }));
}

function containerStatuses(containers: KubeObject[], state: KubeObject, ready: boolean) {
  return containers.map(({ name, image }) => ({ name, image, imageID: '', restartCount: 0, ready, state }));
}

function now(): string {
  return new Date().toISOString().replace(/\.\d+/, '');
}
