import type { Pod } from '../../model/pod.js';
import type { RawPod } from '../../model/raw.js';
import { nodesOf, Replica, ReplicaQueue } from './replica.js';
import { type Controller, type ControllerRun, servingAmong } from './rollout.js';
import type { Sandbox } from './sandbox.js';

interface Standing extends Pick<Controller, 'pods'> {
  /** A new object for the pod that takes a lost one's place, where something makes one. */
  readonly replace?: (pod: Pod) => RawPod | undefined;
  /** Whether the successors of two pods differ only in their generated names. */
  readonly haveTwins?: (a: Pod, b: Pod) => boolean;
  /** During a rollout it has more pods than it wants. */
  readonly most?: number;
}

export const generatedName = ({ owner }: Pod, sandbox: Sandbox) => `${owner?.name}-${sandbox.nextSuffix()}`;

/** Places pods that no controller rolls: a bare pod, a Job's, a ReplicaSet's or an operator's. */
export function placeStandingPods(standing: Standing, successors: readonly RawPod[], sandbox: Sandbox): ControllerRun {
  return new StandingRun(standing, successors, sandbox);
}

class StandingRun implements ControllerRun {
  readonly #desired: number;
  /** The pods that had a node before. */
  readonly #standing: readonly Pod[];
  readonly #serving: number;
  #kept: number;
  #replicas: Replica[] = [];
  /** New pods that were placed without a `Replica`. */
  #twins: Pod[] = [];
  readonly #queue = new ReplicaQueue();
  readonly #lost: Pod[] = [];
  #replaced = 0;
  /** The successor of the last pod that was replaced. */
  #latest: Replica | Pod | undefined;

  constructor(
    private readonly workload: Standing,
    successors: readonly RawPod[],
    private readonly sandbox: Sandbox,
  ) {
    const names = successors.length > 0 ? new Set(successors.map(({ metadata }) => metadata.name)) : undefined;
    if (names) for (const pod of workload.pods) if (names.has(pod.name)) sandbox.remove(pod);
    const stands = (pod: Pod) => pod.nodeName && !names?.has(pod.name);
    this.#standing = workload.pods.every(stands) ? workload.pods : workload.pods.filter(stands);
    this.#serving = servingAmong(workload.pods);
    this.#kept = this.#standing.length;
    this.#desired = this.#kept + successors.length;
    // Each sandbox gives them a uid of its own.
    for (const pod of successors) this.#add({ ...pod, metadata: { ...pod.metadata } });
  }

  step(): boolean {
    if (this.#queue.size === 0 && this.#addTwin()) return true;
    // While all goes well they are replaced one at a time, so that the next can be a twin.
    const most = this.#queue.size === 0 ? 1 : Number.POSITIVE_INFINITY;
    for (let pod = this.#next; pod && this.#queue.size < most; pod = this.#next) {
      const successor = this.workload.replace?.(pod);
      this.#latest = successor && this.#add(successor);
      this.#replaced++;
    }
    return this.#queue.step() !== undefined;
  }

  lose(pod: Pod): void {
    this.#lost.push(pod);
    if (this.#standing.includes(pod)) this.#kept--;
    else {
      const replica = this.#replicas.find(({ record }) => record?.uid === pod.uid);
      if (replica) this.#queue.delete(replica);
      this.#replicas = this.#replicas.filter((each) => each !== replica);
      this.#twins = this.#twins.filter(({ uid }) => uid !== pod.uid);
    }
  }

  outcome() {
    const { most = Number.POSITIVE_INFINITY } = this.workload;
    const nodes = nodesOf(this.#replicas);
    for (const { nodeName = '' } of this.#twins) nodes.push(nodeName);
    const placed = this.#kept + nodes.length;
    return {
      complete: this.#queue.size === 0 && placed >= this.#desired,
      nodes,
      wanted: this.#replicas.length + this.#twins.length,
      desired: Math.min(this.#desired, most),
      placed: Math.min(placed, most),
      leftOver: this.#queue.waiting,
      restarts: 0,
      fewestServing: this.#serving,
    };
  }

  get #next(): Pod | undefined {
    return this.#lost[this.#replaced];
  }

  #add(pod: RawPod): Replica {
    const replica = new Replica(pod, this.sandbox);
    this.#replicas.push(replica);
    this.#queue.add(replica);
    return replica;
  }

  #addTwin(): boolean {
    const pod = this.#next;
    const model = this.#latest instanceof Replica ? this.#latest.record : this.#latest;
    if (!pod || !model || !this.workload.haveTwins?.(this.#lost[this.#replaced - 1] as Pod, pod)) return false;
    const record = this.sandbox.addTwinOf(model, () => generatedName(pod, this.sandbox));
    if (!record) return false;
    this.#twins.push(record);
    this.#latest = record;
    this.#replaced++;
    return true;
  }
}
