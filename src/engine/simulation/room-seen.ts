import type { Node } from '../../model/node.js';
import type { RawPod } from '../../model/raw.js';
import { requestsOf } from '../../model/requests.js';
import type { Snapshot } from '../../model/snapshot.js';

interface Room {
  readonly cpu: number;
  readonly memory: number;
  readonly pods: number;
}

function needsOf(pod: RawPod) {
  const { cpu = 0n, memory = 0n } = requestsOf(pod);
  return { cpu: Number(cpu), memory: Number(memory) };
}

/**
 * The room that nodes had when they last refused a pod. It only shrinks until a pod leaves, so in a cluster that is
 * filling up, most nodes can be passed over without the filters.
 */
export class RoomSeen {
  readonly #rooms = new Map<string, Room>();

  forget(nodeName: string): void {
    this.#rooms.delete(nodeName);
  }

  /** The same answers as `fits`. */
  quicken(fits: (node: Node) => boolean, pod: RawPod, snapshot: Snapshot): (node: Node) => boolean {
    let needs: ReturnType<typeof needsOf> | undefined;
    return (node) => {
      const room = this.#rooms.get(node.name);
      if (room) {
        needs ??= needsOf(pod);
        if (room.pods < 1 || room.cpu < needs.cpu || room.memory < needs.memory) return false;
      }
      if (fits(node)) return true;
      const requested = snapshot.requestedOn(node.name);
      // A request of zero fits even an overcommitted node.
      const free = (name: keyof Room) => Math.max(0, Number((node.allocatable[name] ?? 0n) - (requested[name] ?? 0n)));
      this.#rooms.set(node.name, { cpu: free('cpu'), memory: free('memory'), pods: free('pods') });
      return false;
    };
  }
}
