import type { Requirement } from '../../../model/labels.js';
import { formatRequirement } from '../../../model/labels.js';
import { HOSTNAME_LABEL, isProviderLabel } from '../../../model/node.js';
import { list, plain, say } from '../../../model/text.js';
import { mayHaveLostNodes } from '../../facts/removed-nodes.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Proposal } from '../../proposals/proposal.js';
import { advise, editTemplate } from '../../proposals/proposal.js';
import { replaceRequirement } from './edit-requirement.js';

/** A pod built for another processor or operating system would be placed, and then fail to run. */
export const ESSENTIAL = /kubernetes\.io\/(arch|os)$|^node\.kubernetes\.io\/windows-build$/;

export const formatAll = (requirements: readonly Requirement[]) => list(requirements.map(formatRequirement), 3);

/** Leaves a change of nodes to a person where the pod's own may just have gone: they may be on their way back. */
export async function unlessNodesWereLost(proposals: Proposal[], context: CauseContext): Promise<Proposal[]> {
  const givesUp = ({ fidelity, changes }: Proposal) => changes.length > 0 && fidelity !== 'corrects';
  if (!proposals.some(givesUp) || !(await mayHaveLostNodes(context))) return proposals;
  const byHand = ({ title, warnings = [] }: Proposal) => ({
    ...advise(say`${title}, but only if no such node is coming back`),
    warnings: [...warnings, say`There is no button for this, since nodes that matched may have been removed.`],
  });
  return [...proposals.filter((proposal) => !givesUp(proposal)), ...proposals.filter(givesUp).map(byHand)];
}

export function dropRequirements(requirements: readonly Requirement[], { pod }: CauseContext): Proposal[] {
  // A pod that is pinned to a node for the files on it would start elsewhere without them.
  const isPinnedToData = (key: string) => key === HOSTNAME_LABEL && pod.spec.volumes?.some(({ hostPath }) => hostPath);
  if (requirements.some(({ key }) => ESSENTIAL.test(key) || isPinnedToData(key))) return [];
  return [
    {
      title: say`Stop requiring ${formatAll(requirements)}`,
      fidelity: 'drops',
      changes: requirements.map((requirement) =>
        editTemplate(({ spec }) => replaceRequirement(spec, requirement, undefined)),
      ),
      warnings: [say`The pods may then run on nodes that the author meant to rule out.`],
    },
  ];
}

/** Some labels report a fact about the machine, or are set by its provider: setting one by hand would be a lie. */
export function addNodeWith(requirements: readonly Requirement[]): Proposal {
  const isFact = requirements.some(({ key }) => isProviderLabel(key));
  return advise(say`Add a node with ${formatAll(requirements)}${plain(isFact ? '' : ', or label one')}`);
}
