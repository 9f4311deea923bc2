import { valueAt } from '../../model/difference.js';
import { DEFAULT_SCHEDULER } from '../../model/pod-rules.js';
import { nodeRef } from '../../model/reference.js';
import { agree, count, join, kinded, list, NOTHING, named, plain, say, type Text } from '../../model/text.js';
import { MAX_REPLICAS } from '../admission/identity.js';
import type { CauseContext, Diagnoser } from '../pipeline/context.js';
import type { Fix } from '../pipeline/diagnosis.js';
import { gapsBearingOn } from '../pipeline/gaps.js';
import { isAbout, type SimulationResult } from '../simulation/simulate.js';
import { editOf } from './plan.js';
import type { Trial } from './search.js';

const MAX_REMAINING = 2;

/** Without these, free room cannot be told from room that we did not see taken. */
const VITAL_KINDS = /^(Pod|Node|PersistentVolume(Claim)?|StorageClass|Resource(Claim|Slice))$/;

function placed(result: SimulationResult, context: CauseContext): Text {
  const { nodes, wanted } = result.rollout;
  const whose = isAbout(result, context) ? NOTHING : say` of ${kinded(result.simulated.object)}`;
  if (wanted === 0) return say`The pods${whose} that have nodes are all that is needed; no new one has to be placed.`;
  if (nodes.length === 0)
    return wanted === 1 ? say`The pod${whose} still does not fit.` : say`None of the ${wanted} pods${whose} fits.`;
  const where = say`, for example on ${list([...new Set(nodes)].sort().map((name) => named(nodeRef(name))))}`;
  if (nodes.length < wanted)
    return say`${nodes.length} of ${count(wanted, 'pod')}${whose} ${agree(nodes.length, 'fits', 'fit')}${where}.`;
  return wanted === 1
    ? say`The pod${whose} fits${where}.`
    : say`${plain(wanted === 2 ? 'Both pods' : `All ${wanted} pods`)}${whose} fit${where}.`;
}

function failure({ results, remaining, isPlaced }: Trial, context: CauseContext): Text {
  const left = join(
    remaining.slice(0, MAX_REMAINING).map(({ summary }) => summary),
    ' ',
  );
  const failed = isPlaced ? undefined : results.find(({ rollout }) => !rollout.complete);
  const isTold = failed?.rollout.nodes.length === 0 && !failed.sandbox.refusal && remaining.length > 0;
  if (!failed || isTold) return say`It would not be enough. ${left}`;
  if (failed.rollout.cutShort)
    return say`Only the first ${count(MAX_REPLICAS, 'pod')} were simulated. They fit, but that proves nothing about the rest.`;
  const { refusal } = failed.sandbox;
  const why = refusal ? say`Then ${refusal}.` : remaining.length > 0 ? left : say`The rollout would not finish.`;
  return say`It would not be enough. ${placed(failed, context)} ${why}`;
}

/** Why a simulation that went well still proves nothing. */
function doubtAbout(trial: Trial, context: CauseContext, diagnoser: Diagnoser): Text | undefined {
  const { snapshot, pod, stage } = context;
  if (diagnoser.hasFailed) return plain('One of the checks failed, so it could not be proven.');
  const gaps = gapsBearingOn(pod, snapshot);
  if (gaps.some(({ problem }) => problem === 'stale'))
    return plain('The view of the cluster is out of date, so it could not be proven.');
  const blind = stage === 'unscheduled' && gaps.find(({ kind }) => VITAL_KINDS.test(kind));
  if (blind) return say`Not every ${plain(blind.kind)} could be seen, so it could not be proven.`;
  for (const { simulated, sandbox } of trial.results) {
    if (valueAt(simulated.object, ['spec', 'paused']))
      return say`${kinded(simulated.object)} is paused: nothing happens until it is resumed.`;
    const [field] = simulated.rewritten;
    if (field) return say`Something rewrites ${field} when a pod is created, so the change may not hold.`;
    if (sandbox.notEvaluated.length > 0)
      return plain('Some of the rules for this pod could not be evaluated, so it could not be proven.');
  }
  return undefined;
}

/** What has to be true, beyond the filters, for the fix to work. */
function assumptionsOf({ proposals, results, plan }: Trial, context: CauseContext, given: readonly Text[]): Text[] {
  const { stage, placement, subject } = context;
  const own = proposals.flatMap((proposal) => proposal.assumption ?? []);
  const stated = [...given, ...own];
  const result = results.find((each) => isAbout(each, context));
  const scheduler = result?.simulated.specimen.spec.schedulerName ?? DEFAULT_SCHEDULER;
  // Passing the filters shows a cure only for a pod that the filters, or admission, were refusing.
  const wasRefused = stage === 'not-created' || (stage === 'unscheduled' && placement.fitting.length === 0);
  const implied: [boolean, Text][] = [
    [
      results.some(({ sandbox }) => sandbox.wasRefused),
      plain('the controller goes on retrying (a quota refuses some pods on the way)'),
    ],
    [own.length === 0 && !(result && wasRefused), plain('nothing else keeps the new pods from starting')],
    [scheduler !== DEFAULT_SCHEDULER, say`the scheduler ${scheduler} applies only the default rules`],
    [
      results.some(({ sawAdmission }) => !sawAdmission),
      plain('no quota or LimitRange refuses the pods (those could not be read)'),
    ],
    [
      results.some(({ sandbox }) => sandbox.assumesProvisioning),
      plain('new claims get volumes that those nodes can reach'),
    ],
  ];
  const clauses = implied.filter(([applies]) => applies).map(([, clause]) => say`that ${clause}`);
  const isNextRun = subject.kind === 'CronJob' && editOf(plan, subject) !== undefined;
  return [
    ...stated,
    ...(clauses.length > 0 ? [say`It ${plain(stated.length > 0 ? 'also ' : '')}assumes ${list(clauses)}.`] : []),
    ...(isNextRun ? [plain("It holds for the CronJob's next run, on today's nodes.")] : []),
  ];
}

export function proofOf(
  trial: Trial,
  context: CauseContext,
  diagnoser: Diagnoser,
  alsoAssumed: readonly Text[],
): Pick<Fix<Text>, 'proof' | 'outcome' | 'insufficient'> {
  const isCutShort = trial.results.some(({ rollout }) => rollout.cutShort);
  if (!trial.works) return { proof: 'unproven', outcome: failure(trial, context), insufficient: !isCutShort };
  const doubt = doubtAbout(trial, context, diagnoser);
  if (doubt) return { proof: 'unproven', outcome: doubt };
  const awaitsNodes = trial.proposals.some((proposal) => proposal.awaitsNodes);
  const placements = awaitsNodes ? [] : trial.results.map((result) => placed(result, context));
  const assumptions = assumptionsOf(trial, context, alsoAssumed);
  return {
    proof: assumptions.length > 0 ? 'modelled' : 'simulated',
    outcome: join([...placements, ...assumptions], ' '),
  };
}
