import type { Pod } from '../../model/pod.js';
import type { RawPod } from '../../model/raw.js';
import type { RawWorkload } from '../../model/workload.js';
import type { PodIdentity } from '../admission/identity.js';
import type { Replica } from './replica.js';

/** A workload as a change leaves it, with its pods as they are. */
export interface Controller<Workload = RawWorkload> {
  readonly workload: Workload;
  /** Those that count towards its replicas, less any that the change deletes. */
  readonly pods: readonly Pod[];
  /** The hash of the revision that its template stands for, where that is known. */
  readonly revision: string | undefined;
  /** Whether the controller would keep the pod, as being of the template that it now has. */
  isCurrent(pod: Pod): boolean;
  make(identity: PodIdentity): RawPod;
  /** Makes a pod of the revision before, where the change replaces one. */
  readonly makeOld?: (identity: PodIdentity) => RawPod;
}

/** A controller at work in a sandbox. Several may take turns in one. */
export interface ControllerRun {
  /** Does the next thing that the controller or the scheduler would. False while it can do nothing. */
  step(): boolean;
  /** One of its pods has been evicted or preempted. */
  lose(pod: Pod): void;
  outcome(): Rollout;
}

/** How a controller got on. */
export interface Rollout {
  /** Whether it ended with all its pods current, placed and able to start. */
  readonly complete: boolean;
  /** The node of each pod that was placed on the way. */
  readonly nodes: readonly string[];
  /** How many pods it was to place. */
  readonly wanted: number;
  /** How many pods it is to have in the end, and how many of them have a node. */
  readonly desired: number;
  readonly placed: number;
  /** The new pods that were refused, found no node or cannot start. */
  readonly leftOver: readonly Replica[];
  /** A pod that was there before, and that the controller will not go on without. */
  readonly waitsFor?: Pod;
  readonly restarts: number;
  readonly fewestServing: number;
  /** It stalled while pods of an old revision held a node or a share of a quota. */
  readonly heldByOldPods?: boolean;
  /** It wants more pods than are simulated, and nothing had stopped it when the limit was reached. */
  readonly cutShort?: boolean;
}

export const servingAmong = (pods: readonly Pod[]) => pods.reduce((serving, { ready }) => serving + Number(ready), 0);
