import { z } from 'zod';
import { equalities, labelOf, type Requirement } from '../../../model/labels.js';
import type { Node } from '../../../model/node.js';
import { toAmount, tryParseQuantity } from '../../../model/quantity.js';
import { type Taint, timeOf } from '../../../model/raw.js';
import type { ObjectRef } from '../../../model/reference.js';
import type { Resources } from '../../../model/requests.js';
import type { Snapshot } from '../../../model/snapshot.js';
import { kinded, say } from '../../../model/text.js';
import { groupBy } from '../../../util/group.js';
import { memoize } from '../../../util/memo.js';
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
const Taints = orElse(z.array(z.object({ key: z.string(), value: OptionalString, effect: z.string() })), []);
const PoolRequirement = z.object({
  key: z.string(),
  operator: z.string(),
  values: orElse(z.array(z.coerce.string()), []),
  minValues: orElse(z.number(), 0),
});
const NodeShape = {
  requirements: orElse(z.array(PoolRequirement), []),
  taints: Taints,
  startupTaints: Taints,
  nodeClassRef: optionalObject({ name: OptionalString }),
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
  /** Taints that its nodes start with, and that an agent on them is to lift. */
  readonly startupTaints: readonly Taint[];
  readonly minValues: readonly { readonly key: string; readonly minValues: number }[];
  readonly nodeClass: string;
  readonly limits: Resources;
  /** The capacity of its nodes, which counts against the limits. */
  readonly used: Resources;
  readonly conditions: readonly Condition[];
  /** When it was created, or last edited. */
  readonly changedAt: number;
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
  shape: z.infer<z.ZodObject<typeof NodeShape>> & { labels: Record<string, string> },
  limits: Record<string, string | number>,
  fixedSize = false,
): Pool {
  const ownLabel = POOL_LABELS[ref.kind === 'NodePool' ? 0 : 1];
  const declared = [...equalities({ ...shape.labels, [ownLabel]: ref.name }), ...shape.requirements];
  // Saved files have no managedFields, but every edit also makes Karpenter work out `Ready` anew.
  const edits = metadata.managedFields?.filter(({ fieldsV1 }) => fieldsV1 && 'f:spec' in fieldsV1) ?? [];
  const ready = status.conditions.find(({ type }) => type === 'Ready');
  const times = [metadata.creationTimestamp, ...edits.map(({ time }) => time), ready?.lastTransitionTime];
  return {
    ref,
    declared,
    requirements: combine(declared),
    taints: shape.taints,
    startupTaints: shape.startupTaints,
    minValues: shape.requirements.filter(({ minValues }) => minValues > 0),
    nodeClass: shape.nodeClassRef.name,
    limits: amountsOf(limits),
    used: amountsOf(status.resources),
    conditions: status.conditions,
    changedAt: Math.max(...times.map((time) => (time && timeOf(time)) || 0)),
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

export function readNodeClaims(context: CauseContext) {
  return listCustom(context, { apiVersion: API_VERSION, kind: 'NodeClaim' }, NodeClaim);
}

/** A NodeClaim is named after its pool. */
export const poolInName = (claimName: string) => claimName.replace(/-\w{5}$/, '');

export function poolNameOf({ metadata }: NodeClaim): string {
  return labelOf(metadata.labels, POOL_LABELS[0]) ?? metadata.ownerReferences?.[0]?.name ?? poolInName(metadata.name);
}

const poolOfNode = ({ labels }: Node) => labelOf(labels, POOL_LABELS[0]) ?? labelOf(labels, POOL_LABELS[1]);

export const isKarpenterNode = (node: Node) => poolOfNode(node) !== undefined;

const nodesByPool = memoize((nodes: readonly Node[]) => groupBy(nodes, poolOfNode));

export function nodesOfPool({ ref }: Pool, { nodes }: Snapshot): readonly Node[] {
  return nodesByPool(nodes).get(ref.name) ?? [];
}

/** For a proposal that works by letting the pool launch a node. */
export function awaitingNodeFrom({ ref }: Pool) {
  return { assumption: say`Karpenter then launches a node from ${kinded(ref)}.`, awaitsNodes: true };
}
