import { plain, Text } from '../../model/text.js';
import type { CauseContext, Diagnoser } from '../pipeline/context.js';
import type { Fix } from '../pipeline/diagnosis.js';
import type { RankedFinding } from '../pipeline/finding.js';
import type { Proposal } from '../proposals/proposal.js';
import { rollbackOf } from './rollback.js';
import type { Candidate, Trial } from './search.js';
import { byMerit, Search } from './search.js';
import { blastRadiusOf, costsAnOutage } from './side-effects.js';
import { toAdvice, toFix, toManagedAdvice } from './to-fix.js';

const MAX_FIXES = 3;

/** A person's entry, tried like any other proposal. The fix keeps its question, with the reason if it was refused. */
async function answered(
  { proposals: [asking], origins }: Lead,
  value: string,
  context: CauseContext,
  diagnoser: Diagnoser,
): Promise<Fix<Text>> {
  const advice = toAdvice(asking);
  const question = advice.question && { ...advice.question, initial: value };
  const refused = (error: Text) => ({ ...advice, question: question && { ...question, error } });
  const answer = asking.question?.answer(value);
  if (!answer || answer instanceof Text) return refused(answer ?? plain('That value cannot be used.'));
  const trials = await new Search(context, diagnoser).run([{ origins, proposals: [answer] }]);
  const trial = trials.find(({ works }) => works) ?? trials[0];
  if (!trial) return refused(plain('That value changes nothing that may be changed.'));
  const fix = await toFix(trial, context, diagnoser);
  return fix.proof === 'unproven' ? refused(fix.outcome) : { ...fix, question };
}

/** Once the author's intent can be restored, giving part of it up is not worth a reader's time. */
function worthShowing(trials: readonly Trial[]): Trial[] {
  const dropsNothing = ({ proposals }: Trial) => proposals.every(({ fidelity }) => fidelity !== 'drops');
  const isCorrection = ({ proposals: [first] }: Trial) => first?.fidelity === 'corrects';
  const isCutShort = ({ results }: Trial) => results.some(({ rollout }) => rollout.cutShort);
  const working = trials.filter(({ works }) => works);
  const isRestored = working.some((trial) => isCorrection(trial) && dropsNothing(trial));
  const kept = isRestored ? working.filter(dropsNothing) : working;
  // A change that mends its own fault is right even where it is not enough.
  const insufficient = trials.filter(
    (trial) =>
      !trial.works && (trial.isPlaced || isCutShort(trial) || isCorrection(trial) || trial.proposals[0]?.assumption),
  );
  return [...kept.sort(byMerit(blastRadiusOf)), ...insufficient];
}

const isLastResort = ({ proposals }: Trial) => proposals[0]?.lastResort === true;

/** One proposal, on its own. */
interface Lead extends Candidate {
  readonly proposals: readonly [Proposal];
}

/** At most three, best first: the proven, the leading cause's advice, the proven last resorts, and other advice. */
export async function findFixes(
  context: CauseContext,
  findings: readonly RankedFinding[],
  diagnoser: Diagnoser,
): Promise<Fix<Text>[]> {
  const [first] = findings;
  if (!first) return [];
  const leads = findings.flatMap((finding) =>
    (finding.proposals ?? []).map((proposal): Lead => ({ origins: [finding], proposals: [proposal] })),
  );
  const { entered } = context.options;
  const asked = entered && leads.find(({ proposals: [{ question }] }) => question?.id === entered.id);
  if (asked) return [await answered(asked, entered.value, context, diagnoser)];

  const isTemplateSuspect = !first.waiting && !findings.some((finding) => finding.keepsTemplate);
  const rollback = isTemplateSuspect ? await rollbackOf(context) : undefined;
  const hasChanges = ({ proposals: [proposal] }: Lead) => proposal.changes.length > 0;
  const lastResort: Lead[] = rollback ? [{ origins: [], proposals: [rollback] }] : [];
  const trials = await new Search(context, diagnoser).run([...leads, ...lastResort].filter(hasChanges));
  const shown = worthShowing(trials).slice(0, MAX_FIXES);
  const tried = await Promise.all(shown.map(async (trial) => ({ trial, fix: await toFix(trial, context, diagnoser) })));
  const proven = tried.filter(({ fix }) => fix.proof !== 'unproven');
  const preferred = proven.filter(({ trial }) => !isLastResort(trial));
  const deferred = proven.filter(({ trial }) => isLastResort(trial));

  const advice = leads.filter((lead) => !hasChanges(lead));
  const adviceOf = (finding?: RankedFinding) =>
    advice.filter(({ origins: [origin] }) => origin === finding).slice(0, 1);
  const leading = adviceOf(first);
  // "Add a node" is no help beside the reason why an autoscaler adds none.
  const wantsMore = proven.length === 0 && !first.autoscalerRefused;
  const isWorthAdding = ({ origins: [origin], proposals: [{ question }] }: Lead) =>
    origin === first || (!first.waiting && (wantsMore || question));
  const asFixes = (some: Lead[]) => some.map(({ proposals: [proposal] }) => toManagedAdvice(proposal, context));
  const fixesOf = (some: typeof tried) => some.map(({ fix }) => fix);
  const [best] = shown;
  const isBesideThePoint = best && !best.works && !best.origins.includes(first);
  const ranked = await Promise.all([
    ...(best && (costsAnOutage(best) || isBesideThePoint) ? asFixes(leading) : []),
    ...fixesOf(proven.length > 0 ? preferred.slice(0, MAX_FIXES - leading.length) : tried.slice(0, MAX_FIXES - 1)),
    ...asFixes(leading.length > 0 ? leading : adviceOf(deferred[0]?.trial.origins[0])),
    ...fixesOf(deferred),
    ...(rollback?.changes.length === 0 ? [toAdvice(rollback, [rollback.command])] : []),
    ...asFixes(advice.filter(isWorthAdding)),
  ]);
  return [...new Map(ranked.map((fix) => [fix.id, fix])).values()].slice(0, MAX_FIXES);
}
