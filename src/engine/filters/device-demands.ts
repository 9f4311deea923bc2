import { untolerated } from '../../model/taints.js';
import { say } from '../../model/text.js';
import { getOrCompute, memoize } from '../../util/memo.js';
import type { DeviceRequest } from './device-claims.js';
import { deviceMatcher, driversNamedBy, expressionsOf } from './device-selectors.js';
import type { Demand, SelectorFailure } from './devices.js';
import { type Device, type Inventory, inventoryOf } from './devices.js';
import type { Incoming } from './filter.js';

/** What a list of selectors makes of a cluster's devices. */
interface Selection {
  /** With those for which the selectors could not be evaluated, so that no node is rejected on a guess. */
  readonly devices: ReadonlySet<Device>;
  readonly failures: ReadonlyMap<Device, SelectorFailure>;
  readonly certain: boolean;
  readonly conditional: boolean;
}

const MAX_SELECTIONS_KEPT = 64;
const selectionsIn = memoize((_: Inventory) => new Map<string, Selection>());

/** Cached, because a simulation asks for every replica. */
function select(expressions: readonly string[], inventory: Inventory): Selection {
  const known = selectionsIn(inventory);
  if (known.size > MAX_SELECTIONS_KEPT) known.clear();
  return getOrCompute(known, JSON.stringify(expressions), () => {
    const matches = deviceMatcher(expressions, inventory);
    const devices = new Set<Device>();
    const failures = new Map<Device, SelectorFailure>();
    let certain = true;
    for (const device of inventory.all) {
      const selected = matches(device);
      if (typeof selected === 'object') failures.set(device, { device, ...selected });
      else if (selected) devices.add(device);
      certain &&= selected !== 'unknown';
    }
    return { devices, failures, certain, conditional: [...devices].some((device) => device.conditional) };
  });
}

/** Undefined for a request that cannot be judged at all. */
export function demandOf(request: DeviceRequest, source: string, incoming: Incoming): Demand | undefined {
  const { snapshot, notEvaluated } = incoming;
  const className = request.deviceClassName;
  const deviceClass = snapshot.tables.deviceClasses.get(className);
  if (request.adminAccess) notEvaluated(say`The admin access to devices that ${source} asks for.`);
  if (!deviceClass || request.adminAccess) return undefined;
  const inventory = inventoryOf(snapshot);
  const [ofClass, own] = [expressionsOf(deviceClass.spec), expressionsOf(request)];
  const { devices, failures, certain, conditional } = select([...ofClass, ...own], inventory);
  const [failure] = failures.values();
  if (!certain) notEvaluated(say`Which devices suit ${source}: one of its CEL selectors could not be evaluated.`);
  if (failure) {
    notEvaluated(
      say`Whether the scheduler tries device ${failure.device.id}, on which a selector for ${source} fails. It then gives up on the pod.`,
    );
  }
  if (conditional || request.capacity) {
    notEvaluated(say`The shares, partitions, incomplete pools or unusual taint rules of the devices for ${source}.`);
  }
  const wantsAll = request.allocationMode === 'All';
  return {
    className,
    source,
    count: !wantsAll ? (request.count ?? 1) : certain && !request.capacity ? 'all' : 1,
    selectors: own.length > 0 ? own : ofClass,
    conflicts: driversNamedBy([...ofClass, ...own]).length > 1,
    ofClass: select(ofClass, inventory).devices,
    matching: devices,
    failures,
    taintsOn: ({ taints }) => (taints.length > 0 ? untolerated(taints, request.tolerations) : taints),
  };
}
