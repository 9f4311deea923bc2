import { same } from '../../model/difference.js';
import type { ClusterEvent } from '../../model/event.js';
import { found } from '../../model/lookup.js';
import type { Pod } from '../../model/pod.js';
import { isPending, slimPod } from '../../model/pod.js';
import type { ContainerStatus, RawPod } from '../../model/raw.js';
import { identityOf, podRef } from '../../model/reference.js';
import { containerIn } from '../../model/requests.js';
import type { Snapshot } from '../../model/snapshot.js';
import { getOrCompute, memoize } from '../../util/memo.js';
import { isUntouched } from '../facts/kubelet/containers.js';
import type { Placement } from '../facts/placement.js';
import { NO_PLACEMENT, placementOf } from '../facts/placement.js';
import { evaluate } from '../filters/index.js';
import type { CauseContext, Diagnoser, Situation } from '../pipeline/context.js';
import type { RankedFinding } from '../pipeline/finding.js';
import { quotes } from '../pipeline/finding.js';
import { eventsOf, stageOf } from '../pipeline/subject.js';
import { clusterAfter, lookupAfter } from '../simulation/after-plan.js';
import type { SimulationResult } from '../simulation/simulate.js';
import { isAbout } from '../simulation/simulate.js';
import type { Plan } from './plan.js';

/** A fix that has been played through. */
export interface Attempt {
  readonly plan: Plan;
  readonly results: readonly SimulationResult[];
  /** The findings whose proposals make it up. */
  readonly origins: readonly RankedFinding[];
}

type StuckPod = Pick<CauseContext, 'stage' | 'pod' | 'events'>;

/** A situation to diagnose. `isSpent` says that the reports in it may be about the very fault that the fix mends. */
type Check = Situation & { readonly isSpent?: boolean };

const MAX_KINDS_OF_POD = 4;

/** One of each kind: replicas that wait for the same reason, with claims in the same state, are diagnosed alike. */
function distinct(pods: readonly Pod[], snapshot: Snapshot): Pod[] {
  const kinds = new Map<string, Pod>();
  for (const record of pods) {
    const claims = record.claims.map(({ name }) => snapshot.claim(record.namespace, name));
    const states = claims.map((claim) => [claim?.status?.phase, claim?.spec?.storageClassName]);
    getOrCompute(kinds, JSON.stringify([stageOf(record), record.waitingReason, states]), () => record);
  }
  return [...kinds.values()].slice(0, MAX_KINDS_OF_POD);
}

/** The diagnosed pod, and the owner's other Pending pods that are stuck in another way. */
const stuckPodsOf = memoize(async (context: CauseContext): Promise<StuckPod[]> => {
  const { snapshot, lookup, workload, record } = context;
  const pending = workload ? snapshot.podsOf(workload).filter(isPending) : [];
  const others = distinct([record, ...pending], snapshot).filter(({ uid }) => uid !== record.uid);
  const read = others.map(async (other) => {
    const pod = found(await lookup.get<RawPod>(podRef(other)));
    return pod ? [{ stage: stageOf(slimPod(pod)), pod, events: await eventsOf({ record: other }, lookup) }] : [];
  });
  return [context, ...(await Promise.all(read)).flat()];
});

function fittingOn(nodeNames: readonly string[], snapshot: Snapshot): Placement {
  const verdicts = [...new Set(nodeNames)]
    .flatMap((name) => snapshot.node(name) ?? [])
    .map((node) => ({ node, blockers: [] }));
  return { all: verdicts, fitting: verdicts, intended: verdicts, nearest: [] };
}

/** The new spec, with all that was reported about the old pod except about the containers that have changed. */
function withReports(old: RawPod, next: RawPod): { pod: RawPod; isSpent: boolean } {
  const essence = (pod: RawPod, name: string) => ({ ...containerIn(pod.spec, name), volumeMounts: undefined });
  const pullsAnew = !same(old.spec.imagePullSecrets, next.spec.imagePullSecrets);
  const isKept = ({ name, state }: ContainerStatus) =>
    same(essence(old, name), essence(next, name)) && !(pullsAnew && state?.waiting?.reason?.includes('ImagePull'));
  const reset = (status: ContainerStatus): ContainerStatus =>
    isKept(status) ? status : { ...status, restartCount: 0, lastState: {}, state: { waiting: {} } };
  const { initContainerStatuses = [], containerStatuses = [] } = old.status ?? {};
  const { name, uid, creationTimestamp } = old.metadata;
  const pod = {
    ...next,
    metadata: { ...next.metadata, name, uid, creationTimestamp },
    spec: { ...next.spec, nodeName: old.spec.nodeName && (next.spec.nodeName ?? old.spec.nodeName) },
    status: {
      ...old.status,
      initContainerStatuses: initContainerStatuses.map(reset),
      containerStatuses: containerStatuses.map(reset),
    },
  };
  const isFailing = (status: ContainerStatus) => !isKept(status) && !isUntouched({ status });
  return { pod, isSpent: ![...initContainerStatuses, ...containerStatuses].some(isFailing) };
}

/**
 * What to diagnose after a fix: each stuck pod with what has been reported about it, which shows a second fault that
 * only the cluster can know; and a new pod at each stage of its life, which shows one that it has not met yet.
 */
async function checksAfter(attempt: Attempt, context: CauseContext): Promise<Check[]> {
  const { plan, results, origins } = attempt;
  const own = results.find((result) => isAbout(result, context));
  const cluster = clusterAfter(plan, context.snapshot);
  const common = { snapshot: cluster, lookup: lookupAfter(plan, context.lookup), events: [], placement: NO_PLACEMENT };
  const unborn = (pod: RawPod, nodeName?: string): RawPod => ({
    ...pod,
    metadata: { ...pod.metadata, creationTimestamp: new Date(context.now).toISOString() },
    spec: { ...pod.spec, nodeName },
    status: { phase: 'Pending' },
  });

  const reported = (await stuckPodsOf(context)).map(({ stage, pod: old, events: all }): Check => {
    // What the mended fault caused will not be said again.
    const isCaused = ({ reason, message }: ClusterEvent) =>
      origins.some(
        (origin) =>
          quotes(origin, message) ||
          origin.dismisses?.some((each) => each.reason === reason && each.message === message),
      );
    const events = all.filter((event) => !own || !isCaused(event));
    const { pod, isSpent } = own ? withReports(old, own.simulated.successorOf(old)) : { pod: old, isSpent: true };
    if (stage !== 'unscheduled') return { ...common, stage, pod, events, isSpent };
    const placement = own ? fittingOn(own.rollout.nodes, cluster) : placementOf(evaluate(pod, cluster).verdicts);
    return { ...common, stage, pod, events, placement, isSpent };
  });

  const next = own?.simulated.specimen ?? context.pod;
  const lacking = cluster.with({ remove: [podRef(context.record)] });
  const created: Check[] = own ? [{ ...common, stage: 'not-created', pod: unborn(next), snapshot: lacking }] : [];
  const placed = distinct(own?.sandbox.placed ?? [], cluster).flatMap((record): Check[] => {
    const { nodeName = '' } = record;
    const pod = own?.sandbox.created.objectOf(record);
    if (!pod) return [];
    const settled = { ...common, snapshot: own?.sandbox.snapshot ?? cluster };
    return [
      { ...settled, stage: 'unscheduled', pod: unborn(pod), placement: fittingOn([nodeName], cluster) },
      { ...settled, stage: 'starting', pod: unborn(pod, nodeName) },
    ];
  });
  // Without a node, nothing can be said of how its claims would mount.
  const volumes = next.spec.volumes?.filter((volume) => !volume.persistentVolumeClaim && !volume.ephemeral);
  const anywhere: Check = { ...common, stage: 'starting', pod: unborn({ ...next, spec: { ...next.spec, volumes } }) };

  // Today's nodes say nothing about a pod that is to get a new one, or that is no longer needed.
  const isMoot =
    plan.proposals.some(({ awaitsNodes }) => awaitsNodes) ||
    (own ? own.rollout.nodes.length === 0 : origins.some(({ autoscalerRefused }) => autoscalerRefused));
  const checks = [...reported, ...created, ...(placed.length > 0 ? placed : [anywhere])];
  return checks.filter(({ stage }) => !isMoot || stage !== 'unscheduled');
}

/** Whether the finding is the fault that the fix mends, which the simulated cluster cannot show to be gone. */
function isMended(finding: RankedFinding, check: Check, attempt: Attempt, context: CauseContext): boolean {
  const isAssumed = attempt.plan.proposals.some(({ assumption }) => assumption);
  const mendsAnother = !attempt.results.some((result) => isAbout(result, context));
  return attempt.origins.some(({ code, root, supersedes }) => {
    if (supersedes.includes(finding.code)) return true;
    const isSameRoot = (root && identityOf(root)) === (finding.root && identityOf(finding.root));
    return code === finding.code && (check.isSpent ?? isAssumed) && (mendsAnother || isSameRoot);
  });
}

const holdsPod = ({ waiting, variant }: RankedFinding) =>
  variant !== 'incidental' && (!waiting || waiting === 'queued');

/** What a whole diagnosis would still find after a fix whose pods have all been placed. */
export async function remainingAfter(
  attempt: Attempt,
  context: CauseContext,
  diagnoser: Diagnoser,
): Promise<RankedFinding[]> {
  const diagnoses = (await checksAfter(attempt, context)).map(async (check) => {
    const findings = await diagnoser.findingsAfter(context, check);
    return findings.filter((finding) => holdsPod(finding) && !isMended(finding, check, attempt, context));
  });
  const remaining = (await Promise.all(diagnoses)).flat();
  return remaining.filter(({ code }, index) => remaining.findIndex((first) => first.code === code) === index);
}

/** Why the simulation found no node for a pod. */
export async function blockersOfLeftOver(
  { sandbox }: SimulationResult,
  context: CauseContext,
  diagnoser: Diagnoser,
): Promise<RankedFinding[]> {
  const { unplaced: pod, snapshot } = sandbox;
  if (!pod) return [];
  const placement = placementOf(evaluate(pod, snapshot).verdicts);
  const { lookup } = context;
  return diagnoser.findingsAfter(context, {
    stage: 'unscheduled',
    pod,
    snapshot,
    lookup,
    events: [],
    placement,
    isLeftOver: true,
  });
}
