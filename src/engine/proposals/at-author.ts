import { isPending } from '../../model/pod.js';
import type { PodTemplate } from '../../model/raw.js';
import { podRef } from '../../model/reference.js';
import { say, Text } from '../../model/text.js';
import type { AdmittedField } from '../facts/authors/admitted.js';
import { type Blame, touches } from '../facts/authors/blame.js';
import { type FieldChange, fieldChanges, fieldId, setField } from '../facts/authors/pod-fields.js';
import type { CauseContext } from '../pipeline/context.js';
import { advise, type Change, type Proposal } from './proposal.js';

/** What the proposal's changes to the template are meant to do to this pod. */
export function intendedChanges({ changes }: Proposal, pod: PodTemplate): FieldChange[] {
  const edits = changes.flatMap((change) => (change.type === 'template' && !change.of ? [change] : []));
  if (edits.length === 0) return [];
  const copy = structuredClone({ metadata: { labels: pod.metadata?.labels }, spec: pod.spec });
  for (const { edit } of edits) edit(copy);
  return fieldChanges(pod.spec, copy.spec);
}

/** A question stands for the proposal that its suggested answer would give. */
export function sampleOf(proposal: Proposal): Proposal {
  const answer = proposal.question?.answer(proposal.question.initial);
  return answer === undefined || answer instanceof Text ? proposal : answer;
}

export function touchedBy(proposal: Proposal, fields: readonly AdmittedField[], pod: PodTemplate): AdmittedField[] {
  const wanted = fields.length > 0 ? intendedChanges(sampleOf(proposal), pod) : [];
  return fields.filter((field) => wanted.some((change) => touches(change, field, proposal.fidelity === 'corrects')));
}

/** A pod keeps what it was admitted with, so the stuck ones have to be made again. */
function replacements({ workload, snapshot }: CauseContext): Change[] {
  if (!workload || workload.kind === 'Job' || workload.kind === 'CronJob') return [];
  const stuck = snapshot.podsOf(workload).filter((pod) => isPending(pod) && !pod.nodeName);
  return stuck.map((pod): Change => ({ type: 'delete', target: podRef(pod) }));
}

/** The same change, made where the value comes from; advice where that cannot be edited. */
function atAuthor(proposal: Proposal, { author, fields }: Blame, context: CauseContext): Proposal {
  const intended = intendedChanges(proposal, context.pod);
  const isIntended = (field: AdmittedField) => intended.some((change) => fieldId(change) === fieldId(field));
  const replaced = fields.filter((field) => !isIntended(field)).map((field) => ({ ...field, value: undefined }));
  // A corrected label or toleration is a new field beside the one that goes.
  const isOwn = (change: FieldChange) =>
    fields.some(
      (field) =>
        fieldId(field) === fieldId(change) ||
        (field.section === change.section && change.section !== 'requests' && change.before === undefined),
    );
  const wanted = intended.filter(isOwn);
  const edit = author.change?.([...replaced, ...wanted]);
  if (!edit) return advise(author.advise(fields, wanted));
  const others = intended.filter((change) => !isOwn(change));
  const inTemplate: Change = {
    type: 'template',
    edit({ spec }) {
      for (const change of others) setField(spec, change);
    },
  };
  const deletions = replacements(context);
  const stale = say`The stuck pod keeps the old value, so it has to be created again afterwards.`;
  return {
    ...proposal,
    ...edit,
    title: say`${proposal.title}, in ${author.name}`,
    assumption: edit.assumption ?? proposal.assumption,
    changes: [...edit.changes, ...(others.length > 0 ? [inTemplate] : []), ...deletions],
    warnings: [...(edit.warnings ?? []), ...(proposal.warnings ?? []), ...(deletions.length > 0 ? [] : [stale])],
    settlesTo: proposal.settlesTo ?? [],
    lastResort: false,
    admits({ spec }) {
      for (const change of wanted) setField(spec, change);
    },
  };
}

function blameFor(proposal: Proposal, blames: readonly Blame[], { pod }: CauseContext): Blame | undefined {
  const touched = blames
    .map(({ author, fields }) => ({ author, fields: touchedBy(proposal, fields, pod) }))
    .filter(({ fields }) => fields.length > 0);
  return touched.find(({ author }) => !author.yields) ?? touched[0];
}

function asking(
  proposal: Proposal,
  question: NonNullable<Proposal['question']>,
  blames: readonly Blame[],
  context: CauseContext,
): Proposal[] {
  const sample = sampleOf(proposal);
  const blame = sample === proposal ? blames[0] : blameFor(sample, blames, context);
  if (!blame) return [proposal];
  // How far to cut a request is its author's call, but nobody chose this one for this pod.
  const suggested = sample === proposal ? [] : [atAuthor(sample, blame, context)];
  if (blame.author.yields) return [...suggested, proposal];
  if (!blame.author.change || suggested[0]?.changes.length === 0) return suggested;
  const answer = (value: string) => {
    const given = question.answer(value);
    const moved = given instanceof Text ? given : atAuthor(given, blame, context);
    return moved instanceof Text || moved.changes.length > 0 ? moved : say`${moved.title}.`;
  };
  const title = say`${proposal.title}, in ${blame.author.name}`;
  return [...suggested, { ...proposal, title, question: { ...question, answer } }];
}

/** The proposal, or what takes its place if it would change a field that one of these authors writes. */
export function redirected(proposal: Proposal, blames: readonly Blame[], context: CauseContext): Proposal[] {
  if (proposal.question) return asking(proposal, proposal.question, blames, context);
  const blame = blameFor(proposal, blames, context);
  if (!blame) return [proposal];
  return [atAuthor(proposal, blame, context), ...(blame.author.yields ? [proposal] : [])];
}
