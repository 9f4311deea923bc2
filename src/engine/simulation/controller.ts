import { same } from '../../model/difference.js';
import { found } from '../../model/lookup.js';
import { isActive, type Pod } from '../../model/pod.js';
import { type PodTemplate, type RawPod, timeOf } from '../../model/raw.js';
import { podRef } from '../../model/reference.js';
import { type RawWorkload, templateOf } from '../../model/workload.js';
import { identityOfPod, type PodIdentity } from '../admission/identity.js';
import { type Admission, admissionIn, podFromTemplate } from '../admission/pod-from-template.js';
import { revisionHashOf, revisionInReplicaSet, revisionOfPod } from '../facts/revisions.js';
import { replicaSetsOf } from '../facts/rollout.js';
import type { Sources } from '../pipeline/context.js';
import { rollOutDaemonSet } from './daemon-set.js';
import { rollOutDeployment } from './deployment.js';
import { PodMaker, type Precedent } from './next-pod.js';
import type { Controller, ControllerRun } from './rollout.js';
import type { Sandbox } from './sandbox.js';
import { rollOutStatefulSet } from './stateful-set.js';

const MAX_LIVE_REVISIONS = 3;

type Reader = Pick<Sources, 'snapshot' | 'lookup'>;

/** A change to a workload, by a fix or a release. */
export interface WorkloadChange {
  readonly before: RawWorkload;
  readonly after: RawWorkload;
  /** The hash to give its pods, if the template has changed. */
  readonly newRevision: string | undefined;
  /** The pod to learn from what webhooks do; by default the newest. */
  readonly sampleUid?: string;
  /** What admission drew on before, where the change alters that too. */
  readonly admissionBefore?: Admission;
}

export interface PreparedController extends Controller {
  readonly admission: Admission;
  readonly precedent: Precedent | undefined;
  /** Fields that the change sets although something rewrites them at admission. */
  readonly rewritten: ReadonlySet<string>;
}

/** The pod as it is, beside what its own revision alone would have made. */
export async function precedentIn(
  sample: Pod,
  workload: RawWorkload,
  admission: Admission,
  { snapshot, lookup }: Reader,
): Promise<(Precedent & { template: PodTemplate }) | undefined> {
  const [read, revision] = await Promise.all([
    lookup.get<RawPod>(podRef(sample)),
    revisionOfPod(sample, snapshot, lookup),
  ]);
  const [live, template] = [found(read), revision?.template ?? templateOf(workload)];
  if (!live || !template) return undefined;
  // Otherwise the defaults of a newer LimitRange would seem to be removed by a webhook.
  const limitRanges = admission.limitRanges.filter(
    ({ metadata }) => (timeOf(metadata.creationTimestamp) ?? 0) <= (sample.createdAt || Number.POSITIVE_INFINITY),
  );
  const expected = podFromTemplate(template, identityOfPod(live, workload), { ...admission, limitRanges });
  return { live, template, expected };
}

/** The revision that the workload's template stands for after the change: one that has pods already, or a new one. */
async function targetRevision({ after, newRevision }: WorkloadChange, { snapshot, lookup }: Reader) {
  if (after.kind !== 'Deployment') {
    const hash = newRevision ?? (after.kind === 'StatefulSet' ? after.status?.updateRevision : undefined);
    return { label: 'controller-revision-hash', hash, isCurrent: (pod: Pod) => !hash || revisionHashOf(pod) === hash };
  }
  const replicaSets = replicaSetsOf({ uid: after.metadata.uid ?? '' }, snapshot);
  const inUse = replicaSets.filter((replicaSet) => replicaSet.existing > 0).slice(0, MAX_LIVE_REVISIONS);
  const revisions = newRevision
    ? await Promise.all(inUse.map((replicaSet) => revisionInReplicaSet(replicaSet, lookup)))
    : [];
  const target = newRevision
    ? inUse.find((_, index) => same(revisions[index]?.template, templateOf(after)))
    : replicaSets[0];
  return {
    label: 'pod-template-hash',
    hash: target ? target.name.slice(after.metadata.name.length + 1) : (newRevision ?? 'first'),
    isCurrent: (pod: Pod) => target !== undefined && pod.owner?.uid === target.uid,
  };
}

/** Reads what it takes to make the workload's pods. Undefined for a workload without a template. */
export async function prepareController(
  change: WorkloadChange,
  reader: Reader,
): Promise<PreparedController | undefined> {
  const { before, after: workload, newRevision, sampleUid } = change;
  const { snapshot, lookup } = reader;
  const template = templateOf(workload);
  if (!template) return undefined;
  const pods = snapshot.podsOf({ uid: before.metadata.uid ?? '' }).filter(isActive);
  const sample = pods.find(({ uid }) => uid === sampleUid) ?? pods.toSorted((a, b) => b.createdAt - a.createdAt)[0];
  const admission = await admissionIn(before.metadata.namespace ?? '', template, snapshot, lookup);
  const [precedent, { label, hash, isCurrent }] = await Promise.all([
    sample && precedentIn(sample, before, change.admissionBefore ?? admission, reader),
    targetRevision(change, reader),
  ]);
  const makerOf = (maker: PodMaker, revision: string | undefined) => (identity: PodIdentity) =>
    maker.make(revision ? { ...identity, labels: { ...identity.labels, [label]: revision } } : identity);
  const maker = new PodMaker(template, admission, precedent);
  const makeOld =
    newRevision && sample && precedent && !isCurrent(sample)
      ? makerOf(new PodMaker(precedent.template, admission, precedent), sample.labels[label])
      : undefined;
  const { rewritten } = maker;
  return {
    workload,
    pods,
    revision: hash,
    isCurrent,
    make: makerOf(maker, hash),
    makeOld,
    admission,
    precedent,
    rewritten,
  };
}

/** Undefined for the kinds that do not replace their pods when the template changes. */
export function rollOut(controller: Controller, sandbox: Sandbox): ControllerRun | undefined {
  const { workload } = controller;
  if (workload.kind === 'Deployment') return rollOutDeployment({ ...controller, workload }, sandbox);
  if (workload.kind === 'StatefulSet') return rollOutStatefulSet({ ...controller, workload }, sandbox);
  return workload.kind === 'DaemonSet' ? rollOutDaemonSet({ ...controller, workload }, sandbox) : undefined;
}
