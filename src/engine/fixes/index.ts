import { identityOf } from '../../model/reference.js';
import { plain, Text } from '../../model/text.js';
import type { CauseContext, CodedFinding } from '../pipeline/context.js';
import type { Fix } from '../pipeline/diagnosis.js';
import type { Change, Proposal } from '../proposals/proposal.js';
import { rollbackOf } from './rollback.js';
import { type Candidate, costOf, type Examine, Search, type Trial } from './search.js';
import { blastRadiusOf, costsAnOutage } from './side-effects.js';
import { toAdvice, toFix } from './to-fix.js';

const MAX_FIXES = 3;
/** The standing of a fix that no finding proposed. */
const LAST_RESORT = 99;

interface Lead extends Candidate {
  readonly proposals: readonly [Proposal];
}

/** Every proposal that may be pursued. Findings of one rank stand equal, so that fidelity decides among them. */
function leadsOf(findings: readonly CodedFinding[], { subject }: CauseContext): Lead[] {
  const ranks = [...new Set(findings.map(({ rank }) => rank))];
  const changesSubject = (change: Change) =>
    change.type === 'template'
      ? !change.of
      : change.type === 'object' && identityOf(change.target) === identityOf(subject);
  return findings.flatMap((origin) => {
    const isSpared = !origin.sparesTemplate && findings.some((finding) => finding.sparesTemplate);
    return (origin.proposals ?? [])
      .filter((proposal) => !isSpared || !(proposal.question || proposal.changes.some(changesSubject)))
      .map((proposal) => ({ origin, standing: ranks.indexOf(origin.rank), proposals: [proposal] as const }));
  });
}

/** A person's entry, tried like any other proposal. The fix keeps its question, with the reason if it was refused. */
async function answered(
  lead: Lead,
  value: string,
  findings: readonly CodedFinding[],
  context: CauseContext,
  examine: Examine,
): Promise<Fix<Text>> {
  const asking = toAdvice(lead.proposals[0]);
  const question = asking.question && { ...asking.question, initial: value };
  const refused = (error: Text) => ({ ...asking, question: question && { ...question, error } });
  const answer = lead.proposals[0].question?.answer(value);
  if (!answer || answer instanceof Text) return refused(answer ?? plain('That value cannot be used.'));
  const trials = await new Search(context, examine).run([{ ...lead, proposals: [answer] }]);
  const trial = trials.find(({ works }) => works) ?? trials[0];
  if (!trial) return refused(plain('That value changes nothing that may be changed.'));
  const fix = await toFix(trial, findings, context);
  return fix.proof === 'unproven' ? refused(fix.outcome) : { ...fix, question };
}

/** Once the author's intent can be restored, giving part of it up is not worth a reader's time. */
function worthShowing(trials: readonly Trial[]): Trial[] {
  const working = trials.filter(({ works }) => works);
  const isRestored = working.some(
    ({ proposals }) => proposals[0]?.fidelity === 'corrects' && proposals.every(({ fidelity }) => fidelity !== 'drops'),
  );
  const kept = working.filter(
    ({ proposals }) => !isRestored || proposals.every(({ fidelity }) => fidelity !== 'drops'),
  );
  const ranked = kept.sort(
    (a, b) =>
      Math.floor(costOf(a) / 100) - Math.floor(costOf(b) / 100) ||
      blastRadiusOf(a) - blastRadiusOf(b) ||
      costOf(a) - costOf(b),
  );
  // A correction is right even where it is not enough.
  const insufficient = trials.filter(
    ({ works, proposals: [first] }) => !works && (first?.fidelity === 'corrects' || first?.assumption),
  );
  return [...ranked, ...insufficient];
}

/** At most three, best first: the proven, then the unproven, with a place kept for the leading cause's advice. */
export async function findFixes(
  context: CauseContext,
  findings: readonly CodedFinding[],
  examine: Examine,
): Promise<Fix<Text>[]> {
  const [first] = findings;
  if (!first) return [];
  const leads = leadsOf(findings, context);
  const { entered } = context.options;
  const asked = entered && leads.find(({ proposals: [{ question }] }) => question?.id === entered.id);
  if (asked) return [await answered(asked, entered.value, findings, context, examine)];

  const isTemplateSuspect = !first.waiting && !findings.some((finding) => finding.sparesTemplate);
  const rollback = isTemplateSuspect ? await rollbackOf(context) : undefined;
  const hasChanges = ({ proposals: [proposal] }: Lead) => proposal.changes.length > 0;
  const lastResort: Lead[] = rollback ? [{ origin: undefined, standing: LAST_RESORT, proposals: [rollback] }] : [];
  const trials = await new Search(context, examine).run([...leads, ...lastResort].filter(hasChanges));
  const shown = worthShowing(trials).slice(0, MAX_FIXES);
  const tried = await Promise.all(shown.map((trial) => toFix(trial, findings, context)));
  const proven = tried.filter(({ proof }) => proof !== 'unproven');
  const advice = leads.filter((lead) => !hasChanges(lead));
  const [leading] = advice.filter(({ origin }) => origin === first);
  const others = advice.filter(
    (lead) =>
      lead !== leading &&
      (lead.origin === first || (!first.waiting && (proven.length === 0 || lead.proposals[0].question))),
  );
  const ranked = [
    ...(leading && shown[0] && costsAnOutage(shown[0]) ? [toAdvice(leading.proposals[0])] : []),
    ...proven.slice(0, leading ? MAX_FIXES - 1 : MAX_FIXES),
    ...tried.filter(({ proof }) => proof === 'unproven').slice(0, proven.length > 0 ? 0 : MAX_FIXES - 1),
    ...(leading ? [toAdvice(leading.proposals[0])] : []),
    ...(rollback?.changes.length === 0 ? [toAdvice(rollback, [rollback.command])] : []),
    ...others.map(({ proposals: [proposal] }) => toAdvice(proposal)),
  ];
  return [...new Map(ranked.map((fix) => [fix.id, fix])).values()].slice(0, MAX_FIXES);
}
