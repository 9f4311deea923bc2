import { formatSelector } from '../../../model/labels.js';
import type { PodAffinityTerm, PodSpec } from '../../../model/raw.js';
import { plain, say } from '../../../model/text.js';
import { domainWord } from '../../node-report/describe-blocker.js';
import { type Change, editTemplate, type Proposal } from '../../proposals/proposal.js';

export type AffinityKind = 'podAffinity' | 'podAntiAffinity';

export function requiredTerms(spec: PodSpec, kind: AffinityKind): PodAffinityTerm[] {
  return spec.affinity?.[kind]?.requiredDuringSchedulingIgnoredDuringExecution ?? [];
}

/** A term has no name. Its position is trusted only while the template still has the same key there. */
function termAt(spec: PodSpec, kind: AffinityKind, index: number, seen: PodAffinityTerm): PodAffinityTerm | undefined {
  const term = requiredTerms(spec, kind)[index];
  return term?.topologyKey === seen.topologyKey ? term : undefined;
}

export function editTerm(
  kind: AffinityKind,
  index: number,
  seen: PodAffinityTerm,
  edit: (term: PodAffinityTerm) => void,
): Change {
  return editTemplate(({ spec }) => {
    const term = termAt(spec, kind, index, seen);
    if (term) edit(term);
  });
}

export function softenTerm(kind: AffinityKind, index: number, seen: PodAffinityTerm): Proposal {
  const soften = editTemplate(({ spec }) => {
    const podAffinityTerm = termAt(spec, kind, index, seen);
    const rules = spec.affinity?.[kind];
    if (!podAffinityTerm || !rules) return;
    const kept = requiredTerms(spec, kind).filter((term) => term !== podAffinityTerm);
    rules.requiredDuringSchedulingIgnoredDuringExecution = kept.length > 0 ? kept : undefined;
    rules.preferredDuringSchedulingIgnoredDuringExecution = [
      ...(rules.preferredDuringSchedulingIgnoredDuringExecution ?? []),
      { weight: 100, podAffinityTerm },
    ];
  });
  const isAnti = kind === 'podAntiAffinity';
  return {
    title: say`Make the ${plain(isAnti ? 'anti-affinity' : 'affinity')} to ${formatSelector(seen.labelSelector)} a preference`,
    fidelity: 'relaxes',
    changes: [soften],
    warnings: [
      isAnti
        ? say`Those pods may then share a ${domainWord(seen.topologyKey)}, and fail together.`
        : say`The pod may then be placed apart from the pods that it was meant to be beside.`,
    ],
  };
}
