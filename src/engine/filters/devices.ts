import { NONE } from '../../model/intern.js';
import type { Node } from '../../model/node.js';
import { matchesNodeSelector } from '../../model/node-affinity.js';
import type { DeviceTaintRule, NodeSelector, ResourceClaim, ResourceSlice, Taint } from '../../model/raw.js';
import type { Snapshot } from '../../model/snapshot.js';
import { getOrCompute, memoize } from '../../util/memo.js';

type ListedDevice = NonNullable<ResourceSlice['spec']['devices']>[number];

/** `rule` is the DeviceTaintRule that sets it; without one, the driver does. */
export type DeviceTaint = Taint & { readonly rule?: DeviceTaintRule };

/** A device that a driver publishes in a ResourceSlice. */
export interface Device extends Pick<ListedDevice, 'name' | 'attributes' | 'capacity'> {
  /** `driver/pool/name`. */
  readonly id: string;
  readonly driver: string;
  readonly pool: string;
  /** Several claims may hold it at once. */
  readonly shared: boolean;
  /** Something that is not evaluated decides whether it can be allocated, such as its counters or shares. */
  readonly conditional: boolean;
  /** Only those that prevent allocation. */
  readonly taints: readonly DeviceTaint[];
  readonly nodeSelector: NodeSelector | undefined;
}

export interface Inventory {
  readonly all: readonly Device[];
  on(node: Node): readonly Device[];
}

/** Each pool's slices. Only those of its newest generation count. */
function currentPools(slices: readonly ResourceSlice[]): ResourceSlice[][] {
  const pools = new Map<string, ResourceSlice[]>();
  for (const slice of slices) {
    getOrCompute(pools, `${slice.spec.driver}/${slice.spec.pool.name}`, (): ResourceSlice[] => []).push(slice);
  }
  return [...pools.values()].map((pool) => {
    const newest = Math.max(...pool.map(({ spec }) => spec.pool.generation ?? 0));
    return pool.filter(({ spec }) => (spec.pool.generation ?? 0) === newest);
  });
}

function mayApply({ spec }: DeviceTaintRule, driver: string, pool: string, device: string): boolean {
  const wanted = spec.deviceSelector ?? {};
  return (wanted.driver ?? driver) === driver && (wanted.pool ?? pool) === pool && (wanted.device ?? device) === device;
}

/** The API's documents and the scheduler disagree on a rule without a selector. Only alpha rules have the others. */
function isEvaluated({ spec: { deviceSelector } }: DeviceTaintRule): boolean {
  return deviceSelector !== undefined && !deviceSelector.deviceClassName && !deviceSelector.selectors?.length;
}

const preventsAllocation = ({ effect }: Taint) => effect === 'NoSchedule' || effect === 'NoExecute';

function buildInventory(slices: readonly ResourceSlice[], allRules: readonly DeviceTaintRule[]): Inventory {
  const rules = allRules.filter(({ spec }) => preventsAllocation(spec.taint));
  const local = new Map<string, Device[]>();
  const networked: Device[] = [];
  for (const pool of currentPools(slices)) {
    for (const { spec } of pool) {
      const { driver } = spec;
      const incomplete = pool.length !== (spec.pool.resourceSliceCount ?? pool.length);
      for (const listed of spec.devices ?? []) {
        const { name, attributes, capacity, taints = [], consumesCounters } = listed;
        const { nodeName, nodeSelector } = spec.perDeviceNodeSelection ? listed : spec;
        const shared = listed.allowMultipleAllocations === true;
        const applying = rules.filter((rule) => mayApply(rule, driver, spec.pool.name, name));
        (nodeName ? getOrCompute(local, nodeName, (): Device[] => []) : networked).push({
          id: `${driver}/${spec.pool.name}/${name}`,
          driver,
          pool: spec.pool.name,
          name,
          attributes,
          capacity,
          shared,
          conditional: shared || incomplete || Boolean(consumesCounters?.length) || !applying.every(isEvaluated),
          taints: [
            ...taints.filter(preventsAllocation),
            ...applying.filter(isEvaluated).map((rule) => ({ ...rule.spec.taint, rule })),
          ],
          nodeSelector,
        });
      }
    }
  }
  return {
    all: [...local.values(), networked].flat(),
    on: (node) => [
      ...(local.get(node.name) ?? NONE),
      ...networked.filter(({ nodeSelector }) => !nodeSelector || matchesNodeSelector(nodeSelector, node)),
    ],
  };
}

const inventories = memoize((slices: readonly ResourceSlice[]) =>
  memoize((rules: readonly DeviceTaintRule[]) => buildInventory(slices, rules)),
);

export function inventoryOf({ tables }: Snapshot): Inventory {
  return inventories(tables.resourceSlices.all())(tables.deviceTaintRules.all());
}

/** The claim that holds each allocated device, by the device's id. Admin access holds nothing. */
export const holdersAmong = memoize((claims: readonly ResourceClaim[]) => {
  const holders = new Map<string, ResourceClaim>();
  for (const claim of claims) {
    for (const { driver, pool, device, adminAccess } of claim.status?.allocation?.devices?.results ?? []) {
      if (!adminAccess) holders.set(`${driver}/${pool}/${device}`, claim);
    }
  }
  return holders;
});

/** A selector that reads a key which the device lacks. */
export interface SelectorFailure {
  readonly device: Device;
  readonly missingKey: string;
}

/** A request for devices, with its selectors evaluated. */
export interface Demand {
  readonly className: string;
  /** The ResourceClaim or template, or else the extended resource, that asks. */
  readonly source: string;
  readonly count: number | 'all';
  readonly selectors: readonly string[];
  /** Whether the class and the request name different drivers. */
  readonly conflicts: boolean;
  readonly ofClass: ReadonlySet<Device>;
  readonly matching: ReadonlySet<Device>;
  readonly failures: ReadonlyMap<Device, SelectorFailure>;
  taintsOn(device: Device): readonly DeviceTaint[];
}
