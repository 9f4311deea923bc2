import type { Pod } from '../../model/pod.js';
import type { RawPod } from '../../model/raw.js';
import type { RawWorkload } from '../../model/workload.js';
import type { PodIdentity } from '../admission/identity.js';

/** A workload as a fix leaves it, with its pods as they are. */
export interface Controller<Workload = RawWorkload> {
  readonly workload: Workload;
  /** Those that count towards its replicas, less any that the fix deletes. */
  readonly pods: readonly Pod[];
  /** The hash of the revision that its template stands for, where that is known. */
  readonly revision: string | undefined;
  /** Whether the controller would keep the pod, as being of the template that it now has. */
  isCurrent(pod: Pod): boolean;
  make(identity: PodIdentity): RawPod;
}

/** How a controller got on. */
export interface Rollout {
  /** Whether it ended with all its pods current, placed and able to start. */
  readonly complete: boolean;
  /** The node of each pod that was placed on the way. */
  readonly nodes: readonly string[];
  /** How many pods it was to place. */
  readonly wanted: number;
  readonly restarts: number;
  readonly fewestServing: number;
  /** It stalled while pods of an old revision held a node or a share of a quota. */
  readonly heldByOldPods?: boolean;
}

export const servingAmong = (pods: readonly Pod[]) => pods.filter((pod) => pod.ready).length;
