import { valueAt } from '../../model/difference.js';
import { found } from '../../model/lookup.js';
import { isFinished, type Pod } from '../../model/pod.js';
import type { RawObject, RawPod, ResourceQuota } from '../../model/raw.js';
import { identityOf, podRef, refOf } from '../../model/reference.js';
import { type Snapshot, totalRequests } from '../../model/snapshot.js';
import { CORDON_TAINT } from '../../model/taints.js';
import { revisionHashOf } from '../facts/revisions.js';
import { editOf, editsOf, objectOf, type Plan, templateIn } from '../fixes/plan.js';
import type { CauseContext } from '../pipeline/context.js';
import { Rivals } from './competing-pods.js';
import { Ordering } from './node-order.js';
import { Ledger } from './quota-usage.js';
import type { Rollout } from './rollout.js';
import { Sandbox } from './sandbox.js';
import { type Part, partsOf } from './simulated-workload.js';

/** One workload's rollout under the ordering that went worst. */
export interface Result {
  readonly part: Part;
  readonly rollout: Rollout;
  readonly sandbox: Sandbox;
  /** False when quotas, limit ranges or the runtime class could not be read. */
  readonly sawAdmission: boolean;
}

/** Pods times nodes, up to which many orderings are cheap enough to try. */
const SMALL = 2000;
const MANY_ORDERINGS = 8;

/** The node controller lifts a cordon's taint as soon as the cordon is gone. */
function asSettled(object: RawObject): RawObject {
  if (object.kind !== 'Node' || valueAt(object, ['spec', 'unschedulable'])) return object;
  const taints = (valueAt(object, ['spec', 'taints']) as { key: string }[] | undefined)?.filter(
    ({ key }) => key !== CORDON_TAINT.key,
  );
  return Object.assign({ ...object }, { spec: { taints } });
}

/** The cluster once the plan's changes to everything but pods and their controllers have taken effect. */
function clusterAfter(plan: Plan, snapshot: Snapshot): Snapshot {
  const actions = plan.actions.filter((action) => !templateIn(objectOf(action)));
  return snapshot.with({
    remove: actions.filter(({ verb }) => verb === 'delete').map((action) => refOf(objectOf(action))),
    put: [
      ...actions.filter(({ verb }) => verb !== 'delete').map((action) => asSettled(objectOf(action))),
      ...plan.proposals.flatMap((proposal) => proposal.settlesTo ?? []),
    ],
  });
}

/** Where pods do not care about each other, every ordering places as many. */
function orderingsFor({ specimen: { spec }, pods }: Part, nodes: number, opensCluster: boolean): number {
  const interact = spec.topologySpreadConstraints || spec.affinity?.podAffinity || spec.affinity?.podAntiAffinity;
  const hasClaims = pods.some((pod) => pod.claims.length > 0);
  if (!interact && !hasClaims && !opensCluster && !pods.some((pod) => pod.nodeName)) return 1;
  return pods.length * nodes <= SMALL ? MANY_ORDERINGS : 2;
}

const revisionKey = (pod: Pod) => `${pod.owner?.uid}/${revisionHashOf(pod)}`;

async function specimensOf(pods: readonly Pod[], { lookup }: CauseContext): Promise<Map<string, RawPod | undefined>> {
  const examples = new Map(pods.map((pod) => [revisionKey(pod), pod]));
  return new Map(
    await Promise.all(
      [...examples].map(async ([key, pod]) => [key, found(await lookup.get<RawPod>(podRef(pod)))] as const),
    ),
  );
}

async function play(part: Part, plan: Plan, cluster: Snapshot, context: CauseContext): Promise<Result> {
  const { lookup, snapshot } = context;
  const quotaRead = await lookup.list<ResourceQuota>({
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    namespace: part.object.metadata.namespace,
  });
  const asPlanned = <T extends RawObject>(object: T) => (editOf(plan, refOf(object))?.after as T | undefined) ?? object;
  const quotas = (found(quotaRead) ?? []).map(asPlanned);
  const opensCluster = plan.actions.some((action) => !templateIn(objectOf(action)));
  const specimens = quotas.length > 0 || opensCluster ? await specimensOf(part.pods, context) : undefined;
  const neighbours = quotas.length > 0 ? snapshot.podsIn(part.object.metadata.namespace ?? '') : [];
  const held = totalRequests(neighbours.filter((pod) => !isFinished(pod)));
  const ours = new Set(part.pods);
  const priority = part.specimen.spec.priority ?? 0;
  const rivals = new Rivals(snapshot, (pod) => ours.has(pod), priority);
  const opened = editsOf(plan).flatMap(({ after }) =>
    after.kind === 'Node' ? (cluster.node(after.metadata.name) ?? []) : [],
  );
  const edit = editOf(plan, refOf(part.object));
  const preempts =
    edit !== undefined &&
    templateIn(edit.before)?.spec.priorityClassName !== templateIn(edit.after)?.spec.priorityClassName;

  const attempt = (variant: number): Result => {
    const sandbox = new Sandbox(cluster, {
      ordering: new Ordering(cluster.nodes, variant),
      ledger: new Ledger(quotas, part.admission.limitRanges.map(asPlanned), held),
      rivals,
      preempts,
      oldPodsGoFirst: opensCluster && variant % 2 === 1,
      specimenOf: (pod) => specimens?.get(revisionKey(pod)),
    });
    for (const node of opened) sandbox.yieldToRivals(node, () => true);
    return {
      part,
      sandbox,
      rollout: part.run(sandbox),
      sawAdmission: quotaRead.status !== 'unknown' && part.admission.complete,
    };
  };
  const worst = (): Result => {
    const first = attempt(0);
    for (
      let variant = 1;
      first.rollout.complete && variant < orderingsFor(part, cluster.nodes.length, opensCluster);
      variant++
    ) {
      const result = attempt(variant);
      if (!result.rollout.complete) return result;
    }
    return first;
  };
  const result = worst();
  return !result.rollout.complete && (await rivals.learnAbout(result.sandbox.rivalsPlaced, lookup)) ? worst() : result;
}

/**
 * Carries the plan out as the controllers and the scheduler would. A plan that rests on an assumption about another
 * system is tried only on the workloads that it changes. Undefined when one of those cannot be read.
 */
export async function simulate(plan: Plan, context: CauseContext): Promise<Result[] | undefined> {
  const withSubject = plan.proposals.every((proposal) => !proposal.assumption || proposal.settlesTo);
  const isPlaced = context.stage !== 'unscheduled' && context.stage !== 'not-created';
  const parts = await partsOf(plan, withSubject && !isPlaced, context);
  const cluster = clusterAfter(plan, context.snapshot);
  return parts && Promise.all(parts.map((part) => play(part, plan, cluster, context)));
}

export function isAbout(result: Result, context: CauseContext): boolean {
  return identityOf(refOf(result.part.object)) === identityOf(context.subject);
}
