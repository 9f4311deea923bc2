import { NONE } from '../../model/intern.js';
import type { Node } from '../../model/node.js';
import { matchesNodeSelector } from '../../model/node-affinity.js';
import type { NodeSelector, ResourceClaim, ResourceSlice } from '../../model/raw.js';
import { getOrCompute, memoize } from '../../util/memo.js';

/** A device that a driver publishes in a ResourceSlice. */
export interface Device {
  /** `driver/pool/name`. */
  readonly id: string;
  readonly driver: string;
  /** Several claims may hold it at once. */
  readonly shared: boolean;
  /** Taints, counters or capacity shares decide whether it can be had. */
  readonly conditional: boolean;
  readonly nodeSelector: NodeSelector | undefined;
}

export interface Inventory {
  readonly all: readonly Device[];
  on(node: Node): readonly Device[];
}

/** Only the newest generation of each pool counts. */
function currentSlices(slices: readonly ResourceSlice[]): ResourceSlice[] {
  const poolOf = ({ spec }: ResourceSlice) => `${spec.driver}/${spec.pool.name}`;
  const newest = new Map<string, number>();
  for (const slice of slices)
    newest.set(poolOf(slice), Math.max(newest.get(poolOf(slice)) ?? 0, slice.spec.pool.generation));
  return slices.filter((slice) => slice.spec.pool.generation === newest.get(poolOf(slice)));
}

export const inventoryOf = memoize((slices: readonly ResourceSlice[]): Inventory => {
  const local = new Map<string, Device[]>();
  const networked: Device[] = [];
  for (const { spec } of currentSlices(slices)) {
    for (const listed of spec.devices ?? []) {
      const details = (listed as { basic?: typeof listed }).basic ?? listed;
      const { nodeName, nodeSelector } = spec.perDeviceNodeSelection ? details : spec;
      const shared = details.allowMultipleAllocations === true;
      const conditional = shared || Boolean(details.taints?.length || details.consumesCounters?.length);
      const devices = nodeName ? getOrCompute(local, nodeName, (): Device[] => []) : networked;
      devices.push({
        id: `${spec.driver}/${spec.pool.name}/${listed.name}`,
        driver: spec.driver,
        shared,
        conditional,
        nodeSelector,
      });
    }
  }
  return {
    all: [...local.values(), networked].flat(),
    on: (node) => [
      ...(local.get(node.name) ?? NONE),
      ...networked.filter(({ nodeSelector }) => !nodeSelector || matchesNodeSelector(nodeSelector, node)),
    ],
  };
});

/** The claim that holds each allocated device, by the device's id. Access for monitoring holds nothing. */
export const holdersAmong = memoize((claims: readonly ResourceClaim[]) => {
  const holders = new Map<string, ResourceClaim>();
  for (const claim of claims) {
    for (const { driver, pool, device, adminAccess } of claim.status?.allocation?.devices?.results ?? []) {
      if (!adminAccess) holders.set(`${driver}/${pool}/${device}`, claim);
    }
  }
  return holders;
});
