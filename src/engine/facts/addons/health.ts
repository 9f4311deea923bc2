import { isActive, type Pod } from '../../../model/pod.js';
import type { RawDeployment } from '../../../model/raw.js';
import { type ObjectRef, podRef, refOf } from '../../../model/reference.js';
import { kinded, namesKind, say, type Text, within } from '../../../model/text.js';
import type { Workload } from '../../../model/workload.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Waiting } from '../../pipeline/diagnosis.js';
import { editObject, type Proposal } from '../../proposals/proposal.js';

/** What is wrong with an add-on that a stuck pod depends on. */
export interface AddOnFault {
  /** Completes a sentence that starts with the add-on's name: "is scaled to zero". */
  readonly state: Text;
  readonly chain: Text[];
  readonly proposals: Proposal[];
  /** Set when the object to change is not the add-on itself. */
  readonly root?: ObjectRef;
  readonly waiting?: Waiting;
  readonly deadline?: number;
}

function stateOf(pod: Pod): Text {
  if (!pod.nodeName) return say`is itself Pending`;
  if (pod.waitingReason === 'CrashLoopBackOff') return say`is crash-looping`;
  if (pod.phase === 'Pending') return say`cannot start`;
  return say`is not ready`;
}

/** Diagnoses the add-on's own pod. `assumption` says why mending it should free the stuck pod. */
async function followed(context: CauseContext, other: Pod | Workload, assumption: Text) {
  const findings = await context.follow(other);
  const [first] = findings;
  const host = 'kind' in other ? other : (context.snapshot.workloadOf(other) ?? podRef(other));
  // A title is written for the workload that was diagnosed, and here the reader asked about another.
  const titleOf = ({ title, changes, question }: Proposal) => {
    return !namesKind(title) && (question || changes.length > 0) ? say`${title} in ${kinded(host)}` : title;
  };
  const proposals = findings
    .flatMap((finding) => finding.proposals ?? [])
    .map((proposal) => ({ ...proposal, title: titleOf(proposal), assumption: proposal.assumption ?? assumption }));
  return {
    chain: first ? [first.summary] : [],
    proposals,
    root: first?.root,
    waiting: first?.waiting,
    deadline: first?.deadline,
  };
}

export async function podFault(context: CauseContext, pod: Pod, assumption: Text): Promise<AddOnFault> {
  const state = stateOf(pod);
  const { chain, ...rest } = await followed(context, pod, assumption);
  return { ...rest, state, chain: [say`${kinded(podRef(pod))} ${state}.`, ...chain] };
}

export async function creationFault(context: CauseContext, workload: Workload, assumption: Text) {
  const { chain, ...rest } = await followed(context, workload, assumption);
  return { ...rest, state: say`has no pod`, chain: [say`${kinded(workload)} has not created its pod.`, ...chain] };
}

function scaledToZero(workload: Workload, assumption: Text): AddOnFault {
  const scaleUp: Proposal = {
    title: say`Scale ${kinded(workload)} to 1 replica`,
    fidelity: 'corrects',
    changes: [
      editObject<RawDeployment>(refOf(workload), ({ spec }) => {
        if (spec) spec.replicas = 1;
      }),
    ],
    assumption,
    warnings: [say`Someone may have scaled it down on purpose.`],
  };
  return {
    state: say`is scaled to zero`,
    chain: [within(workload.namespace, say`Its ${'spec.replicas'} is 0, so it has no pod.`)],
    proposals: [scaleUp],
  };
}

/** Why a workload has no ready pod; undefined when it has one, or when its pods could not be read. */
export async function workloadFault(
  context: CauseContext,
  workload: Workload,
  assumption: Text,
): Promise<AddOnFault | undefined> {
  const { snapshot } = context;
  const pods = snapshot.podsOf(workload).filter(isActive);
  if (pods.some((pod) => pod.ready)) return undefined;
  if (workload.desired === 0 && workload.kind !== 'DaemonSet') return scaledToZero(workload, assumption);
  const pod = pods.find(({ nodeName }) => nodeName) ?? pods[0];
  if (pod) return podFault(context, pod, assumption);
  return snapshot.lacks('Pod') || workload.ready > 0 ? undefined : creationFault(context, workload, assumption);
}

/** The fault of a controller that may be installed more than once; undefined if any copy is well, or none is found. */
export async function controllerFault(context: CauseContext, copies: readonly Workload[], assumption: Text) {
  const { snapshot } = context;
  const workload = copies.find(({ desired }) => desired > 0) ?? copies[0];
  if (!workload || copies.some((copy) => snapshot.podsOf(copy).some((pod) => pod.ready))) return undefined;
  const fault = await workloadFault(context, workload, assumption);
  return fault && { ...fault, workload, root: fault.root ?? refOf(workload) };
}

export type ControllerFault = NonNullable<Awaited<ReturnType<typeof controllerFault>>>;
