import { formatRequirement } from '../../../model/labels.js';
import { agree, count, list, say } from '../../../model/text.js';
import { isMetBy, unmatchedSelector } from '../../facts/unmatched-selector.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { dropRequirements, unlessNodesWereLost } from './drop-requirements.js';

export const nodeSelectorConflict: CauseDefinition = {
  code: 'node-selector-conflict',
  meaning:
    'Each label that the pod requires is on some node, but no node has them all. `nodeSelector` and node affinity both apply.',
  cure: 'Drop one of the requirements, or add a node that meets them all.',
  stages: ['unscheduled'],
  runsInSimulation: true,
  async find(context) {
    const unmatched = unmatchedSelector(context);
    if (!unmatched || unmatched.impossible.length > 0) return undefined;
    const { snapshot, subject } = context;
    const { requirements } = unmatched;
    if (requirements.length === 0) {
      const summary = say`The pod's required node affinity has only empty terms, and an empty term matches no node.`;
      return {
        variant: 'typo',
        root: subject,
        summary,
        chain: [summary],
        proposals: [advise(say`Remove the empty node affinity`)],
      };
    }
    const decisive = requirements.filter((dropped) =>
      snapshot.nodes.some((node) =>
        requirements.every((requirement) => requirement === dropped || isMetBy(node, requirement)),
      ),
    );
    const clashing = decisive.length > 1 ? decisive : requirements;
    const contradictory = new Set(clashing.map(({ key }) => key)).size === 1;
    const all = list(clashing.map(formatRequirement), 4);
    return {
      variant: contradictory ? 'typo' : undefined,
      root: subject,
      summary: contradictory
        ? say`The pod's selectors contradict each other: they require ${all}, and a label has only one value.`
        : say`No node has ${all} together, as the pod's selectors require; each is met on its own.`,
      chain: [
        say`A node must meet all of ${all}.`,
        ...clashing.slice(0, 4).map((requirement) => {
          const nodes = snapshot.nodes.filter((node) => isMetBy(node, requirement)).length;
          return say`${count(nodes, 'node')} ${agree(nodes, 'meets', 'meet')} ${formatRequirement(requirement)}.`;
        }),
        say`None meets them all.`,
      ],
      proposals: await unlessNodesWereLost(
        [
          ...decisive.slice(0, 3).flatMap((requirement) => dropRequirements([requirement], context)),
          ...(contradictory ? [] : [advise(say`Add a node with ${all}`)]),
        ],
        context,
      ),
    };
  },
};
