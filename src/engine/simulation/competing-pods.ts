import { found, type Lookup } from '../../model/lookup.js';
import type { Node } from '../../model/node.js';
import { unmetRequirementsOf } from '../../model/node-affinity.js';
import type { Pod } from '../../model/pod.js';
import type { RawPod } from '../../model/raw.js';
import { podRef } from '../../model/reference.js';
import type { Resources } from '../../model/requests.js';
import type { Snapshot } from '../../model/snapshot.js';
import { untolerated } from '../../model/taints.js';

const MAX_READS = 8;

export function hasRoomFor(pod: Pod, node: Node, requested: Resources): boolean {
  const fits = (name: string, amount: bigint) =>
    amount === 0n || (requested[name] ?? 0n) + amount <= (node.allocatable[name] ?? 0n);
  return fits('pods', 1n) && Object.entries(pod.footprint.requests).every(([name, amount]) => fits(name, amount));
}

const familyOf = (pod: Pod) => (pod.owner && pod.owner.kind !== 'DaemonSet' ? pod.owner.uid : pod.uid);

/**
 * Other workloads' unscheduled pods. They have waited longer than a fix's new pods, so room that the fix frees may go to
 * them. Until one has been read, it is taken to accept any node.
 */
export class CompetingPods {
  readonly #accepts = new Map<string, (node: Node) => boolean>();
  #pods: readonly Pod[] | undefined;

  constructor(
    private readonly snapshot: Snapshot,
    private readonly isOurs: (pod: Pod) => boolean,
    private readonly priority: number,
  ) {}

  for(node: Node): Pod[] {
    this.#pods ??= this.snapshot.pendingPods.filter(
      (pod) => pod.waitingReason === 'Unschedulable' && pod.footprint.priority >= this.priority && !this.isOurs(pod),
    );
    return this.#pods.filter((pod) => this.#accepts.get(familyOf(pod))?.(node) ?? true);
  }

  /** Reads which nodes these pods accept; false if that is known already. */
  async learnAbout(pods: Iterable<Pod>, lookup: Lookup): Promise<boolean> {
    const unread = [...new Map([...pods].map((pod) => [familyOf(pod), pod]))].filter(
      ([family]) => !this.#accepts.has(family),
    );
    await Promise.all(
      unread.slice(0, MAX_READS).map(async ([family, pod]) => {
        const spec = found(await lookup.get<RawPod>(podRef(pod)))?.spec;
        if (!spec) return;
        const unmet = unmetRequirementsOf(spec);
        this.#accepts.set(
          family,
          (node) => unmet(node).length === 0 && untolerated(node.taints, spec.tolerations).length === 0,
        );
      }),
    );
    return unread.length > 0;
  }
}
