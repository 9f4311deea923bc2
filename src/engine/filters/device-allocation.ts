import type { DeviceBlocker } from './blocker.js';
import type { Demand, Device } from './devices.js';

const plugin = 'DynamicResources';

/** One node's devices. */
export interface NodeDevices {
  readonly devices: readonly Device[];
  isFree(device: Device): boolean;
}

/** The demand that gets each device, or why one of them cannot be met. */
export type Allocation = { readonly chosen: ReadonlyMap<Device, Demand> } | { readonly blocker: DeviceBlocker };

/** A demand with the devices that it may take on one node. */
interface Bid {
  readonly demand: Demand;
  readonly matching: readonly Device[];
  readonly usable: readonly Device[];
  readonly needed: number;
}

function bidOf(demand: Demand, { devices, isFree }: NodeDevices): Bid {
  const matching = devices.filter((device) => demand.matching.has(device));
  const usable = matching.filter((device) => (device.shared || isFree(device)) && demand.taintsOn(device).length === 0);
  return { demand, matching, usable, needed: demand.count === 'all' ? Math.max(1, matching.length) : demand.count };
}

function blockerFor(bid: Bid, bids: readonly Bid[], { devices, isFree }: NodeDevices): DeviceBlocker {
  const { demand, matching, usable } = bid;
  const about = { plugin, name: demand.className, demand } as const;
  const [failure] = devices.flatMap((device) => (isFree(device) && demand.failures.get(device)) || []);
  if (failure) return { ...about, reason: 'selector-fails', failure };
  if (matching.length === 0) {
    return { ...about, reason: devices.some((device) => demand.ofClass.has(device)) ? 'no-match' : 'no-driver' };
  }
  const rivals = bids.filter(
    (other) => other.matching.length > 0 && other.matching.every((one) => matching.includes(one)),
  );
  const needed = rivals.reduce((sum, rival) => sum + rival.needed, 0);
  const free = matching.filter(isFree);
  const [taint] = free.flatMap(demand.taintsOn);
  if (taint && free.length >= needed) return { ...about, reason: 'devices-tainted', taint };
  return { ...about, reason: 'devices-taken', devices: { needed, free: usable.length, total: matching.length } };
}

/** Selectors may overlap, so this is a bipartite matching: a demand gives a device up if it can take another. */
function allocateAll(demands: readonly Demand[], node: NodeDevices): Allocation {
  const bids = demands.map((demand) => bidOf(demand, node));
  const owners = new Map<Device, Bid>();
  const takeOne = (bid: Bid, tried: Set<Device>): boolean => {
    const device =
      bid.usable.find((candidate) => !owners.has(candidate)) ??
      bid.usable.find((candidate) => {
        const owner = owners.get(candidate);
        return owner && owner !== bid && !tried.has(candidate) && takeOne(owner, tried.add(candidate));
      });
    if (device) owners.set(device, bid);
    return device !== undefined;
  };
  for (const bid of bids) {
    // How much of a shared device is left is not evaluated.
    if (bid.usable.some((device) => device.shared)) continue;
    for (let taken = 0; taken < bid.needed; taken++) {
      if (!takeOne(bid, new Set())) return { blocker: blockerFor(bid, bids, node) };
    }
  }
  return { chosen: new Map([...owners].map(([device, { demand }]) => [device, demand])) };
}

/** Tries each set of demands in turn. If none can be met, gives the blocker of the first, which is the one preferred. */
export function allocate([preferred = [], ...others]: readonly (readonly Demand[])[], node: NodeDevices): Allocation {
  const first = allocateAll(preferred, node);
  for (const demands of 'blocker' in first ? others : []) {
    const allocation = allocateAll(demands, node);
    if ('chosen' in allocation) return allocation;
  }
  return first;
}
