import type { ObjectRef } from '../../model/reference.js';
import { Text, within } from '../../model/text.js';
import type { Proposal } from '../proposals/proposal.js';
import type { RankedFinding } from './finding.js';

function redirect(proposal: Proposal, owner: ObjectRef): Proposal {
  const { question } = proposal;
  const mark = (text: Text) => within(owner.namespace, text);
  return {
    ...proposal,
    title: mark(proposal.title),
    // What admission would do to another workload's pods is not simulated.
    admits: undefined,
    warnings: proposal.warnings?.map(mark),
    changes: proposal.changes.map((change) =>
      change.type === 'template' ? { ...change, of: change.of ?? owner } : change,
    ),
    question: question && {
      ...question,
      answer: (value) => {
        const answer = question.answer(value);
        return answer instanceof Text ? answer : redirect(answer, owner);
      },
    },
  };
}

/** A finding about `owner`, made fit to stand in the diagnosis of another pod. */
export function linkedFinding(finding: RankedFinding, owner: ObjectRef): RankedFinding {
  const mark = (text: Text) => within(owner.namespace, text);
  return {
    ...finding,
    summary: mark(finding.summary),
    chain: finding.chain.map(mark),
    evidence: finding.evidence?.map(mark),
    proposals: finding.proposals?.map((proposal) => redirect(proposal, owner)),
  };
}
