import { valueAt } from '../../model/difference.js';
import { nodeRef } from '../../model/reference.js';
import { agree, count, join, kinded, list, NOTHING, named, plain, say, type Text } from '../../model/text.js';
import type { CauseContext, CodedFinding } from '../pipeline/context.js';
import type { Fix } from '../pipeline/diagnosis.js';
import { gapsBearingOn } from '../pipeline/gaps.js';
import { isAbout, type Result } from '../simulation/simulate.js';
import { editOf } from './plan.js';
import type { Trial } from './search.js';

const DEFAULT_SCHEDULER = 'default-scheduler';
/** Without these, free room cannot be told from room that we did not see taken. */
const VITAL_KINDS = /^(Pod|Node|PersistentVolume(Claim)?|StorageClass|Resource(Claim|Slice))$/;

function placed(result: Result, context: CauseContext): Text {
  const { nodes, wanted } = result.rollout;
  const whose = isAbout(result, context) ? NOTHING : say` of ${kinded(result.part.object)}`;
  if (wanted === 0) return say`The pods${whose} that have nodes are all that is needed; no new one has to be placed.`;
  const where =
    nodes.length > 0 ? say`, on ${list([...new Set(nodes)].sort().map((name) => named(nodeRef(name))))}` : NOTHING;
  if (nodes.length < wanted)
    return say`${nodes.length} of ${count(wanted, 'pod')}${whose} ${agree(nodes.length, 'fits', 'fit')}${where}.`;
  return wanted === 1
    ? say`The pod${whose} fits${where}.`
    : say`${plain(wanted === 2 ? 'Both pods' : `All ${wanted} pods`)}${whose} fit${where}.`;
}

function failure({ results }: Trial, context: CauseContext): Text {
  const failed = results.find(({ rollout }) => !rollout.complete);
  if (!failed) return NOTHING;
  const why = failed.sandbox.refusal ? say`Then ${failed.sandbox.refusal}.` : say`The rollout would not finish.`;
  return say`It did not pass simulation. ${placed(failed, context)} ${why}`;
}

/** Why a simulation that went well still proves nothing. */
function doubtAbout(trial: Trial, findings: readonly CodedFinding[], context: CauseContext): Text | undefined {
  const { snapshot, pod, stage } = context;
  const holding = findings.find((finding) => finding.holdsPod && finding !== trial.origin);
  if (holding && !trial.origin?.holdsPod) return say`It would not be enough: ${holding.code} holds the pod too.`;
  const gaps = gapsBearingOn(pod, snapshot);
  if (gaps.some(({ problem }) => problem === 'stale'))
    return plain('The view of the cluster is out of date, so it could not be proven.');
  const blind = stage === 'unscheduled' && gaps.find(({ kind }) => VITAL_KINDS.test(kind));
  if (blind) return say`Not every ${plain(blind.kind)} could be seen, so it could not be proven.`;
  for (const { part, sandbox } of trial.results) {
    if (valueAt(part.object, ['spec', 'paused']))
      return say`${kinded(part.object)} is paused: nothing happens until it is resumed.`;
    const [field] = part.rewritten;
    if (field) return say`Something rewrites ${field} when a pod is created, so the change may not hold.`;
    if (sandbox.notEvaluated.length > 0)
      return plain('Some of the rules for this pod could not be evaluated, so it could not be proven.');
  }
  return undefined;
}

/** What has to be true, beyond the filters, for the fix to work. */
function assumptionsOf({ proposals, results, plan }: Trial, context: CauseContext): Text[] {
  const { stage, placement, subject } = context;
  const stated = proposals.flatMap((proposal) => proposal.assumption ?? []);
  const own = results.find((result) => isAbout(result, context));
  const scheduler = own?.part.specimen.spec.schedulerName ?? DEFAULT_SCHEDULER;
  // Passing the filters shows a cure only for a pod that the filters, or admission, were refusing.
  const wasRefused = stage === 'not-created' || (stage === 'unscheduled' && placement.fitting.length === 0);
  const implied: [boolean, Text][] = [
    [
      results.some(({ sandbox }) => sandbox.wasRefused),
      plain('A quota refuses some of the pods on the way, so it assumes that the controller goes on retrying.'),
    ],
    [
      stated.length === 0 && !(own && wasRefused),
      plain('It assumes that nothing else keeps the new pods from starting.'),
    ],
    [scheduler !== DEFAULT_SCHEDULER, say`It assumes that the scheduler ${scheduler} applies only the default rules.`],
    [
      results.some(({ sawAdmission }) => !sawAdmission),
      plain('It assumes that no quota or LimitRange refuses the pods; those could not be read.'),
    ],
    [
      results.some(({ sandbox }) => sandbox.assumesProvisioning),
      plain('It assumes that new claims get volumes that those nodes can reach.'),
    ],
    [
      subject.kind === 'CronJob' && editOf(plan, subject) !== undefined,
      plain("It holds for the CronJob's next run, on today's nodes."),
    ],
  ];
  return [...stated, ...implied.filter(([applies]) => applies).map(([, text]) => text)];
}

export function proofOf(
  trial: Trial,
  findings: readonly CodedFinding[],
  context: CauseContext,
): Pick<Fix<Text>, 'proof' | 'outcome'> {
  if (!trial.works) return { proof: 'unproven', outcome: failure(trial, context) };
  const doubt = doubtAbout(trial, findings, context);
  if (doubt) return { proof: 'unproven', outcome: doubt };
  const awaitsNodes = trial.proposals.some((proposal) => proposal.awaitsNodes);
  const placements = awaitsNodes ? [] : trial.results.map((result) => placed(result, context));
  const assumptions = assumptionsOf(trial, context);
  return {
    proof: assumptions.length > 0 ? 'modelled' : 'simulated',
    outcome: join([...placements, ...assumptions], ' '),
  };
}
