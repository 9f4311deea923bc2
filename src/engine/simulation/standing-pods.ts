import type { Pod } from '../../model/pod.js';
import type { RawPod } from '../../model/raw.js';
import { nodesOf, Replica, ReplicaQueue } from './replica.js';
import { type Controller, type ControllerRun, servingAmong } from './rollout.js';
import type { Sandbox } from './sandbox.js';

interface Standing extends Pick<Controller, 'pods'> {
  /** A new object for the pod that takes a lost one's place, where something makes one. */
  readonly replace?: (pod: Pod) => RawPod | undefined;
}

/** Places pods that no controller rolls: a bare pod, a Job's, a ReplicaSet's or an operator's. */
export function placeStandingPods(
  { pods, replace }: Standing,
  successors: readonly RawPod[],
  sandbox: Sandbox,
): ControllerRun {
  const names = new Set(successors.map(({ metadata }) => metadata.name));
  for (const pod of pods) if (names.has(pod.name)) sandbox.remove(pod);
  const kept = new Set(pods.filter((pod) => pod.nodeName && !names.has(pod.name)).map(({ uid }) => uid));
  const desired = kept.size + successors.length;
  const replicas = new Set<Replica>();
  const queue = new ReplicaQueue();
  const add = (pod: RawPod) => {
    const replica = new Replica(pod, sandbox);
    replicas.add(replica);
    queue.add(replica);
  };
  // Each sandbox gives them a uid of its own.
  for (const pod of successors) add({ ...pod, metadata: { ...pod.metadata } });
  const lost: Pod[] = [];
  const replaceLost = () => {
    for (const successor of lost.splice(0).map((pod) => replace?.(pod))) if (successor) add(successor);
  };

  return {
    step() {
      if (lost.length > 0) replaceLost();
      return queue.step() !== undefined;
    },
    lose(pod) {
      const replica = kept.delete(pod.uid) ? undefined : [...replicas].find(({ record }) => record?.uid === pod.uid);
      if (replica && replicas.delete(replica)) queue.delete(replica);
      lost.push(pod);
    },
    outcome() {
      const nodes = nodesOf([...replicas]);
      const placed = kept.size + nodes.length;
      return {
        complete: queue.size === 0 && placed >= desired,
        nodes,
        wanted: replicas.size,
        desired,
        placed,
        leftOver: queue.waiting,
        restarts: 0,
        fewestServing: servingAmong(pods),
      };
    },
  };
}
