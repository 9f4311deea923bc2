import { NONE } from '../../model/intern.js';
import { matchesNodeSelector } from '../../model/node-affinity.js';
import { say } from '../../model/text.js';
import type { Blocker } from './blocker.js';
import { type DeviceClaim, deviceClaimsOf, requestsIn, selectionOf } from './device-claims.js';
import { type Device, holdersAmong, inventoryOf } from './devices.js';
import { allOf, type Check, everywhere, type Filter, type Incoming, mayLack } from './filter.js';

const plugin = 'DynamicResources';

type Usable = Extract<DeviceClaim, { state: 'usable' }>;

/** The least that a request takes. Its selectors may rule out more devices than this knows of, never fewer. */
interface Demand {
  readonly className: string;
  readonly driver: string | undefined;
  readonly count: number | 'all';
  readonly conflicts: boolean;
}

const KIND_MISSING: Record<string, string> = {
  'claim-missing': 'ResourceClaim',
  'template-missing': 'ResourceClaimTemplate',
  'class-missing': 'DeviceClass',
};

function fault(
  incoming: Incoming,
  reason: Exclude<DeviceClaim['state'], 'usable'> | 'class-missing',
  name: string,
): Blocker[] {
  const kind = KIND_MISSING[reason];
  if (!kind || !mayLack(incoming.snapshot, kind, incoming.namespace)) return [{ plugin, reason, name }];
  incoming.notEvaluated(say`The pod's devices: ${kind} objects could not be read.`);
  return [];
}

function missingClasses({ spec }: Usable, incoming: Incoming): Blocker[] {
  return requestsIn(spec)
    .flat()
    .filter(({ deviceClassName }) => !incoming.snapshot.tables.deviceClasses.get(deviceClassName))
    .flatMap(({ deviceClassName }) => fault(incoming, 'class-missing', deviceClassName));
}

function demandsOf({ name, spec }: Usable, incoming: Incoming): Demand[] {
  const unjudged = () =>
    incoming.notEvaluated(
      say`Which devices suit ${name}: its CEL selectors, constraints and alternatives are not evaluated.`,
    );
  if (!spec.devices || spec.devices.constraints?.length) unjudged();
  return requestsIn(spec).flatMap(([request, ...alternatives]): Demand[] => {
    const deviceClass = request && incoming.snapshot.tables.deviceClasses.get(request.deviceClassName);
    if (!request || !deviceClass) return [];
    if (alternatives.length > 0 || request.adminAccess) {
      unjudged();
      return [];
    }
    const { driver, exact, conflicts } = selectionOf(request, deviceClass);
    if (!exact) unjudged();
    const count = request.allocationMode !== 'All' ? (request.count ?? 1) : exact ? 'all' : 1;
    return [{ className: request.deviceClassName, driver, count, conflicts }];
  });
}

/** Demands on one driver compete for its devices, and one that names no driver competes with all the others. */
function shortageOf(
  demands: readonly Demand[],
  devices: readonly Device[],
  isFree: (device: Device) => boolean,
): Blocker[] {
  const suiting = (driver: string | undefined) => devices.filter((device) => !driver || device.driver === driver);
  const countOf = ({ count, driver }: Demand) => (count === 'all' ? Math.max(1, suiting(driver).length) : count);
  for (const { className: name, driver } of demands) {
    const present = suiting(driver);
    if (present.length === 0) return [{ plugin, reason: 'no-driver', name }];
    if (present.some((device) => device.shared)) continue;
    const rivals = demands.filter((demand) => !driver || demand.driver === driver);
    const needed = rivals.reduce((sum, demand) => sum + countOf(demand), 0);
    const free = present.filter(isFree).length;
    if (free < needed)
      return [{ plugin, reason: 'devices-taken', name, devices: { needed, free, total: present.length } }];
  }
  return [];
}

function allocationChecks(unallocated: readonly Usable[], incoming: Incoming): Check[] {
  const { snapshot } = incoming;
  const demands = unallocated.flatMap((claim) => demandsOf(claim, incoming));
  if (demands.length === 0) return [];
  const impossible = demands.find(({ conflicts }) => conflicts);
  if (impossible) return [everywhere([{ plugin, reason: 'drivers-conflict', name: impossible.className }])];
  const unread = ['ResourceSlice', 'ResourceClaim'].find((kind) => snapshot.lacks(kind));
  if (unread) incoming.notEvaluated(say`The pod's devices: ${unread} objects could not be read.`);
  if (unread === 'ResourceSlice') return [];
  const inventory = inventoryOf(snapshot.tables.resourceSlices.all());
  const holders = holdersAmong(snapshot.tables.resourceClaims.all());
  const isWanted = (device: Device) => demands.some(({ driver }) => !driver || driver === device.driver);
  if (inventory.all.some((device) => device.conditional && isWanted(device))) {
    incoming.notEvaluated(say`The taints, shares and partitions of the devices that the pod claims.`);
  }
  return [(node) => shortageOf(demands, inventory.on(node), (device) => !holders.has(device.id))];
}

function allocatedChecks({ name, claim }: Usable): Check[] {
  const selector = claim?.status?.allocation?.nodeSelector;
  const elsewhere: Blocker[] = [{ plugin, reason: 'allocated-elsewhere', name }];
  return selector ? [(node) => (matchesNodeSelector(selector, node) ? NONE : elsewhere)] : [];
}

export const dynamicResources: Filter = (incoming) => {
  const claims = deviceClaimsOf(incoming.pod, incoming.snapshot);
  const usable = claims.filter((claim) => claim.state === 'usable');
  const unallocated = usable.filter(({ claim }) => !claim?.status?.allocation);
  const faults = [
    ...claims.flatMap(({ state, name }) => (state === 'usable' ? [] : fault(incoming, state, name))),
    ...unallocated.flatMap((claim) => missingClasses(claim, incoming)),
  ];
  if (faults.length > 0) return everywhere(faults);
  return allOf([...usable.flatMap(allocatedChecks), ...allocationChecks(unallocated, incoming)]);
};
