import { NONE } from '../../model/intern.js';
import type { Node } from '../../model/node.js';
import { matchesNodeSelector } from '../../model/node-affinity.js';
import { say } from '../../model/text.js';
import type { Blocker } from './blocker.js';
import { type Allocation, allocate } from './device-allocation.js';
import { type DeviceClaim, deviceClaimsOf, requestsIn } from './device-claims.js';
import { demandOf } from './device-demands.js';
import type { Demand } from './devices.js';
import { type Device, holdersAmong, inventoryOf } from './devices.js';
import { servedRequestsOf } from './extended-resources.js';
import { allOf, type Check, everywhere, type Filter, type Incoming, mayLack } from './filter.js';

const plugin = 'DynamicResources';
const MAX_COMBINATIONS = 64;
/** Earlier schedulers mix up the alternatives of a request if one of them asks for all devices. */
const ALL_IN_ALTERNATIVES_SINCE = 36;

type Usable = Extract<DeviceClaim, { state: 'usable' }>;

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

const isUnallocated = (claim: DeviceClaim): claim is Usable =>
  claim.state === 'usable' && !claim.claim?.status?.allocation;

/** Every way to choose one alternative of each request, the preferred way first. */
function combinationsOf(claims: readonly Usable[], incoming: Incoming): Demand[][] {
  let combinations: Demand[][] = [[]];
  for (const { name, spec } of claims) {
    if (!spec.devices || spec.devices.constraints?.length) {
      incoming.notEvaluated(say`The constraints between the devices of ${name}.`);
    }
    for (const alternatives of requestsIn(spec)) {
      const demands = alternatives.flatMap((request) => demandOf(request, name, incoming) ?? []);
      if (demands.length < alternatives.length) continue;
      const isMixedUp =
        incoming.snapshot.version.minor < ALL_IN_ALTERNATIVES_SINCE &&
        alternatives.length > 1 &&
        alternatives.some(({ allocationMode }) => allocationMode === 'All');
      if (isMixedUp || combinations.length * demands.length > MAX_COMBINATIONS) {
        incoming.notEvaluated(say`The alternatives of a request in ${name}.`);
      } else combinations = combinations.flatMap((chosen) => demands.map((demand) => [...chosen, demand]));
    }
  }
  return combinations;
}

/** Allocates, on one node, the pod's new claims and the extended resources that no device plugin serves there. */
export function deviceAllocator(incoming: Incoming): ((node: Node) => Allocation) | undefined {
  const { pod, snapshot } = incoming;
  const combinations = combinationsOf(deviceClaimsOf(pod, snapshot).filter(isUnallocated), incoming);
  const extended = servedRequestsOf(pod, snapshot).flatMap(
    ({ resource, ...request }) => demandOf(request, resource, incoming) ?? [],
  );
  if (extended.length === 0 && !combinations[0]?.length) return undefined;
  const impossible = combinations.length === 1 ? combinations[0]?.find(({ conflicts }) => conflicts) : undefined;
  if (impossible) return () => ({ blocker: { plugin, reason: 'drivers-conflict', name: impossible.className } });
  const unread = ['ResourceSlice', 'ResourceClaim', 'DeviceTaintRule'].find((kind) => snapshot.lacks(kind));
  if (unread) incoming.notEvaluated(say`The pod's devices: ${unread} objects could not be read.`);
  if (unread === 'ResourceSlice') return undefined;
  const inventory = inventoryOf(snapshot);
  const holders = holdersAmong(snapshot.tables.resourceClaims.all());
  // The scheduler deletes a claim that it made for the pod's extended resources earlier, and allocates again.
  const earlier = pod.status?.extendedResourceClaimStatus?.resourceClaimName;
  const isFree = ({ id }: Device) => {
    const holder = holders.get(id)?.metadata;
    return !holder || (holder.name === earlier && holder.namespace === incoming.namespace);
  };
  return (node) => {
    const unadvertised = extended.filter(({ source }) => !node.allocatable[source]);
    const options = combinations.map((demands) => [...demands, ...unadvertised]);
    return allocate(options, { devices: inventory.on(node), isFree });
  };
}

function allocationChecks(incoming: Incoming): Check[] {
  const allocateOn = deviceAllocator(incoming);
  if (!allocateOn) return [];
  const check: Check = (node) => {
    const allocation = allocateOn(node);
    return 'blocker' in allocation ? [allocation.blocker] : NONE;
  };
  return [check];
}

function allocatedChecks(used: DeviceClaim): Check[] {
  const selector = used.state === 'usable' && used.claim?.status?.allocation?.nodeSelector;
  const elsewhere: Blocker[] = [{ plugin, reason: 'allocated-elsewhere', name: used.name }];
  return selector ? [(node) => (matchesNodeSelector(selector, node) ? NONE : elsewhere)] : [];
}

export const dynamicResources: Filter = (incoming) => {
  const claims = deviceClaimsOf(incoming.pod, incoming.snapshot);
  const faults = [
    ...claims.flatMap(({ state, name }) => (state === 'usable' ? [] : fault(incoming, state, name))),
    ...claims.filter(isUnallocated).flatMap((claim) => missingClasses(claim, incoming)),
  ];
  if (faults.length > 0) return everywhere(faults);
  return allOf([...claims.flatMap(allocatedChecks), ...allocationChecks(incoming)]);
};
