import { labelOf } from '../../../model/labels.js';
import type { Node } from '../../../model/node.js';
import type { Resources } from '../../../model/requests.js';
import { getOrCompute, memoize } from '../../../util/memo.js';
import { mostOnOffer } from '../../facts/shortfall.js';
import type { CauseContext } from '../../pipeline/context.js';
import { karpenterSays } from './events.js';
import { nodesOfPool, type Pool } from './node-pools.js';
import { alternativesOf } from './pod-requirements.js';
import { combine } from './value-set.js';

// The provider's list of instance types is not in the cluster. This is what can be told of a pool's machines without it.

export const INSTANCE_TYPE = 'node.kubernetes.io/instance-type';
export const COMPUTE = ['cpu', 'memory'] as const;
type Compute = (typeof COMPUTE)[number];

const GIBIBYTE = 1n << 30n;
const CORE = 1000n;
/** A cautious guess at what the kubelet leaves of a machine's capacity. */
const PERCENT_ALLOCATABLE = { cpu: 90n, memory: 80n };
/** The usual families, from those for computing to those for memory. */
const MEMORY_PER_CORE = { least: 2n * GIBIBYTE, most: 8n * GIBIBYTE };

const larger = (a: bigint, b: bigint) => (a > b ? a : b);

const sizesByType = memoize(
  (nodes: readonly Node[]) => new Map(nodes.map((node) => [labelOf(node.labels, INSTANCE_TYPE), node.allocatable])),
);

/** The pool's requirements, narrowed by the pod's own. */
export function requirementsFor(context: CauseContext, pool: Pool) {
  const [wanted = [], other] = alternativesOf(context);
  return other ? pool.requirements : combine([...pool.declared, ...wanted]);
}

/** The least and the most that one machine can have. `isAllocatable` says that the figures come from real nodes. */
export function sizeRange(context: CauseContext, pool: Pool, resource: Compute) {
  const requirements = requirementsFor(context, pool);
  const unit = resource === 'cpu' ? CORE : 1n << 20n;
  const sizes = [...requirements].find(([key]) => new RegExp(`/(instance|sku)-${resource}$`).test(key))?.[1];
  const types = requirements.get(INSTANCE_TYPE);
  const rangeOf = (amounts: (bigint | undefined)[], isAllocatable: boolean) => {
    const known = amounts.filter((amount) => amount !== undefined).sort((a, b) => Number(a - b));
    return known.length > 0 && known.length === amounts.length
      ? { least: known[0], most: known.at(-1), isAllocatable }
      : undefined;
  };
  const seen = sizesByType(context.snapshot.nodes);
  const ofTypes = types?.complement === false ? types.values.map((type) => seen.get(type)?.[resource]) : [];
  const listed = sizes?.complement === false ? sizes.values : [];
  const ofLabels = listed.map((value) => (/^\d+$/.test(value) ? BigInt(value) * unit : undefined));
  const bounds = { least: sizes?.least && sizes.least * unit, most: sizes?.most && sizes.most * unit };
  return rangeOf(ofTypes, true) ?? rangeOf(ofLabels, false) ?? { ...bounds, isAllocatable: false };
}

const overheads = memoize((_: CauseContext) => new Map<Pool, Resources>());

/** What DaemonSet pods request on each node of the pool, by Karpenter's own sum or else by one of its nodes. */
export function daemonOverhead(context: CauseContext, pool: Pool): Resources {
  return getOrCompute(overheads(context), pool, () => {
    const { snapshot, record } = context;
    const total = karpenterSays(context).reasons.find((reason) => reason.pool === pool.ref.name)?.total;
    const [node] = nodesOfPool(pool, snapshot);
    const overheadOf = (resource: Compute) => {
      if (total) return (total[resource] ?? 0n) - (record.footprint.requests[resource] ?? 0n);
      return node ? (node.allocatable[resource] ?? 0n) - mostOnOffer({ node }, resource, snapshot) : 0n;
    };
    return Object.fromEntries(COMPUTE.map((resource) => [resource, larger(0n, overheadOf(resource))]));
  });
}

function roomIn(amount: bigint, isAllocatable: boolean, resource: Compute, overhead: Resources): bigint {
  const allocatable = isAllocatable ? amount : (amount * PERCENT_ALLOCATABLE[resource]) / 100n;
  return larger(0n, allocatable - (overhead[resource] ?? 0n));
}

/** What the pool's largest machine leaves for the pod, in the resources whose size is known. */
export function largestRoom(context: CauseContext, pool: Pool): Resources {
  const entries = COMPUTE.flatMap((resource) => {
    const { most, isAllocatable } = sizeRange(context, pool, resource);
    return most ? [[resource, roomIn(most, isAllocatable, resource, daemonOverhead(context, pool))]] : [];
  });
  return Object.fromEntries(entries);
}

/** Machines come in doubling sizes. */
function doubledPast(amount: bigint, unit: bigint): bigint {
  let size = unit;
  while (size <= amount) size *= 2n;
  return size;
}

/** An estimate of the smallest machine that holds the pod: its capacity, which counts against limits, and its room. */
export function machineFor(context: CauseContext, pool: Pool): { capacity: Resources; room: Resources } {
  const { requests } = context.record.footprint;
  const overhead = daemonOverhead(context, pool);
  const sizeOf = (resource: Compute, unit: bigint, floor: bigint) => {
    const { least = 0n, most } = sizeRange(context, pool, resource);
    const needed = doubledPast((requests[resource] ?? 0n) + (overhead[resource] ?? 0n), unit);
    const size = larger(larger(needed, floor), least);
    return (((most && most < size ? most : size) + unit - 1n) / unit) * unit;
  };
  const cpu = sizeOf('cpu', CORE, (sizeOf('memory', GIBIBYTE, 0n) / MEMORY_PER_CORE.most) * CORE);
  const memory = sizeOf('memory', GIBIBYTE, (cpu / CORE) * MEMORY_PER_CORE.least);
  const room = { cpu: roomIn(cpu, false, 'cpu', overhead), memory: roomIn(memory, false, 'memory', overhead) };
  return { capacity: { ...requests, cpu, memory, nodes: 1n }, room: { ...requests, ...room } };
}
