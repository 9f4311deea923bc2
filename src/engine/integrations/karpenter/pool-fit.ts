import { formatRequirement, type Requirement } from '../../../model/labels.js';
import { found } from '../../../model/lookup.js';
import type { Taint } from '../../../model/raw.js';
import { isExtendedResource } from '../../../model/requests.js';
import { formatTaint, untolerated } from '../../../model/taints.js';
import { kinded, list, NOTHING, plain, quote, say, type Text } from '../../../model/text.js';
import { hasUnitTypo } from '../../facts/new-node.js';
import { amountOf, figures, withResource } from '../../node-report/room.js';
import type { CauseContext } from '../../pipeline/context.js';
import { karpenterSays, type Reason } from './events.js';
import { bindingLimit, describeLimit, limitCaveat } from './limits.js';
import { COMPUTE, daemonOverhead, INSTANCE_TYPE, largestRoom, requirementsFor, sizeRange } from './machines.js';
import type { Pool } from './node-pools.js';
import { alternativesOf, conflictsOf, isWellKnown, volumeRequirements } from './pod-requirements.js';
import { standardKey } from './value-set.js';

/** Why a pool cannot serve the pod. `text` completes a sentence that starts with the pool's name. */
export type Objection = { readonly text: Text } & (
  | { readonly type: 'limit'; readonly resource: string }
  | ({ readonly cure: Text } & (
      | { readonly type: 'requirement' | 'volume'; readonly key: string }
      | { readonly type: 'taint'; readonly taints: readonly Taint[] }
      | { readonly type: 'size' | 'no-type' | 'offering' | 'state' }
    ))
);

export interface JudgedPool {
  readonly pool: Pool;
  readonly objections: readonly Objection[];
}

/** A new or edited pool is checked within seconds, and is not ready meanwhile. */
const VALIDATION_TIME = 60_000;

/** Whether the objection says that the pool is not for this pod, as opposed to unable to grow just now. */
export const isMismatch = ({ type }: Objection) => !['limit', 'offering', 'state'].includes(type);

function requirementObjections(context: CauseContext, pool: Pool): Objection[] {
  const [closest] = alternativesOf(context)
    .map((wanted) => ({ wanted, keys: conflictsOf(pool.requirements, wanted) }))
    .sort((a, b) => a.keys.length - b.keys.length);
  return (closest?.keys ?? []).map((key) => {
    const on = (requirements: readonly Requirement[] = []) =>
      requirements.filter((requirement) => standardKey(requirement.key) === key).map(formatRequirement);
    const [offered, needed] = [on(pool.declared), list(on(closest?.wanted), 2)];
    const isVolume = on(volumeRequirements(context)).length > 0;
    const text =
      offered.length > 0
        ? say`offers only ${list(offered, 2)}, and the ${plain(isVolume ? "pod's volume" : 'pod')} needs ${needed}`
        : say`does not offer ${needed}`;
    const cure = say`Let ${kinded(pool.ref)} offer ${needed}${isVolume ? NOTHING : say`, or change what the pod selects`}`;
    return { type: isVolume ? 'volume' : 'requirement', key, text, cure };
  });
}

function taintObjections({ pod }: CauseContext, pool: Pool): Objection[] {
  const taints = untolerated(pool.taints, pod.spec.tolerations);
  const names = list(taints.map(formatTaint), 2);
  const text = say`has the taint ${names}, which the pod does not tolerate`;
  const cure = say`Tolerate ${names} if the pod belongs in ${kinded(pool.ref)}, or add a pool for it`;
  return taints.length > 0 ? [{ type: 'taint', taints, text, cure }] : [];
}

/** Where the pool's requirements or its nodes show how large its machines are. */
function knownSizeObjection(context: CauseContext, pool: Pool, reason: Reason | undefined): Objection | undefined {
  const rooms = largestRoom(context, pool);
  for (const resource of COMPUTE) {
    const request = context.record.footprint.requests[resource] ?? 0n;
    const daemons = daemonOverhead(context, pool)[resource] ?? 0n;
    const { most, isAllocatable } = sizeRange(context, pool, resource);
    const room = rooms[resource];
    if (most === undefined || room === undefined || request <= room) continue;
    if (!isAllocatable && request + daemons < most && reason?.type !== 'size') continue;
    const [largest, needed, overhead] = figures(resource, [most, request, daemons]);
    const isDecisive = daemons > 0n && request <= room + daemons;
    const beside = isDecisive ? say`, DaemonSet pods take ${overhead} on every node` : NOTHING;
    const reserve = isAllocatable || request > most ? NOTHING : say`, of which the system keeps a part`;
    return {
      type: 'size',
      text: say`has no machine large enough: the pod requests ${withResource(needed, resource)}${beside}, and the largest machine has ${largest}${reserve}`,
      cure: say`Allow larger machines in ${kinded(pool.ref)}`,
    };
  }
  if (!hasUnitTypo(context)) return undefined;
  const text = say`is unlikely to have a machine as large as the pod's request`;
  return { type: 'size', text, cure: say`Correct the request` };
}

function reportedSizeObjection(context: CauseContext, pool: Pool): Objection {
  const requests = Object.entries(context.record.footprint.requests).filter(([, amount]) => amount > 0n);
  const amounts = (some: [string, bigint][]) => list(some.map(([resource, amount]) => amountOf(resource, amount)));
  const daemons = Object.entries(daemonOverhead(context, pool)).filter(([, amount]) => amount > 0n);
  const types = requirementsFor(context, pool).get(INSTANCE_TYPE);
  const among = types?.complement === false ? say` (it may use ${list(types.values, 3, 'or')})` : NOTHING;
  const devices = requests.map(([resource]) => resource).filter(isExtendedResource);
  const disk = requests.some(([resource]) => resource === 'ephemeral-storage')
    ? say`, or give its node class a larger disk`
    : NOTHING;
  return {
    type: 'size',
    text: say`has no instance type large enough${among} for the pod's ${amounts(requests)}${daemons.length > 0 ? say`, plus ${amounts(daemons)} for DaemonSet pods` : NOTHING}`,
    cure:
      devices.length > 0
        ? say`Allow instance types with enough ${list(devices)} in ${kinded(pool.ref)}`
        : say`Allow larger machines in ${kinded(pool.ref)}${disk}`,
  };
}

/** The requirements that pick a machine. Nearly every pool and pod names a platform, so that counts only on its own. */
function machineChoices(requirements: readonly Requirement[]): string[] {
  const picks = requirements.filter(({ key, operator }) => isWellKnown(standardKey(key)) && operator !== 'Exists');
  const telling = picks.filter(({ key }) => !/kubernetes\.io\/(os|arch)$/.test(key));
  return (telling.length > 0 ? telling : picks).map(formatRequirement);
}

/** What only Karpenter can know, since it has the provider's list of instance types. */
function reportedObjection(context: CauseContext, pool: Pool, type: Reason['type'] | undefined): Objection | undefined {
  const name = kinded(pool.ref);
  const [ofPool, ofPod] = [machineChoices(pool.declared), machineChoices(alternativesOf(context).flat())];
  if (type === 'size') return reportedSizeObjection(context, pool);
  if (type === 'min-values') {
    const demands = pool.minValues.map(({ key, minValues }) => say`at least ${minValues} values of ${key}`);
    return {
      type: 'state',
      text: say`wants a choice of ${demands.length > 0 ? list(demands, 2) : say`several machines`} for each node (${'minValues'}), and too few of its instance types suit the pod`,
      cure: say`Lower ${'minValues'} in ${name}, or allow it more instance types`,
    };
  }
  if (type === 'no-type' && ofPod.length > 0) {
    return {
      type: 'no-type',
      text: say`has no instance type with ${list(ofPod, 3)}, which the pod requires${limitCaveat(pool)}`,
      cure: say`Change ${list(ofPod, 3, 'or')} in the pod to a value that ${name} can launch`,
    };
  }
  if (type === 'no-type' || type === 'empty-pool') {
    return {
      type: 'state',
      text: say`has requirements that match no instance type on offer${ofPool.length > 0 ? say` (${list(ofPool, 3)})` : NOTHING}`,
      cure: say`Correct the requirements of ${name}, so that they allow an instance type that the provider has`,
    };
  }
  if (type !== 'offering') return undefined;
  const choices = [...new Set([...ofPod, ...ofPool])];
  return {
    type: 'offering',
    text: say`has instance types that suit the pod, but the provider has none available${choices.length > 0 ? say` with ${list(choices, 3)}` : NOTHING}`,
    cure: say`Allow more instance types, zones or capacity types in ${name} and in the pod`,
  };
}

function stateObjection({ now }: CauseContext, pool: Pool): Objection | undefined {
  const name = kinded(pool.ref);
  const objection = (text: Text, cure: Text) => ({ type: 'state', text, cure }) as const;
  if (pool.deleting) return objection(say`is being deleted`, say`Add a pool in place of ${name}`);
  if (pool.fixedSize) return objection(say`keeps a fixed number of nodes`, say`Raise the ${'replicas'} of ${name}`);
  const isSettled = now - pool.changedAt > VALIDATION_TIME;
  const unready = ['NodeClassReady', 'ValidationSucceeded', 'Ready']
    .flatMap((wanted) => pool.conditions.filter(({ type }) => type === wanted))
    .find(({ status }) => status === 'False' || (status !== 'True' && isSettled));
  if (!unready) return undefined;
  const why = unready.message || unready.reason ? say`: ${quote(unready.message || unready.reason)}` : NOTHING;
  if (unready.type !== 'NodeClassReady') return objection(say`is not ready${why}`, say`Correct the spec of ${name}`);
  const nodeClass = pool.nodeClass ? say`node class ${pool.nodeClass}` : say`node class`;
  return unready.reason === 'NodeClassNotFound'
    ? objection(
        say`is not ready, because its ${nodeClass} does not exist`,
        say`Create the ${nodeClass}, or correct ${'nodeClassRef'} in ${name}`,
      )
    : objection(say`waits for its ${nodeClass}, which is not ready${why}`, say`Mend the ${nodeClass} of ${name}`);
}

/** The part of Karpenter's refusal that is about this pool, unless the pool has changed since. */
async function reasonFor(context: CauseContext, pool: Pool): Promise<Reason | undefined> {
  const { refusal, reasons } = karpenterSays(context);
  if (!refusal || pool.changedAt > refusal.lastAt) return undefined;
  const own = reasons.find((reason) => reason.pool === pool.ref.name);
  if (own) return own;
  // A pool without instance types is left out of the refusal, and has an event of its own.
  const events = found(await context.lookup.events({ namespace: 'default', kind: 'NodePool' }));
  const empty = events?.find(
    ({ about, reason, lastAt }) =>
      about.name === pool.ref.name && reason === 'NoCompatibleInstanceTypes' && lastAt >= pool.changedAt,
  );
  if (!empty) return reasons.find((reason) => !reason.pool && !['mismatch', 'other'].includes(reason.type));
  return { type: empty.message.includes('minValues') ? 'min-values' : 'empty-pool', pool: pool.ref.name, total: {} };
}

export async function judgePool(context: CauseContext, pool: Pool): Promise<JudgedPool> {
  const mismatches = [...requirementObjections(context, pool), ...taintObjections(context, pool)];
  const reason = mismatches.length > 0 ? undefined : await reasonFor(context, pool);
  const size = knownSizeObjection(context, pool, reason);
  const resource = size ? undefined : bindingLimit(context, pool, reason);
  const objections = [
    ...mismatches,
    size,
    stateObjection(context, pool),
    size || (resource && ['size', 'no-type'].includes(reason?.type ?? ''))
      ? undefined
      : reportedObjection(context, pool, reason?.type),
    resource === undefined ? undefined : ({ type: 'limit', resource, text: describeLimit(pool, resource) } as const),
  ];
  return { pool, objections: objections.filter((objection) => objection !== undefined) };
}
