import { formatQuantity, tryParseQuantity } from '../../../model/quantity.js';
import type { RawObject } from '../../../model/raw.js';
import { kinded, NOTHING, plain, say, type Text } from '../../../model/text.js';
import { demandWords, nodesFor } from '../../facts/node-demand.js';
import { amountOf, figures, resourceWords } from '../../node-report/room.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise, editObject, type Proposal } from '../../proposals/proposal.js';
import { karpenterSays, type Reason } from './events.js';
import { machineFor, sizeRange } from './machines.js';
import { awaitingNodeFrom, nodesOfPool, type Pool } from './node-pools.js';

type Limits = Record<string, string | number>;
type RawPool = RawObject & { spec: { limits: Limits & { resources?: Limits } } };

const leftOf = ({ limits, used }: Pool, resource: string) => (limits[resource] ?? 0n) - (used[resource] ?? 0n);

/** What one more node is likely to count against a limit: as much as the pod needs, or as the pool's nodes do now. */
function costOfNode(context: CauseContext, pool: Pool, resource: string): bigint {
  const nodes = pool.used.nodes ?? BigInt(nodesOfPool(pool, context.snapshot).length);
  const average = nodes > 0n ? (pool.used[resource] ?? 0n) / nodes : 0n;
  const estimate = machineFor(context, pool).capacity[resource] ?? 0n;
  return average > estimate ? average : estimate;
}

/**
 * The limit that keeps the pool from adding a node for that many pods. Karpenter drops the instance types that would
 * pass a limit before it looks at the pod, and so may complain of their size when the limit is the cause.
 */
export function bindingLimit(context: CauseContext, pool: Pool, reason?: Reason, replicas = 1): string | undefined {
  const resources = Object.keys(pool.limits);
  const { capacity, room } = machineFor(context, pool);
  const below = (least: (resource: string) => bigint) =>
    resources.find((resource) => leftOf(pool, resource) < least(resource));
  const certain = below((resource) => {
    if (resource === 'nodes') return 1n;
    const request = (context.record.footprint.requests[resource] ?? 0n) * BigInt(replicas);
    // A machine's whole capacity counts, so a pool stops short of its limit.
    const smallest =
      resource === 'cpu' || resource === 'memory' ? (sizeRange(context, pool, resource).least ?? 1n) : 0n;
    return request > smallest ? request : smallest;
  });
  if (certain) return certain;
  if (replicas > 1) return below((resource) => (capacity[resource] ?? 0n) * BigInt(nodesFor(replicas, room, context)));
  // A pool that was edited after a refusal may have had its limit raised by too little.
  if (reason?.type === 'size' || (!reason && karpenterSays(context).refusal))
    return below((resource) => capacity[resource] ?? 0n);
  if (reason?.type !== 'limit') return undefined;
  // Karpenter reserves the largest machine for each node of a batch, so a single refusal may be gone by its next pass.
  const isRepeated = (karpenterSays(context).refusal?.count ?? 0) > 1;
  const share = (resource: string) => Number(pool.used[resource] ?? 0n) / Number(pool.limits[resource]);
  const [fullest] = resources.toSorted((a, b) => share(b) - share(a));
  return below((resource) => costOfNode(context, pool, resource)) ?? (isRepeated ? fullest : undefined);
}

/** Completes a sentence that starts with the pool's name. */
export function describeLimit(pool: Pool, resource: string): Text {
  const left = leftOf(pool, resource);
  const [used, limit] = figures(resource, [pool.used[resource] ?? 0n, pool.limits[resource] ?? 0n]);
  return left > 0n
    ? say`has used ${used} of its ${resourceWords(resource)} limit of ${limit}, and the rest is too little for a machine that holds the pod`
    : say`is at its ${resourceWords(resource)} limit (${used} of ${limit} in use)`;
}

/** Few machines have more cores than this. */
const LARGE_MACHINE = 64_000n;

/** Where a limit may be what rules out the instance type that the pod selects. */
export function limitCaveat(pool: Pool): Text {
  const left = leftOf(pool, 'cpu');
  if (pool.limits.cpu === undefined || left >= LARGE_MACHINE) return NOTHING;
  return say`, or none within the ${amountOf('cpu', left)} that is left of its limit`;
}

/** Suggests a limit that leaves room for that many more pods. The value is a person's call, as it may be a budget. */
export function raiseLimit(context: CauseContext, pool: Pool, resource: string, replicas: number): Proposal {
  const nodes = nodesFor(replicas, machineFor(context, pool).room, context);
  const limit = pool.limits[resource] ?? 0n;
  const cost = costOfNode(context, pool, resource) * BigInt(nodes);
  const needed = (pool.used[resource] ?? 0n) + cost;
  const step = resource === 'cpu' ? 1000n : resource === 'memory' ? 1n << 30n : 1n;
  const suggested = formatQuantity(resource, (((needed > limit ? needed : limit + cost) + step - 1n) / step) * step);
  const current = formatQuantity(resource, limit);
  const title = (to: Text) =>
    say`Raise the ${resourceWords(resource)} limit of ${kinded(pool.ref)} from ${plain(current)} to ${to}`;
  const answer = (entered: string): Proposal | Text => {
    const value = entered.trim();
    const nanos = tryParseQuantity(value);
    if (nanos === undefined || nanos <= (tryParseQuantity(current) ?? 0n))
      return say`Enter a quantity above ${current}.`;
    const raise = editObject<RawPool>(pool.ref, ({ spec: { limits } }) => {
      (limits.resources ?? limits)[resource] = value;
    });
    return {
      title: title(say`${value}`),
      fidelity: 'relaxes',
      changes: [raise],
      ...awaitingNodeFrom(pool),
      warnings: [say`More nodes cost more, and the limit may be a budget.`],
    };
  };
  return {
    ...advise(say`${title(plain(suggested))}${demandWords(replicas, nodes)}`),
    platform: 'nodePools',
    question: {
      id: `limit/${pool.ref.name}/${resource}`,
      label: say`New ${resourceWords(resource)} limit`,
      initial: suggested,
      answer,
    },
  };
}
