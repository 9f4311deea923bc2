import { found } from '../../model/lookup.js';
import { isFinished, type Pod } from '../../model/pod.js';
import type { RawObject, RawPod, ResourceQuota } from '../../model/raw.js';
import { identityOf, podRef, refOf } from '../../model/reference.js';
import { type Snapshot, totalRequests } from '../../model/snapshot.js';
import { revisionHashOf } from '../facts/revisions.js';
import { editOf, editsOf, objectOf, type Plan, templateIn } from '../fixes/plan.js';
import type { CauseContext } from '../pipeline/context.js';
import { clusterAfter } from './after-plan.js';
import { CompetingPods } from './competing-pods.js';
import { Ordering } from './node-order.js';
import { playOut } from './play-out.js';
import { QuotaUsage } from './quota-usage.js';
import type { Rollout } from './rollout.js';
import { Sandbox } from './sandbox.js';
import { NEW_REVISION, type SimulatedWorkload, workloadsToSimulate } from './simulated-workload.js';

/** One workload's rollout under the ordering that went worst. */
export interface SimulationResult {
  readonly simulated: SimulatedWorkload;
  readonly rollout: Rollout;
  readonly sandbox: Sandbox;
  /** False when quotas, limit ranges or the runtime class could not be read. */
  readonly sawAdmission: boolean;
}

/** Pods times nodes, up to which many orderings are cheap enough to try. */
const SMALL = 2000;
const MANY_ORDERINGS = 8;

/** Where pods do not care about each other, every ordering places as many. */
function orderingsFor({ specimen: { spec }, pods }: SimulatedWorkload, nodes: number, opensCluster: boolean): number {
  const interact = spec.topologySpreadConstraints || spec.affinity?.podAffinity || spec.affinity?.podAntiAffinity;
  const hasClaims = pods.some((pod) => pod.claims.length > 0);
  if (!interact && !hasClaims && !opensCluster && !pods.some((pod) => pod.nodeName)) return 1;
  return pods.length * nodes <= SMALL ? MANY_ORDERINGS : 2;
}

export const revisionKey = (pod: Pod) => `${pod.owner?.uid ?? pod.uid}/${revisionHashOf(pod)}`;

async function specimensOf(pods: readonly Pod[], { lookup }: CauseContext): Promise<Map<string, RawPod | undefined>> {
  const examples = new Map(pods.map((pod) => [revisionKey(pod), pod]));
  return new Map(
    await Promise.all(
      [...examples].map(async ([key, pod]) => [key, found(await lookup.get<RawPod>(podRef(pod)))] as const),
    ),
  );
}

async function play(
  simulated: SimulatedWorkload,
  plan: Plan,
  cluster: Snapshot,
  context: CauseContext,
): Promise<SimulationResult> {
  const { lookup, snapshot } = context;
  const quotaRead = await lookup.list<ResourceQuota>({
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    namespace: simulated.object.metadata.namespace,
  });
  const asPlanned = <T extends RawObject>(object: T) => (editOf(plan, refOf(object))?.after as T | undefined) ?? object;
  const quotas = (found(quotaRead) ?? []).map(asPlanned);
  const opensCluster = plan.actions.some((action) => !templateIn(objectOf(action)));
  const specimens = quotas.length > 0 || opensCluster ? await specimensOf(simulated.pods, context) : undefined;
  const neighbours = quotas.length > 0 ? snapshot.podsIn(simulated.object.metadata.namespace ?? '') : [];
  const held = totalRequests(neighbours.filter((pod) => !isFinished(pod)));
  const ours = new Set(simulated.pods);
  const priority = simulated.specimen.spec.priority ?? 0;
  const competitors = new CompetingPods(snapshot, (pod) => ours.has(pod), priority);
  const opened = editsOf(plan).flatMap(({ after }) =>
    after.kind === 'Node' ? (cluster.node(after.metadata.name) ?? []) : [],
  );
  const edit = editOf(plan, refOf(simulated.object));
  const preempts =
    edit !== undefined &&
    templateIn(edit.before)?.spec.priorityClassName !== templateIn(edit.after)?.spec.priorityClassName;

  const attempt = async (variant: number): Promise<SimulationResult> => {
    const usage = new QuotaUsage(quotas, simulated.admission.limitRanges.map(asPlanned), held);
    const sandbox = new Sandbox(cluster, {
      ordering: new Ordering(cluster.nodes, variant),
      mark: NEW_REVISION,
      competitors,
      preempts,
      oldPodsGoFirst: opensCluster && variant % 2 === 1,
      quotasIn: () => usage,
      specimenOf: (pod) => specimens?.get(revisionKey(pod)),
    });
    for (const node of opened) sandbox.placeCompetitors(node, () => true);
    const run = simulated.run(sandbox);
    await playOut([run], sandbox, context.giveWay);
    const sawAdmission = quotaRead.status !== 'unknown' && simulated.admission.complete;
    return { simulated, sandbox, rollout: run.outcome(), sawAdmission };
  };
  const worst = async (): Promise<SimulationResult> => {
    const first = await attempt(0);
    const orderings = first.rollout.complete ? orderingsFor(simulated, cluster.nodes.length, opensCluster) : 1;
    for (let variant = 1; variant < orderings; variant++) {
      const result = await attempt(variant);
      if (!result.rollout.complete) return result;
    }
    return first;
  };
  const result = await worst();
  return !result.rollout.complete && (await competitors.learnAbout(result.sandbox.competitorsPlaced, lookup))
    ? worst()
    : result;
}

/**
 * Carries the plan out as the controllers and the scheduler would. A plan that rests on an assumption about another
 * system is tried only on the workloads that it changes. Undefined when one of those cannot be read.
 */
export async function simulate(plan: Plan, context: CauseContext): Promise<SimulationResult[] | undefined> {
  const withSubject = plan.proposals.every((proposal) => !proposal.assumption || proposal.settlesTo);
  const isPlaced = context.stage !== 'unscheduled' && context.stage !== 'not-created';
  const workloads = await workloadsToSimulate(plan, withSubject && !isPlaced, context);
  const cluster = clusterAfter(plan, context.snapshot);
  return workloads && Promise.all(workloads.map((simulated) => play(simulated, plan, cluster, context)));
}

export function isAbout(result: SimulationResult, context: CauseContext): boolean {
  return identityOf(refOf(result.simulated.object)) === identityOf(context.subject);
}
