import type { Pod } from '../../model/pod.js';
import { claimsOf } from '../../model/pod.js';
import { identityOf, type ObjectRef } from '../../model/reference.js';
import type { Gap } from '../../model/snapshot.js';
import { count, say, type Text } from '../../model/text.js';
import { groupBy } from '../../util/group.js';
import { listingAcrossNamespaces, readingFewAtOnce, readingOnce, reportingGaps } from '../pipeline/cached-lookup.js';
import type { Sources } from '../pipeline/context.js';
import { describeGaps } from '../pipeline/gaps.js';
import { TargetError } from '../pipeline/target.js';
import { LOST_NODES_NOTE, serviceOutages } from './disruption/effects.js';
import { FORECAST_VERDICTS, type PlannedChange } from './forecast.js';
import { asAdvice, diagnoseLeftOver, fieldBlamed } from './left-over.js';
import { trialsOf } from './orders.js';
import type { Participant } from './participant.js';
import type { ForecastReport } from './render.js';
import { READS_AT_ONCE, Scene } from './scene.js';
import type { ForecastTrial } from './trial.js';
import { type JudgedWorkload, judge, operated, rejected } from './verdict.js';

export interface ForecastOptions {
  /** Which workloads are worth a diagnosis; by default all. */
  readonly explains?: (workload: ObjectRef) => boolean;
  /** For a reader who is shown no more than so many. */
  readonly maxDiagnoses?: number;
}

/** Diagnoses times nodes. */
const WORK_FOR_DIAGNOSES = 25_000;
const MIN_DIAGNOSES = 5;
const MAX_DIAGNOSES = 100;
const MAX_SECONDS = 300;
/** These are listed in every namespace that a change touches. */
const LISTED_IN_EACH = ['ResourceQuota', 'LimitRange', 'Service', 'PodDisruptionBudget'];

const rankOf = ({ report }: JudgedWorkload) => FORECAST_VERDICTS.indexOf(report.verdict);

/** Those that the release writes, and those that lose a pod or keep one from leaving. Others only stood by. */
async function judgeAll(scene: Scene, trials: readonly ForecastTrial[]) {
  const { workloads, untouchedPods } = scene.release;
  const released = new Set([
    ...workloads.map(({ ref }) => identityOf(ref)),
    ...untouchedPods.map((pod) => scene.keyOf(pod)),
  ]);
  const judged: (JudgedWorkload & { participant?: Participant })[] = scene.release.operated.map(operated);
  for (const [key, participant] of scene.participants) {
    const [first, ...rest] = trials
      .flatMap(({ results }) => results.get(participant) ?? [])
      .filter(({ displaced, held }) => released.has(key) || displaced.length + held.length > 0);
    if (participant.rejection) judged.push(rejected(participant, scene));
    else if (first) judged.push({ ...(await judge(participant, [first, ...rest], trials.length, scene)), participant });
    await scene.giveWay?.();
  }
  return judged.sort((a, b) => rankOf(a) - rankOf(b));
}

/** Workloads of one sort are likely to be stuck for the same reason. */
function sortOf({ worst, report }: JudgedWorkload): string {
  const [first] = worst?.rollout.leftOver ?? [];
  const { nodeSelector, affinity, topologySpreadConstraints } = first?.pod.spec ?? {};
  const uses = [affinity, topologySpreadConstraints, first && claimsOf(first.pod)[0]].map(Boolean);
  return JSON.stringify([report.verdict, first?.stage, nodeSelector, uses]);
}

/** Adds a diagnosis to each that has a pod left over, as far as time allows. Says how many went without. */
async function explainAll(
  judged: Awaited<ReturnType<typeof judgeAll>>,
  scene: Scene,
  { explains, maxDiagnoses = MAX_DIAGNOSES }: ForecastOptions,
): Promise<Text[]> {
  const stuck = judged.filter(
    ({ worst, report }) =>
      (worst?.rollout.leftOver[0] ?? worst?.rollout.waitsFor) && (explains?.(report.workload) ?? true),
  );
  // One of each sort comes first, or a thousand workloads with one cause would hide the others' causes.
  const samples = new Set([...groupBy(stuck, sortOf).values()].map(([first]) => first));
  const due = [...samples, ...stuck.filter((each) => !samples.has(each))];
  const most = Math.min(
    maxDiagnoses,
    Math.max(MIN_DIAGNOSES, Math.floor(WORK_FOR_DIAGNOSES / scene.snapshot.nodes.length)),
  );
  for (const [index, { participant, worst, report }] of due.entries()) {
    if (!participant || !worst) continue;
    const diagnosing = index < most ? diagnoseLeftOver(participant, worst, scene) : undefined;
    const diagnosis = await diagnosing?.catch((error) =>
      error instanceof TargetError ? undefined : Promise.reject(error),
    );
    if (diagnosis) {
      report.diagnosis = asAdvice(diagnosis);
      report.field =
        participant.creator || report.workload.kind === 'Pod'
          ? fieldBlamed(diagnosis, report.workload, worst.rollout.leftOver[0]?.pod)
          : undefined;
    } else if (worst.rollout.leftOver[0]?.stage === 'unscheduled') {
      report.reasons.push(say`No node would take ${count(worst.rollout.leftOver.length, 'pod')} of it.`);
    }
  }
  return due.length > most
    ? [say`The causes for ${count(due.length - most, 'more workload')}: only ${most} were diagnosed.`]
    : [];
}

function outagesIn(scene: Scene, trial: ForecastTrial) {
  const lost = new Set(scene.lost.map(({ name }) => name));
  const namespaces = new Set<string>();
  /** Evicted or preempted. */
  const gone = new Set<Pod>();
  for (const { displaced } of trial.results.values()) {
    for (const pod of displaced) if (!lost.has(pod.nodeName ?? '')) gone.add(pod);
    if (displaced[0]) namespaces.add(displaced[0].namespace);
  }
  const isCutOff = (pod: Pod) =>
    lost.has(pod.nodeName ?? '') ||
    (gone.has(pod) && !(scene.isDrained(pod.nodeName) && scene.budgets.keepsOneOf(pod)));
  return serviceOutages([...namespaces], isCutOff, scene, trial.sandbox.snapshot);
}

/** What a release, a drain or a loss of nodes would do. Throws a TargetError for nodes that cannot be found. */
export async function forecast(
  change: PlannedChange,
  sources: Sources,
  options: ForecastOptions = {},
): Promise<ForecastReport> {
  const gaps: Gap[] = [];
  const sparing = listingAcrossNamespaces(
    readingFewAtOnce(sources.lookup, READS_AT_ONCE),
    LISTED_IN_EACH,
    READS_AT_ONCE,
  );
  const lookup = reportingGaps(readingOnce(sparing), (gap) => gaps.push(gap));
  const deadline = performance.now() + MAX_SECONDS * 1000;
  const giveWay = () => {
    if (performance.now() < deadline) return sources.giveWay?.();
    throw new TargetError(
      `The forecast was stopped, because it takes more than ${MAX_SECONDS} seconds.`,
      'over-budget',
    );
  };
  const scene = await Scene.of(change, { ...sources, lookup, giveWay });
  const trials = await trialsOf(scene);
  const judged = await judgeAll(scene, trials);
  const telling = judged.find(({ worst }) => worst)?.worst?.trial ?? trials[0];
  const services = telling ? await outagesIn(scene, telling) : [];
  const unread = describeGaps([...sources.snapshot.gaps.filter(({ kind }) => /^(Pod|Node)$/.test(kind)), ...gaps]);
  const undiagnosed = await explainAll(judged, scene, options);
  // Readers are shown only the first few, so those must have the diagnoses.
  if (undiagnosed.length > 0)
    judged.sort((a, b) => rankOf(a) - rankOf(b) || Number(!a.report.diagnosis) - Number(!b.report.diagnosis));
  const failing = new Set(judged.flatMap(({ stuckIn }) => stuckIn));
  return {
    isAnyStuck: trials.every((trial) => failing.has(trial)),
    observedAt: new Date(sources.now).toISOString(),
    drained: scene.drained.map(({ name }) => name),
    lost: scene.lost.map(({ name }) => name),
    workloads: judged.map(({ report }) => report),
    services,
    notes: [...scene.release.notes, ...(scene.lost.length > 0 ? [LOST_NODES_NOTE] : [])],
    notChecked: [...unread, ...scene.release.notChecked, ...scene.notChecked, ...undiagnosed],
  };
}
