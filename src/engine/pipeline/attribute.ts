import { kinded, list, namesKind, render, say, type Text } from '../../model/text.js';
import { type AdmittedField, admittedFields } from '../facts/authors/admitted.js';
import { type Blame, blockingFields, byAuthor } from '../facts/authors/blame.js';
import { describeAuthorship } from '../facts/authors/describe.js';
import { amountIn, fieldId, fieldsOf, isQuantity, isSameValue } from '../facts/authors/pod-fields.js';
import { familyOf } from '../facts/owners/family.js';
import { isCustomKind } from '../facts/owners/top-owner.js';
import { fieldsAtOwner } from '../fixes/owner/at-owner.js';
import { intendedChanges, redirected, sampleOf, touchedBy } from '../proposals/at-author.js';
import { advise, type Proposal } from '../proposals/proposal.js';
import type { CauseContext } from './context.js';
import type { RankedFinding } from './finding.js';
import { CAUSES } from './rank.js';
import { MAX_SUMMARY } from './render-for-viewer.js';

/** An injected request below this share of the pod's is only the last straw, and the pod's own may give way instead. */
const MINOR_PERCENT = 20n;

const JUDGES_VERDICTS = new Set(CAUSES.filter((cause) => cause.runsInSimulation).map(({ code }) => code));

/** Whether the proposal shrinks the pod's own containers to make up for a large request that someone else added. */
function makesUpFor({ author, fields }: Blame, proposal: Proposal, { pod, record }: CauseContext): boolean {
  const [{ section, key } = { section: '', key: '' }] = fields;
  if (author.yields || section !== 'requests' || touchedBy(proposal, fields, pod).length > 0) return false;
  const added = fields.reduce((sum, field) => sum + (field.key === key ? amountIn(field) : 0n), 0n);
  const isLarge = added * 100n >= (record.footprint.requests[key] ?? 0n) * MINOR_PERCENT;
  return (
    isLarge &&
    intendedChanges(sampleOf(proposal), pod).some((change) => change.section === section && change.key === key)
  );
}

function proposalsAfter(finding: RankedFinding, blames: readonly Blame[], context: CauseContext): Proposal[] {
  const kept = (finding.proposals ?? []).filter((each) => !blames.some((blame) => makesUpFor(blame, each, context)));
  const moved = kept.flatMap((proposal) => redirected(proposal, blames, context));
  const own = moved.filter((proposal) => !kept.includes(proposal));
  const rest = moved.filter((proposal) => kept.includes(proposal));
  // Dropping a label is a last resort, so there the author's advice is still worth having.
  const cures = ({ question, changes, fidelity }: Proposal) =>
    !question && (changes.length === 0 || fidelity !== 'drops' || blames.some(({ fields }) => fields.some(isQuantity)));
  const advice =
    own.some(cures) || finding.waiting ? [] : blames.map(({ author, fields }) => advise(author.advise(fields, [])));
  return [...own.filter(({ question }) => !question), ...advice, ...rest, ...own.filter(({ question }) => question)];
}

function withAuthors(finding: RankedFinding, blames: readonly Blame[], context: CauseContext): RankedFinding {
  const names = (text: Text) => (blame: Blame) => render(text).includes(render(blame.author.name));
  const sentence = ({ author, fields }: Blame) => describeAuthorship(author, fields);
  const unsaid = blames.filter((blame) => !finding.chain.some((link) => names(link)(blame))).map(sentence);
  const [first] = blames.filter((blame) => !names(finding.summary)(blame)).map(sentence);
  const summary = first && say`${finding.summary} ${first}`;
  return {
    ...finding,
    root: blames[0]?.author.root ?? finding.root,
    summary: summary && render(summary).length <= MAX_SUMMARY ? summary : finding.summary,
    aside: finding.aside ?? first,
    chain: [...finding.chain, ...unsaid],
    proposals: finding.keepsTemplate ? finding.proposals : proposalsAfter(finding, blames, context),
  };
}

/** A pod's spec is no use to someone who edits a custom resource, so a finding that would change it names that. */
async function withOwner(finding: RankedFinding, context: CauseContext): Promise<RankedFinding> {
  const { proposals = [], chain } = finding;
  const changesTemplate = ({ question, changes }: Proposal) =>
    question !== undefined || changes.some((change) => change.type === 'template' && !change.of);
  const { owner } = proposals.some(changesTemplate) ? await familyOf(context) : {};
  if (!owner || !isCustomKind(owner)) return finding;
  const inOwner = (proposal: Proposal) =>
    proposal.question && !namesKind(proposal.title)
      ? { ...proposal, title: say`${proposal.title}, in ${kinded(owner)}` }
      : proposal;
  const [first] = proposals.filter(changesTemplate).map(sampleOf);
  const fields = first && context.options.fixes !== false ? await fieldsAtOwner(first, owner, context) : [];
  const link =
    fields.length > 0
      ? say`The pod is generated from ${kinded(owner)}, which sets this in ${list(fields, 2)}.`
      : say`The pod is generated from ${kinded(owner)}, so that is where its settings are changed.`;
  return { ...finding, chain: [...chain, link], proposals: proposals.map(inOwner) };
}

/** In a simulation, the fields that the new pod still has as the live one did. */
function stillIn({ pod }: CauseContext, fields: readonly AdmittedField[]): AdmittedField[] {
  const values = new Map(fieldsOf(pod.spec).map((field) => [fieldId(field), field.value]));
  return fields.filter((field) => isSameValue(field, values.get(fieldId(field))));
}

async function withAdmission(
  findings: readonly RankedFinding[],
  context: CauseContext,
  origin: CauseContext,
): Promise<RankedFinding[]> {
  const admitted = findings.length > 0 ? stillIn(context, await admittedFields(origin)) : [];
  if (admitted.length === 0) return [...findings];
  const touched = findings.map(({ proposals = [] }) =>
    proposals.flatMap((each) => touchedBy(each, admitted, context.pod)),
  );
  const blocking = origin === context ? await blockingFields(context) : [];
  const untouched = blocking.filter((field) => !touched.flat().includes(field));
  const symptom =
    findings.find(({ code }) => JUDGES_VERDICTS.has(code)) ??
    findings.find(({ lacksRoom, autoscalerRefused }) => lacksRoom || autoscalerRefused);
  return Promise.all(
    findings.map(async (finding, index) => {
      const fields = new Set([...(finding === symptom ? untouched : []), ...(touched[index] ?? [])]);
      return fields.size > 0 ? withAuthors(finding, await byAuthor([...fields], origin), context) : finding;
    }),
  );
}

/**
 * Causes take the pod as they find it. Here, a finding about a field that was written at admission gets the name of its
 * author, and its proposals go to that author instead of the template. `origin` is the real pod behind a simulated one.
 */
export async function attribute(
  findings: readonly RankedFinding[],
  context: CauseContext,
  origin: CauseContext,
): Promise<RankedFinding[]> {
  const attributed = await withAdmission(findings, context, origin);
  return origin === context ? Promise.all(attributed.map((finding) => withOwner(finding, context))) : attributed;
}
