import { valueAt } from '../../model/difference.js';
import { claimsOf } from '../../model/pod.js';
import type { RawObject } from '../../model/raw.js';
import { identityOf, podRef, refOf } from '../../model/reference.js';
import { count, kinded, list, named, render, say, type Text } from '../../model/text.js';
import { MAX_REPLICAS } from '../admission/identity.js';
import { wouldAddNode } from '../integrations/index.js';
import type { Report } from '../pipeline/render-for-viewer.js';
import { jobFailure, localVolumesOf } from './disruption/effects.js';
import { storageDoubts } from './doubts.js';
import type { ForecastVerdict, WorkloadForecast } from './forecast.js';
import type { Doubt, Participant } from './participant.js';
import type { Scene } from './scene.js';
import type { ForecastTrial, Result } from './trial.js';

export type WorkloadReport = WorkloadForecast<Text, Report>;

export interface JudgedWorkload {
  readonly report: WorkloadReport;
  /** The trial to explain it by. */
  readonly worst?: Result;
  /** The trials in which it is stuck beyond doubt. */
  readonly stuckIn: readonly ForecastTrial[];
}

const NO_DISRUPTION = { displaced: 0, blockedBy: [], unmanaged: false, localData: [] };

const distinct = (texts: Text[]) =>
  texts.length > 1 ? [...new Map(texts.map((text) => [render(text), text])).values()] : texts;

const dependsOnOrder = (failures: number, trials: number) =>
  say`It depends on which nodes the scheduler picks, and on which pod comes first: it is stuck in ${failures} of the ${trials} orders tried.`;

/** The quota that refuses the workload itself, or a claim that the release makes for it. */
function objectRefusal({ ref }: Participant, { trial, rollout }: Result): Text | undefined {
  if (trial.refused.size === 0) return undefined;
  const pod = rollout.leftOver[0]?.pod ?? trial.firstPlacedOf(ref);
  const claims = (pod ? claimsOf(pod) : []).map(({ name }) => ({
    kind: 'PersistentVolumeClaim',
    namespace: ref.namespace,
    name,
  }));
  const [refused] = [ref, ...claims].flatMap((each) => trial.refused.get(identityOf(each)) ?? []);
  return (
    refused &&
    say`${kinded(refused.shortfall.quota)} would refuse ${kinded(refused.object)} (${refused.shortfall.resource}).`
  );
}

export function fails(participant: Participant, result: Result): boolean {
  const { rollout, held } = result;
  const isShort = rollout.leftOver.length > 0 || rollout.placed < rollout.desired;
  return (isShort && !rollout.cutShort) || held.length > 0 || objectRefusal(participant, result) !== undefined;
}

function whyItFails(participant: Participant, result: Result, scene: Scene): Text[] {
  const { rollout, held, displaced } = result;
  const [first] = rollout.leftOver;
  const unresolved = first?.stage === 'starting' && scene.obstaclesTo(first.pod)?.unresolved;
  return [
    objectRefusal(participant, result),
    held[0] && say`It would block the drain: ${held[0].hold.words}.`,
    first?.refusal && say`A pod would not be created: ${first.refusal}.`,
    first?.stage === 'starting' &&
      say`A pod would not start: ${unresolved ? unresolved.words : say`its volume is attached to another node`}.`,
    !first && rollout.waitsFor && say`It would wait for pod ${named(podRef(rollout.waitsFor))}.`,
    participant.ref.kind === 'Pod' && displaced.length > 0 && say`It has no controller, so nothing would replace it.`,
  ].filter((reason): reason is Text => Boolean(reason));
}

function notesOn({ ref, notes }: Participant, { trial, rollout }: Result, scene: Scene): Text[] {
  const victims = trial.victimsOf(ref).map((victim) => named(podRef(victim)));
  return [
    ...notes,
    ...(victims.length > 0
      ? [say`It would preempt ${count(victims.length, 'pod')} of lower priority, such as ${list(victims, 2)}.`]
      : []),
    ...(ref.kind === 'DaemonSet' && rollout.desired === 0 && scene.snapshot.nodes.length > 0
      ? [say`No node would get a pod of it.`]
      : []),
    ...(ref.kind === 'Job' && rollout.placed > 0 && rollout.leftOver.length > 0
      ? [say`The others would wait until a running pod finishes.`]
      : []),
  ];
}

async function doubtsAfter(participant: Participant, result: Result, scene: Scene): Promise<Doubt[]> {
  const { rollout, trial } = result;
  const { sandbox } = trial;
  const pod = rollout.leftOver[0]?.pod ?? trial.firstPlacedOf(participant.ref);
  const returns = rollout.nodes.find((name) => scene.isDrained(name) && participant.ref.kind !== 'DaemonSet');
  const limit = (reason: Text): Doubt[] => [{ reason, about: 'both' }];
  return [
    ...participant.doubts.filter(({ ofNewPods }) => pod || !ofNewPods),
    ...(pod ? await storageDoubts(pod, sandbox.snapshot, scene) : []),
    ...(rollout.cutShort ? limit(say`Only its first ${count(MAX_REPLICAS, 'pod')} were simulated; they fit.`) : []),
    ...(sandbox.isExhausted ? limit(say`The change makes more pods than are simulated.`) : []),
    ...(returns ? limit(say`A replacement may land on ${returns} again, although that is being drained.`) : []),
  ];
}

/** What an autoscaler would do about the pods that find no node. */
async function supplyFor({ ref }: Participant, { trial, rollout }: Result, scene: Scene) {
  const unplaced = rollout.leftOver.filter(({ stage }) => stage === 'unscheduled');
  const pod = unplaced[0]?.pod;
  if (!pod || ref.kind === 'DaemonSet' || pod.spec.nodeName) return undefined;
  return wouldAddNode({ pod, snapshot: trial.sandbox.snapshot, lookup: scene.lookup, now: scene.now }, unplaced.length);
}

export function rejected({ ref, rejection, notes }: Participant, scene: Scene): JudgedWorkload {
  const desired = scene.snapshot.workload(ref)?.desired ?? 1;
  const reasons = rejection ? [rejection] : [];
  return {
    report: { workload: ref, desired, placed: 0, verdict: 'stuck', reasons, diagnosis: null, ...NO_DISRUPTION, notes },
    stuckIn: [],
  };
}

export function operated(object: RawObject): JudgedWorkload {
  const desired = Number(valueAt(object, ['spec', 'replicas']) ?? valueAt(object, ['spec', 'instances'])) || 0;
  const reasons = [say`Its pods are made by a controller that is not modelled.`];
  return {
    report: {
      workload: refOf(object),
      desired,
      placed: 0,
      verdict: 'uncertain',
      reasons,
      diagnosis: null,
      ...NO_DISRUPTION,
      notes: [],
    },
    stuckIn: [],
  };
}

/** `fits` and `stuck` hold in every trial, with no doubt about them. `results` lacks the trials that left it alone. */
export async function judge(
  participant: Participant,
  results: readonly [Result, ...Result[]],
  trials: number,
  scene: Scene,
): Promise<JudgedWorkload> {
  const { ref } = participant;
  const failed = results.filter((result) => fails(participant, result));
  const left = ({ rollout, held }: Result) => rollout.placed - held.length;
  const worst =
    failed.toSorted((a, b) => left(a) - left(b))[0] ??
    results.find(({ displaced }) => displaced.length > 0) ??
    results[0];
  const { rollout, displaced, held } = worst;
  const doubts = await doubtsAfter(participant, worst, scene);
  const supply = failed.length > 0 ? await supplyFor(participant, worst, scene) : undefined;
  if (supply?.answer === 'unknown') doubts.push({ reason: supply.reason, about: 'stuck' });
  const failure = await jobFailure(ref, displaced.length, scene);

  const simulated = failed.length === 0 && !failure ? 'fits' : 'stuck';
  const standing = doubts.filter(({ about }) => about === 'both' || about === simulated).map(({ reason }) => reason);
  const isMixed = failed.length > 0 && failed.length < trials;
  let verdict: ForecastVerdict = standing.length > 0 || isMixed ? 'uncertain' : simulated;
  if (verdict === 'stuck' && supply?.answer === 'yes') verdict = 'needs-scale-up';
  const specimen = displaced[0] && scene.specimens.of(displaced[0]);
  const report: WorkloadReport = {
    workload: ref,
    desired: rollout.desired,
    placed: objectRefusal(participant, worst) ? 0 : Math.max(0, left(worst)),
    verdict,
    reasons: distinct([
      ...(isMixed ? [dependsOnOrder(failed.length, trials)] : []),
      ...(failed.length > 0 ? whyItFails(participant, worst, scene) : []),
      ...(failure ? [failure] : []),
      ...(supply?.answer === 'yes' ? [supply.reason] : []),
      ...standing,
    ]),
    diagnosis: null,
    displaced: displaced.length,
    blockedBy: [...new Set(held.flatMap(({ hold }) => hold.budgets))].map(refOf),
    unmanaged: ref.kind === 'Pod' && displaced.length + held.length > 0,
    localData: specimen ? localVolumesOf(specimen, scene.snapshot) : [],
    notes: notesOn(participant, worst, scene),
  };
  const isSure = standing.length === 0 && supply?.answer !== 'yes';
  return {
    report,
    worst: failed.length > 0 ? worst : undefined,
    stuckIn: isSure ? failed.map(({ trial }) => trial) : [],
  };
}
