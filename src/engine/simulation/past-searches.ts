import type { Node } from '../../model/node.js';
import type { Pod } from '../../model/pod.js';
import type { PodSpec, RawPod } from '../../model/raw.js';
import type { Snapshot } from '../../model/snapshot.js';
import { type PreparedFilters, prepareFilters } from '../filters/index.js';
import { RoomSeen } from './room-seen.js';

interface Success {
  readonly pod: RawPod;
  readonly filters: PreparedFilters;
  readonly choose: () => Node | undefined;
  record: Pod;
  /** How many pods have come or gone in the sandbox, for as long as its filters are up to date. */
  changes: number;
}

/** Replicas share their spec and labels. */
const areTwins = (a: RawPod, b: RawPod) => a.spec === b.spec && a.metadata.labels === b.metadata.labels;

/** What a sandbox's earlier searches for a node save the next one. */
export class PastSearches {
  readonly roomSeen = new RoomSeen();
  readonly #failures = new Map<PodSpec, { pod: RawPod; clock: number }>();
  #last: Success | undefined;

  get last(): Success | undefined {
    return this.#last;
  }

  noteFailure(pod: RawPod, clock: number): void {
    this.#failures.set(pod.spec, { pod, clock });
  }

  /** Whether a twin has found no node, with nothing since that could help. */
  wouldFail(pod: RawPod, clock: number): boolean {
    const failure = this.#failures.get(pod.spec);
    return failure?.clock === clock && areTwins(failure.pod, pod);
  }

  /** Only of a pod that takes no volume or device. */
  noteSuccess(success: Success, node: Node): void {
    success.filters.addReplica(success.record, node);
    this.#last = success;
  }

  /** The pod's filters, and the record of its twin if that was the last to be placed. */
  prepare(pod: RawPod, snapshot: Snapshot, changes: number): { filters: PreparedFilters; twin: Pod | undefined } {
    const last = this.#last && areTwins(this.#last.pod, pod) ? this.#last : undefined;
    this.#last = undefined;
    if (last?.changes === changes) return { filters: last.filters, twin: last.record };
    const filters = prepareFilters(pod, snapshot);
    filters.fits = this.roomSeen.quicken(filters.fits, pod, snapshot);
    return { filters, twin: last?.record };
  }
}
