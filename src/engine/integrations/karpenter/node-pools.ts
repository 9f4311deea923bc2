import { z } from 'zod';
import type { ClusterEvent } from '../../../model/event.js';
import { equalities, labelOf, type Requirement } from '../../../model/labels.js';
import { toAmount, tryParseQuantity } from '../../../model/quantity.js';
import type { Taint } from '../../../model/raw.js';
import type { ObjectRef } from '../../../model/reference.js';
import type { Resources } from '../../../model/requests.js';
import {
  type Condition,
  Conditions,
  type Custom,
  listCustom,
  OptionalString,
  optionalObject,
  orElse,
  Quantities,
} from '../../facts/addons/custom-resources.js';
import type { CauseContext } from '../../pipeline/context.js';
import { combine, type Requirements } from './value-set.js';

const API_VERSION = 'karpenter.sh/*';
const POOL_LABELS = ['karpenter.sh/nodepool', 'karpenter.sh/provisioner-name'] as const;

const LabelMap = orElse(z.record(z.string(), z.coerce.string()), {});
const NodeShape = {
  requirements: orElse(
    z.array(z.object({ key: z.string(), operator: z.string(), values: orElse(z.array(z.coerce.string()), []) })),
    [],
  ),
  taints: orElse(z.array(z.object({ key: z.string(), value: OptionalString, effect: z.string() })), []),
};
const PoolStatus = optionalObject({ resources: Quantities, conditions: Conditions });

/** v1 and v1beta1 keep all of this in the same places. */
const NodePool = z.object({
  spec: z.object({
    template: optionalObject({ metadata: optionalObject({ labels: LabelMap }), spec: optionalObject(NodeShape) }),
    limits: Quantities,
    replicas: z.number().nullish(),
  }),
  status: PoolStatus,
});

const Provisioner = z.object({
  spec: optionalObject({ ...NodeShape, labels: LabelMap, limits: optionalObject({ resources: Quantities }) }),
  status: PoolStatus,
});

const NodeClaim = z.object({
  spec: optionalObject(NodeShape),
  status: optionalObject({ nodeName: OptionalString, allocatable: Quantities, conditions: Conditions }),
});
export type NodeClaim = Custom<z.infer<typeof NodeClaim>>;

/** A NodePool of any version, or a Provisioner. */
export interface Pool {
  readonly ref: ObjectRef;
  /** Its labels too, as they were written. */
  readonly declared: readonly Requirement[];
  readonly requirements: Requirements;
  readonly taints: readonly Taint[];
  readonly limits: Resources;
  /** The capacity of its nodes, which counts against the limits. */
  readonly used: Resources;
  readonly conditions: readonly Condition[];
  readonly deleting: boolean;
  /** It keeps a fixed number of nodes, and adds none for a pod. */
  readonly fixedSize: boolean;
}

export function amountsOf(quantities: Record<string, string | number>): Resources {
  const entries = Object.entries(quantities).flatMap(([resource, quantity]) => {
    const nanos = tryParseQuantity(quantity);
    return nanos === undefined ? [] : [[resource, toAmount(resource, nanos)]];
  });
  return Object.fromEntries(entries);
}

function poolOf(
  { ref, metadata, status }: Custom<{ status: z.infer<typeof PoolStatus> }>,
  shape: { requirements: Requirement[]; taints: Taint[]; labels: Record<string, string> },
  limits: Record<string, string | number>,
  fixedSize = false,
): Pool {
  const ownLabel = POOL_LABELS[ref.kind === 'NodePool' ? 0 : 1];
  const declared = [...equalities({ ...shape.labels, [ownLabel]: ref.name }), ...shape.requirements];
  return {
    ref,
    declared,
    requirements: combine(declared),
    taints: shape.taints,
    limits: amountsOf(limits),
    used: amountsOf(status.resources),
    conditions: status.conditions,
    deleting: Boolean(metadata.deletionTimestamp),
    fixedSize,
  };
}

export async function readPools(context: CauseContext): Promise<{ pools: Pool[]; complete: boolean }> {
  const [current, old] = await Promise.all([
    listCustom(context, { apiVersion: API_VERSION, kind: 'NodePool' }, NodePool),
    listCustom(context, { apiVersion: API_VERSION, kind: 'Provisioner' }, Provisioner),
  ]);
  const pools = [
    ...current.items.map((item) => {
      const { template, limits, replicas } = item.spec;
      return poolOf(item, { ...template.spec, labels: template.metadata.labels }, limits, typeof replicas === 'number');
    }),
    ...old.items.map((item) => poolOf(item, item.spec, item.spec.limits.resources)),
  ];
  return { pools: pools.sort((a, b) => a.ref.name.localeCompare(b.ref.name)), complete: current.complete };
}

export async function readNodeClaims(context: CauseContext): Promise<NodeClaim[]> {
  return (await listCustom(context, { apiVersion: API_VERSION, kind: 'NodeClaim' }, NodeClaim)).items;
}

export function poolNameOf({ metadata }: NodeClaim): string | undefined {
  return (
    labelOf(metadata.labels, POOL_LABELS[0]) ??
    metadata.ownerReferences?.[0]?.name ??
    metadata.name.replace(/-\w{5}$/, '')
  );
}

/** Karpenter repeats itself every five minutes, so an event much older than that is no longer its view. */
const EVENT_LIFE = 20 * 60_000;

/** Karpenter's latest word on the pod. It shares the reason `FailedScheduling` with the scheduler. */
export function karpenterSays({ events, now }: CauseContext): { refusal?: ClusterEvent; nomination?: ClusterEvent } {
  const latest = events.find(
    ({ source, message }) =>
      /karpenter|eks-auto-mode/.test(source) || /^(Failed to schedule pod|Pod should schedule on)/.test(message),
  );
  if (!latest || now - latest.lastAt > EVENT_LIFE) return {};
  if (latest.reason === 'Nominated') return { nomination: latest };
  return latest.reason === 'FailedScheduling' ? { refusal: latest } : {};
}
