import { formatRequirement, labelOf, type Requirement } from '../../../model/labels.js';
import type { Node } from '../../../model/node.js';
import { formatTogether } from '../../../model/quantity.js';
import type { Taint } from '../../../model/raw.js';
import type { Resources } from '../../../model/requests.js';
import { formatTaint, untolerated } from '../../../model/taints.js';
import { list, plain, quote, say, type Text } from '../../../model/text.js';
import { hasUnitTypo } from '../../facts/new-node.js';
import type { CauseContext } from '../../pipeline/context.js';
import { karpenterSays, type Pool } from './node-pools.js';
import { alternativesOf, conflictsOf } from './pod-requirements.js';
import { standardKey } from './value-set.js';

/** Why a pool cannot serve the pod. `text` completes a sentence that starts with the pool's name. */
export type Objection = { readonly text: Text } & (
  | { readonly type: 'requirement'; readonly key: string }
  | { readonly type: 'taint'; readonly taints: readonly Taint[] }
  | { readonly type: 'limit'; readonly resource: string }
  | { readonly type: 'size' | 'state' }
);

const INSTANCE_TYPE = 'node.kubernetes.io/instance-type';

function requirementObjections(context: CauseContext, pool: Pool): Objection[] {
  const [closest] = alternativesOf(context)
    .map((wanted) => ({ wanted, keys: conflictsOf(pool.requirements, wanted) }))
    .sort((a, b) => a.keys.length - b.keys.length);
  return (closest?.keys ?? []).map((key) => {
    const on = (requirements: readonly Requirement[] = []) =>
      requirements.filter((requirement) => standardKey(requirement.key) === key).map(formatRequirement);
    const [offered, needed] = [on(pool.declared), list(on(closest?.wanted), 2)];
    const text =
      offered.length > 0
        ? say`offers ${list(offered, 2)} where the pod needs ${needed}`
        : say`does not offer ${needed}`;
    return { type: 'requirement', key, text };
  });
}

const sizesByNodes = new WeakMap<readonly Node[], Map<string | undefined, Resources>>();

function machineSizesByType(nodes: readonly Node[]) {
  const sizes =
    sizesByNodes.get(nodes) ??
    new Map(nodes.map(({ labels, allocatable }) => [labelOf(labels, INSTANCE_TYPE), allocatable]));
  sizesByNodes.set(nodes, sizes);
  return sizes;
}

/** The most and the least that one machine of the pool can have, where its requirements or today's nodes show that. */
function machineSizes({ snapshot }: CauseContext, { requirements }: Pool, resource: 'cpu' | 'memory') {
  const unit = resource === 'cpu' ? 1000n : 2n ** 20n;
  const sizes = [...requirements].find(
    ([key]) => key.endsWith(`/instance-${resource}`) || key.endsWith(`/sku-${resource}`),
  )?.[1];
  const types = requirements.get(INSTANCE_TYPE);
  let amounts: (bigint | undefined)[] = [];
  if (sizes?.complement) return { least: sizes.least && sizes.least * unit, most: sizes.most && sizes.most * unit };
  if (sizes) amounts = sizes.values.map((value) => (/^\d+$/.test(value) ? BigInt(value) * unit : undefined));
  else if (types && !types.complement) {
    const sizeOf = machineSizesByType(snapshot.nodes);
    amounts = types.values.map((type) => sizeOf.get(type)?.[resource]);
  }
  const known = amounts.filter((amount) => amount !== undefined).sort((a, b) => Number(a - b));
  return known.length === amounts.length ? { least: known[0], most: known.at(-1) } : {};
}

function sizeObjections(context: CauseContext, pool: Pool): Objection[] {
  const objections = (['cpu', 'memory'] as const).flatMap((resource): Objection[] => {
    const request = context.record.footprint.requests[resource] ?? 0n;
    const { most } = machineSizes(context, pool, resource);
    if (most === undefined || request <= most) return [];
    const [largest, needed] = formatTogether(resource, [most, request]);
    return [
      {
        type: 'size',
        text: say`has no machine with more than ${plain(largest)} of ${resource}, and the pod requests ${plain(needed)}`,
      },
    ];
  });
  const isAbsurd = objections.length === 0 && hasUnitTypo(context);
  return isAbsurd
    ? [{ type: 'size', text: say`is unlikely to have a machine as large as the pod's request` }]
    : objections;
}

function limitObjections(context: CauseContext, pool: Pool): Objection[] {
  const message = karpenterSays(context).refusal?.message ?? '';
  const isBlamed = message
    .split(';')
    .some(
      (part) =>
        /exceed|limits have been exhausted/.test(part) && (!part.includes('"') || part.includes(`"${pool.ref.name}"`)),
    );
  const limits = Object.entries(pool.limits).map(([resource, limit]) => {
    const used = pool.used[resource] ?? 0n;
    const request = resource === 'nodes' ? 1n : (context.record.footprint.requests[resource] ?? 0n);
    const isSize = resource === 'cpu' || resource === 'memory';
    // A machine's whole capacity counts, so a pool stops short of its limit.
    const smallest = isSize ? (machineSizes(context, pool, resource).least ?? 1n) : 0n;
    const reached = limit - used < request || limit - used < smallest;
    return { resource, limit, used, reached, share: limit > 0n ? Number(used) / Number(limit) : 1 };
  });
  const binding =
    limits.find(({ reached }) => reached) ?? (isBlamed ? limits.sort((a, b) => b.share - a.share)[0] : undefined);
  if (!binding) return [];
  const { resource } = binding;
  const [used, limit] = formatTogether(resource, [binding.used, binding.limit]);
  const short = binding.used < binding.limit ? say`, and the rest is too little for another node` : say``;
  return [
    {
      type: 'limit',
      resource,
      text: say`is at its ${resource} limit (${plain(used)} of ${plain(limit)} in use${short})`,
    },
  ];
}

function stateObjections({ deleting, fixedSize, conditions }: Pool): Objection[] {
  if (deleting) return [{ type: 'state', text: say`is being deleted` }];
  if (fixedSize) return [{ type: 'state', text: say`keeps a fixed number of nodes` }];
  const unready = ['NodeClassReady', 'ValidationSucceeded', 'Ready']
    .map((wanted) => conditions.find(({ type, status }) => type === wanted && status !== 'True'))
    .find(Boolean);
  if (!unready) return [];
  const why = unready.message || unready.reason;
  return [
    {
      type: 'state',
      text: say`is not ready (${unready.type} is ${unready.status}${why ? say`: ${quote(why)}` : say``})`,
    },
  ];
}

/** Whether the objection says that the pool is not for this pod, as opposed to unable to grow just now. */
export function isMismatch({ type }: Objection): boolean {
  return type === 'requirement' || type === 'taint' || type === 'size';
}

export function objectionsTo(context: CauseContext, pool: Pool): Objection[] {
  const taints = untolerated(pool.taints, context.pod.spec.tolerations);
  const text = say`has the taint ${list(taints.map(formatTaint), 2)}, which the pod does not tolerate`;
  return [
    ...requirementObjections(context, pool),
    ...(taints.length > 0 ? [{ type: 'taint' as const, taints, text }] : []),
    ...sizeObjections(context, pool),
    ...stateObjections(pool),
    ...limitObjections(context, pool),
  ];
}
