import { NONE } from '../../model/intern.js';
import type { Requirement } from '../../model/labels.js';
import { requiredTermsOf, unmetRequirementsOf } from '../../model/node-affinity.js';
import type { Blocker } from './blocker.js';
import type { Filter } from './filter.js';

/** Turns the requirements that a node fails into a blocker, which nodes that fail the same ones share. */
export function blockerPerUnmet(
  blockerOf: (unmet: readonly Requirement[]) => Blocker,
): (unmet: readonly Requirement[]) => readonly Blocker[] {
  const seen: { unmet: readonly Requirement[]; blockers: Blocker[] }[] = [];
  return (unmet) => {
    if (unmet.length === 0) return NONE;
    for (const known of seen) {
      if (known.unmet.length === unmet.length && known.unmet.every((one, at) => one === unmet[at])) {
        return known.blockers;
      }
    }
    const blockers = [blockerOf(unmet)];
    seen.push({ unmet, blockers });
    return blockers;
  };
}

export const nodeAffinity: Filter = ({ pod: { spec } }) => {
  if (!requiredTermsOf(spec) && Object.keys(spec.nodeSelector ?? {}).length === 0) return undefined;
  const unmetOn = unmetRequirementsOf(spec);
  const blockersFor = blockerPerUnmet((unmet) => ({ plugin: 'NodeAffinity', reason: 'not-selected', unmet }));
  return (node) => blockersFor(unmetOn(node));
};
