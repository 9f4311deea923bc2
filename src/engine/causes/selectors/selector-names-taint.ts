import { formatRequirement, meets } from '../../../model/labels.js';
import { nodeRef } from '../../../model/reference.js';
import { reservesNode } from '../../../model/taints.js';
import { agree, say } from '../../../model/text.js';
import { nodeNames } from '../../facts/addons/names.js';
import { unmatchedSelector } from '../../facts/unmatched-selector.js';
import { setLabels } from '../../proposals/placement.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

const MOST_TO_LABEL = 10;

export const selectorNamesTaint: CauseDefinition = {
  code: 'selector-names-taint',
  meaning:
    'The pod selects a key and value that its nodes carry only as a taint. Selectors match labels, never taints.',
  cure: 'Give those nodes the label as well.',
  stages: ['unscheduled'],
  find(context) {
    const { impossible = [], corrections = [] } = unmatchedSelector(context) ?? {};
    const [wanted] = impossible;
    if (!wanted || corrections.length > 0) return undefined;
    const tainted = context.snapshot.nodes.flatMap((node) => {
      const taint = node.taints.find((candidate) => candidate.key === wanted.key && reservesNode(candidate));
      const label = { [wanted.key]: taint?.value ?? '' };
      return taint && meets(label, wanted) ? [{ node, label }] : [];
    });
    if (tainted.length === 0) return undefined;
    const nodes = nodeNames(tainted.map(({ node }) => node));
    const requirement = formatRequirement(wanted);
    const have = agree(tainted.length, 'has', 'have');
    const title = say`Label ${nodes} with ${requirement}`;
    const changes = tainted.map(({ node, label }) => setLabels(nodeRef(node.name), label));
    const warnings = [say`A node that replaces one of these gets the label only if its pool sets it.`];
    return {
      root: context.subject,
      summary: say`No node has the label ${requirement}, which the pod selects. ${nodes} ${have} it only as a taint, and selectors match labels.`,
      chain: [
        say`The pod requires the label ${requirement}, and no node has it.`,
        say`${nodes} ${have} a taint of that name, which keeps other pods off but attracts none.`,
      ],
      proposals: [tainted.length > MOST_TO_LABEL ? advise(title) : { title, fidelity: 'corrects', changes, warnings }],
    };
  },
};
