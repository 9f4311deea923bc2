import { found } from '../../model/lookup.js';
import { isPending, type Pod } from '../../model/pod.js';
import type { RawObject, RawPod } from '../../model/raw.js';
import { identityOf, refOf } from '../../model/reference.js';
import type { RawWorkload } from '../../model/workload.js';
import type { PodIdentity } from '../admission/identity.js';
import { identityFor, identityOfPod } from '../admission/identity.js';
import { type Admission, admissionIn } from '../admission/pod-from-template.js';
import { changesTemplate, deletedPods, editOf, isWorkload, type Plan } from '../fixes/plan.js';
import type { CauseContext } from '../pipeline/context.js';
import { asAdmitted, barePodsAfter } from './bare-pods.js';
import { prepareController, rollOut } from './controller.js';
import type { ControllerRun } from './rollout.js';
import type { Sandbox } from './sandbox.js';
import { placeStandingPods } from './standing-pods.js';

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
  run(sandbox: Sandbox): ControllerRun;
}

export const NEW_REVISION = 'simulated';

async function simulatedController(
  before: RawWorkload,
  plan: Plan,
  context: CauseContext,
): Promise<SimulatedWorkload | undefined> {
  const edit = editOf(plan, refOf(before));
  const after = (edit?.after ?? before) as RawWorkload;
  const newRevision = edit && changesTemplate(edit) ? NEW_REVISION : undefined;
  const controller = await prepareController({ before, after, newRevision, sampleUid: context.record.uid }, context);
  if (!controller) return undefined;
  const { pods, admission, rewritten } = controller;
  const make = (identity: PodIdentity) => asAdmitted(controller.make(identity), plan);
  const deletedNames = new Set(deletedPods(plan).map(({ name }) => name));
  const remaining = {
    ...controller,
    make,
    pods: pods.filter(({ name }) => !deletedNames.has(name)),
    makeOld: undefined,
  };
  const stuck = pods.filter(isPending).map(({ name }) => name);
  const successors = () =>
    (stuck.length > 0 ? stuck : [`${after.metadata.name}-${NEW_REVISION}`]).map((name) =>
      make({ ...identityFor(after, ''), name }),
    );
  return {
    object: after,
    pods,
    specimen: make(identityFor(after, 0)),
    admission,
    rewritten,
    successorOf: (pod) => make(identityOfPod(pod, after)),
    run(sandbox) {
      for (const pod of pods) if (deletedNames.has(pod.name)) sandbox.remove(pod);
      return rollOut(remaining, sandbox) ?? placeStandingPods(remaining, successors(), sandbox);
    },
  };
}

async function simulatedPod(before: RawPod, plan: Plan, context: CauseContext): Promise<SimulatedWorkload> {
  const { snapshot, lookup } = context;
  const { pods, successors } = await barePodsAfter(before, plan, context);
  const [after] = successors;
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
