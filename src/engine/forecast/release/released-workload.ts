import { valueAt } from '../../../model/difference.js';
import { labelOf } from '../../../model/labels.js';
import { found } from '../../../model/lookup.js';
import { isPending } from '../../../model/pod.js';
import type { RawObject, RawPod } from '../../../model/raw.js';
import { namespaceOf, podRef, refOf } from '../../../model/reference.js';
import { count, named, say } from '../../../model/text.js';
import { type RawWorkload, slimWorkload } from '../../../model/workload.js';
import { identityFor, MAX_REPLICAS, ownerOf, type PodIdentity } from '../../admission/identity.js';
import { admissionIn, podFromTemplate } from '../../admission/pod-from-template.js';
import { replicaSetsOf, revisionOf } from '../../facts/rollout.js';
import { isWorkload, templateIn } from '../../fixes/plan.js';
import type { Sources } from '../../pipeline/context.js';
import { type PreparedController, prepareController, rollOut } from '../../simulation/controller.js';
import type { ControllerRun } from '../../simulation/rollout.js';
import type { Sandbox } from '../../simulation/sandbox.js';
import { placeStandingPods } from '../../simulation/standing-pods.js';
import type { NewPod } from '../obstacles.js';
import { FORECAST_MARK, ownedBy, type Participant } from '../participant.js';
import { asCreated } from './lay-over.js';
import { hookPhaseOf } from './manifests.js';
import type { AppliedManifest } from './workload-change.js';

const NAMESPACE_SELECTORS = ['scheduler.alpha.kubernetes.io/node-selector', 'openshift.io/node-selector'];

export interface ReleasedWorkload extends Participant {
  /** The workload and its creator, as the cluster would hold them. */
  readonly objects: readonly RawObject[];
  readonly newPod: NewPod;
}

/** A namespace can have admission add a node selector to each of its pods. */
async function selectorOfNamespace(name: string, { lookup }: Sources): Promise<Record<string, string>> {
  const namespace = found(await lookup.get({ apiVersion: 'v1', kind: 'Namespace', name }));
  const terms = NAMESPACE_SELECTORS.flatMap((key) => labelOf(namespace?.metadata.annotations, key)?.split(',') ?? []);
  return Object.fromEntries(terms.filter(Boolean).map((term) => term.split('=').map((part) => part.trim())));
}

function withSelector(pod: RawPod, selector: Record<string, string>): RawPod {
  // Replicas share their spec, and go on doing so.
  if (Object.keys(selector).length > 0) pod.spec.nodeSelector = { ...selector, ...pod.spec.nodeSelector };
  return pod;
}

/** A Deployment's pods belong to a ReplicaSet, and a CronJob's to a Job. */
function creatorOf(
  { workload, revision = FORECAST_MARK }: PreparedController,
  { snapshot, now }: Sources,
): RawWorkload {
  if (workload.kind !== 'Deployment' && workload.kind !== 'CronJob') return workload;
  const name = `${workload.metadata.name}-${revision}`;
  const metadata = {
    namespace: namespaceOf(workload),
    name,
    ownerReferences: [{ ...ownerOf(workload), controller: true }],
  };
  if (workload.kind === 'CronJob')
    return asCreated({ apiVersion: 'batch/v1', kind: 'Job', metadata, spec: workload.spec?.jobTemplate.spec }, now);
  const replicaSets = replicaSetsOf({ uid: workload.metadata.uid ?? '' }, snapshot);
  const annotations = { 'deployment.kubernetes.io/revision': String(Math.max(0, ...replicaSets.map(revisionOf)) + 1) };
  const { replicas, selector = {}, template } = workload.spec ?? {};
  const replicaSet = asCreated<RawWorkload>(
    {
      apiVersion: 'apps/v1',
      kind: 'ReplicaSet',
      metadata: { ...metadata, annotations },
      spec: { replicas, selector, template },
    },
    now,
  );
  replicaSet.metadata.uid = replicaSets.find((existing) => existing.name === name)?.uid ?? replicaSet.metadata.uid;
  return replicaSet;
}

/** The pods that a Job or a ReplicaSet lacks, or that wait. Those that run stay as they are. */
function placeMissingPods(
  { pods, make, workload }: PreparedController,
  wanted: number,
  sandbox: Sandbox,
): ControllerRun {
  const replace = () => make(identityFor(workload, sandbox.nextSuffix()));
  const kept = pods.filter(({ nodeName }) => nodeName).slice(0, wanted);
  for (const pod of pods) if (!kept.includes(pod)) sandbox.remove(pod);
  const length = Math.min(wanted - kept.length, MAX_REPLICAS);
  const run = placeStandingPods({ pods: kept, replace }, Array.from({ length }, replace), sandbox);
  return {
    step: () => run.step(),
    lose: (pod) => run.lose(pod),
    outcome() {
      const rollout = run.outcome();
      const cutShort = rollout.complete && rollout.desired < wanted;
      return { ...rollout, desired: wanted, cutShort, complete: rollout.complete && !cutShort };
    },
  };
}

async function releasedPod(pod: RawPod, selector: Record<string, string>, { snapshot, lookup }: Sources) {
  const namespace = namespaceOf(pod);
  const identity = { namespace, name: pod.metadata.name, owner: undefined, labels: {} };
  const specimen = withSelector(
    podFromTemplate(pod, identity, await admissionIn(namespace, pod, snapshot, lookup)),
    selector,
  );
  const earlier = snapshot.pod(namespace, identity.name);
  return {
    objects: [],
    newPod: { specimen, isWritten: true },
    start: (sandbox: Sandbox) => placeStandingPods({ pods: earlier ? [earlier] : [] }, [specimen], sandbox),
  };
}

function withRevision(set: RawWorkload, change: AppliedManifest): RawWorkload {
  if (set.kind !== 'StatefulSet' || !change.changesTemplate) return set;
  const currentRevision = change.live ? set.status?.currentRevision : FORECAST_MARK;
  return { ...set, status: { replicas: 0, ...set.status, currentRevision, updateRevision: FORECAST_MARK } };
}

async function releasedController(
  change: AppliedManifest,
  selector: Record<string, string>,
  sources: Sources,
  before: Sources,
) {
  const after = withRevision(change.after as RawWorkload, change);
  const newRevision = change.changesTemplate ? FORECAST_MARK : undefined;
  const earlier = change.live && templateIn(change.live);
  const admissionBefore = earlier && (await admissionIn(namespaceOf(after), earlier, before.snapshot, before.lookup));
  const prepared = await prepareController(
    { before: (change.live as RawWorkload) ?? after, after, newRevision, admissionBefore },
    sources,
  );
  if (!prepared) throw new Error(`The ${after.kind} ${after.metadata.name} has no pod template.`);
  const { makeOld, precedent, rewritten } = prepared;
  const creator = creatorOf(prepared, sources);
  const owners = [{ ...ownerOf(creator), controller: true }];
  const controller: PreparedController = {
    ...prepared,
    pods: after.kind === 'CronJob' ? [] : prepared.pods,
    make: (identity: PodIdentity) => withSelector(ownedBy(prepared.make(identity), owners), selector),
    makeOld: makeOld && ((identity) => ownedBy(makeOld(identity), precedent?.live.metadata.ownerReferences)),
  };
  const specimen = controller.make(identityFor(after, 0));
  for (const field of rewritten)
    change.doubts.push({ reason: say`Something rewrites ${field} when a pod is created.`, about: 'both' });
  const unready = prepared.pods.find((pod) => pod.nodeName && !pod.ready);
  if (after.kind === 'StatefulSet' && unready && (newRevision || (after.spec?.replicas ?? 1) > prepared.pods.length)) {
    const reason = say`Pod ${named(podRef(unready))} is not ready, and the StatefulSet may wait until it is.`;
    change.doubts.push({ reason, about: 'both' });
  }
  if (after.kind === 'StatefulSet' && after.spec?.podManagementPolicy === 'Parallel' && prepared.pods.some(isPending))
    change.doubts.push({ reason: say`Whether it replaces a Pending pod depends on a feature gate.`, about: 'stuck' });
  if (newRevision && change.live && valueAt(after, ['spec', 'updateStrategy', 'type']) === 'OnDelete')
    change.notes.push(say`Under ${'OnDelete'} its pods keep the old template, so the new one was not tried on them.`);
  const isSuspended = after.kind === 'CronJob' && after.spec?.suspend;
  const wanted = isSuspended ? 0 : slimWorkload(creator).desired;
  if (after.kind === 'CronJob' && wanted > 0)
    change.notes.push(say`The forecast is for its next run, of ${count(wanted, 'pod')}.`);
  return {
    creator,
    objects: creator === after ? [after] : [after, creator],
    newPod: { specimen, precedent: precedent?.live, isWritten: change.changesTemplate },
    start: (sandbox: Sandbox) => rollOut(controller, sandbox) ?? placeMissingPods(controller, wanted, sandbox),
  };
}

/** A workload or bare pod as its manifest leaves it. `before` is the cluster without the release. */
export async function releasedWorkload(
  change: AppliedManifest,
  sources: Sources,
  before: Sources,
): Promise<ReleasedWorkload> {
  const { after, doubts, notes, rejection } = change;
  const selector = await selectorOfNamespace(namespaceOf(after), sources);
  const phase = after.kind === 'CronJob' ? 'after' : /^(Job|Pod)$/.test(after.kind) ? hookPhaseOf(after) : undefined;
  const parts = isWorkload(after)
    ? await releasedController(change, selector, sources, before)
    : await releasedPod(after as RawPod, selector, sources);
  return {
    ref: refOf(after),
    alone: phase === 'before' || phase === 'after' ? phase : undefined,
    rejection,
    doubts,
    notes,
    ...parts,
  };
}
