import { equalities, formatRequirement, meets, type Requirement } from '../../model/labels.js';
import type { Node } from '../../model/node.js';
import { NODE_NAME_FIELD, requiredTermsOf } from '../../model/node-affinity.js';
import { memoize } from '../../util/memo.js';
import type { CauseContext } from '../pipeline/context.js';
import { type Correction, correctionOf, type LabelTally, mayBeMeantBy, tallyLabels } from './label-typos.js';
import { hasBlocker } from './placement.js';

export interface UnmatchedSelector {
  /** All that a node must meet, by the nodeSelector and the most promising affinity term. */
  readonly requirements: readonly Requirement[];
  /** Those of them that no node meets. None means that only their combination fails. */
  readonly impossible: readonly Requirement[];
  readonly corrections: readonly Correction[];
  readonly tally: LabelTally;
}

export function isMetBy(node: Node, requirement: Requirement): boolean {
  return meets(requirement.key === NODE_NAME_FIELD ? { [NODE_NAME_FIELD]: node.name } : node.labels, requirement);
}

/** Set when the pod's nodeSelector and node affinity leave it no node at all. */
export const unmatchedSelector = memoize(
  ({ placement, pod, snapshot }: CauseContext): UnmatchedSelector | undefined => {
    if (placement.all.length === 0 || placement.all.some((verdict) => !hasBlocker(verdict, 'NodeAffinity')))
      return undefined;
    const selector = equalities(pod.spec.nodeSelector);
    const alternatives = (requiredTermsOf(pod.spec) ?? [{}]).map((term) => [
      ...selector,
      ...(term.matchExpressions ?? []),
      ...(term.matchFields ?? []),
    ]);
    const keys = alternatives.flat().map(({ key }) => key);
    const tally = tallyLabels(snapshot.nodes, (key) => keys.some((written) => mayBeMeantBy(written, key)));
    const analyses = alternatives.map((all) => {
      const requirements = [
        ...new Map(all.map((requirement) => [formatRequirement(requirement), requirement])).values(),
      ];
      const impossible = requirements.filter(
        (requirement) => !snapshot.nodes.some((node) => isMetBy(node, requirement)),
      );
      const corrections = impossible.flatMap((requirement) => correctionOf(requirement, tally) ?? []);
      return { requirements, impossible, corrections, tally };
    });
    const uncorrected = ({ impossible, corrections }: UnmatchedSelector) =>
      impossible.length === 0 ? 0.5 : impossible.length - corrections.length;
    return analyses.sort((a, b) => uncorrected(a) - uncorrected(b))[0];
  },
);
