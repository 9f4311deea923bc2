import { same } from '../../model/difference.js';
import { found } from '../../model/lookup.js';
import { isActive, isPending, type Pod } from '../../model/pod.js';
import type { PodTemplate, RawObject, RawPod } from '../../model/raw.js';
import { identityOf, podRef, refOf } from '../../model/reference.js';
import { type RawWorkload, templateOf } from '../../model/workload.js';
import { identityFor, identityOfPod, type PodIdentity } from '../admission/identity.js';
import { type Admission, admissionIn, podFromTemplate } from '../admission/pod-from-template.js';
import { revisionHashOf, revisionInReplicaSet, revisionOfPod } from '../facts/revisions.js';
import { replicaSetsOf } from '../facts/rollout.js';
import { changesTemplate, deletedPods, editOf, isWorkload, type Plan } from '../fixes/plan.js';
import type { CauseContext } from '../pipeline/context.js';
import { rollOutDaemonSet } from './daemon-set.js';
import { rollOutDeployment } from './deployment.js';
import { PodMaker, type Precedent } from './next-pod.js';
import type { Controller, Rollout } from './rollout.js';
import type { Sandbox } from './sandbox.js';
import { placeStandingPods } from './standing-pods.js';
import { rollOutStatefulSet } from './stateful-set.js';

/** A workload as a fix leaves it, with everything read that simulating it needs. */
export interface SimulatedWorkload {
  /** The workload or pod, as the fix leaves it. */
  readonly object: RawObject;
  readonly pods: readonly Pod[];
  /** A pod as it would now be made. */
  readonly specimen: RawPod;
  readonly admission: Admission;
  readonly rewritten: ReadonlySet<string>;
  /** The pod that would take this one's place. */
  successorOf(pod: RawPod): RawPod;
  run(sandbox: Sandbox): Rollout;
}

const NEW_REVISION = 'simulated';
const MAX_LIVE_REVISIONS = 3;

async function precedentFor(
  before: RawWorkload,
  pods: readonly Pod[],
  admission: Admission,
  context: CauseContext,
): Promise<Precedent | undefined> {
  const { record, snapshot, lookup } = context;
  const sample = pods.find((pod) => pod.uid === record.uid) ?? pods.toSorted((a, b) => b.createdAt - a.createdAt)[0];
  const live = sample && found(await lookup.get<RawPod>(podRef(sample)));
  const template = (sample && (await revisionOfPod(sample, snapshot, lookup))?.template) ?? templateOf(before);
  return live && template && { live, expected: podFromTemplate(template, identityOfPod(live, before), admission) };
}

/** The revision that the workload's template stands for after the fix: one that has pods already, or a new one. */
async function targetRevision(
  workload: RawWorkload,
  template: PodTemplate,
  isChanged: boolean,
  { snapshot, lookup }: CauseContext,
) {
  if (workload.kind !== 'Deployment') {
    const hash = isChanged
      ? NEW_REVISION
      : workload.kind === 'StatefulSet'
        ? workload.status?.updateRevision
        : undefined;
    return { label: 'controller-revision-hash', hash, isCurrent: (pod: Pod) => !hash || revisionHashOf(pod) === hash };
  }
  const replicaSets = replicaSetsOf({ uid: workload.metadata.uid ?? '' }, snapshot);
  const inUse = replicaSets.filter((replicaSet) => replicaSet.existing > 0).slice(0, MAX_LIVE_REVISIONS);
  const revisions = isChanged
    ? await Promise.all(inUse.map((replicaSet) => revisionInReplicaSet(replicaSet, lookup)))
    : [];
  const target = isChanged ? inUse.find((_, index) => same(revisions[index]?.template, template)) : replicaSets[0];
  const hash = target ? target.name.slice(workload.metadata.name.length + 1) : NEW_REVISION;
  return {
    label: 'pod-template-hash',
    hash,
    isCurrent: (pod: Pod) => target !== undefined && pod.owner?.uid === target.uid,
  };
}

function runnerFor(controller: Controller, stuck: readonly Pod[]): SimulatedWorkload['run'] {
  const { workload } = controller;
  if (workload.kind === 'Deployment') return (sandbox) => rollOutDeployment({ ...controller, workload }, sandbox);
  if (workload.kind === 'StatefulSet') return (sandbox) => rollOutStatefulSet({ ...controller, workload }, sandbox);
  if (workload.kind === 'DaemonSet') return (sandbox) => rollOutDaemonSet({ ...controller, workload }, sandbox);
  const names = stuck.length > 0 ? stuck.map(({ name }) => name) : [`${workload.metadata.name}-${NEW_REVISION}`];
  const successors = names.map((name) => controller.make({ ...identityFor(workload, ''), name }));
  return (sandbox) => placeStandingPods(controller, successors, sandbox);
}

async function simulatedController(
  before: RawWorkload,
  plan: Plan,
  context: CauseContext,
): Promise<SimulatedWorkload | undefined> {
  const { snapshot, lookup } = context;
  const edit = editOf(plan, refOf(before));
  const workload = (edit?.after ?? before) as RawWorkload;
  const template = templateOf(workload);
  if (!template) return undefined;
  const pods = snapshot.podsOf({ uid: before.metadata.uid ?? '' }).filter(isActive);
  const admission = await admissionIn(before.metadata.namespace ?? '', template, snapshot, lookup);
  const [precedent, { label, hash, isCurrent }] = await Promise.all([
    precedentFor(before, pods, admission, context),
    targetRevision(workload, template, edit !== undefined && changesTemplate(edit), context),
  ]);
  const maker = new PodMaker(template, admission, precedent);
  const make = (identity: PodIdentity) =>
    maker.make(hash ? { ...identity, labels: { ...identity.labels, [label]: hash } } : identity);
  const deletedNames = new Set(deletedPods(plan).map(({ name }) => name));
  const deleted = pods.filter(({ name }) => deletedNames.has(name));
  const run = runnerFor(
    { workload, pods: pods.filter(({ name }) => !deletedNames.has(name)), revision: hash, isCurrent, make },
    pods.filter(isPending),
  );
  return {
    object: workload,
    pods,
    specimen: make(identityFor(workload, 0)),
    admission,
    rewritten: maker.rewritten,
    successorOf: (pod) => make(identityOfPod(pod, workload)),
    run(sandbox) {
      for (const pod of deleted) sandbox.remove(pod);
      return run(sandbox);
    },
  };
}

/** A pod without a built-in controller stands for itself, and for its unscheduled twins under the same owner. */
async function simulatedPod(
  before: RawPod,
  plan: Plan,
  { snapshot, lookup }: CauseContext,
): Promise<SimulatedWorkload> {
  const after = (editOf(plan, refOf(before))?.after ?? before) as RawPod;
  const record = snapshot.pod(before.metadata.namespace ?? '', before.metadata.name);
  const isTwin = (pod: Pod) =>
    isPending(pod) &&
    !pod.nodeName &&
    pod.claims.length === 0 &&
    same(pod.footprint.requests, record?.footprint.requests);
  const twins = record?.owner ? snapshot.podsOf(record.owner).filter((pod) => pod !== record && isTwin(pod)) : [];
  const pods = record ? [record, ...twins] : [];
  const successors = [
    after,
    ...twins.map(({ name, labels }) => ({ ...after, metadata: { ...after.metadata, name, labels } })),
  ];
  return {
    object: after,
    pods,
    specimen: after,
    admission: await admissionIn(before.metadata.namespace ?? '', after, snapshot, lookup),
    rewritten: new Set(),
    successorOf: () => after,
    run: (sandbox) => placeStandingPods({ pods }, successors, sandbox),
  };
}

/** The workloads and pods that the plan touches; with `withSubject`, of the stuck one too, last. */
export async function workloadsToSimulate(
  plan: Plan,
  withSubject: boolean,
  context: CauseContext,
): Promise<SimulatedWorkload[] | undefined> {
  const { snapshot, lookup, subject } = context;
  const touched = plan.actions.flatMap((action) => {
    if (action.verb === 'patch')
      return action.before.kind === 'Pod' || isWorkload(action.before) ? [refOf(action.before)] : [];
    const pod =
      action.object.kind === 'Pod' && snapshot.pod(action.object.metadata.namespace ?? '', action.object.metadata.name);
    const workload = pod && snapshot.workloadOf(pod);
    return workload ? [refOf(workload)] : [];
  });
  const isSubject = (ref: typeof subject) => identityOf(ref) === identityOf(subject);
  const others = new Map(touched.filter((ref) => !isSubject(ref)).map((ref) => [identityOf(ref), ref]));
  const refs = [...others.values(), ...(withSubject || touched.some(isSubject) ? [subject] : [])];
  const workloads = await Promise.all(
    refs.map(async (ref) => {
      const object = found(await lookup.get(ref));
      return (
        object &&
        (isWorkload(object)
          ? simulatedController(object, plan, context)
          : simulatedPod(object as RawPod, plan, context))
      );
    }),
  );
  return workloads.every((simulated) => simulated !== undefined) ? workloads : undefined;
}
