import { labelOf } from '../../../model/labels.js';
import { agree, NOTHING, say, the } from '../../../model/text.js';
import { nodeNames } from '../../facts/addons/names.js';
import { advise, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { editConstraint, softenSpread, spreadBlocker } from './spread.js';
import { keyMeantBy } from './topology-key.js';

export const spreadLabelMissing: CauseDefinition = {
  code: 'spread-label-missing',
  meaning:
    "A hard topology spread constraint uses a label that the pod's nodes do not have, and a node without it is never eligible.",
  cure: 'Label the nodes, correct the key, or make the constraint a preference.',
  stages: ['unscheduled'],
  runsInSimulation: true,
  find(context) {
    const { blocker, blocked } = spreadBlocker('missing-label', context) ?? {};
    if (!blocker || !blocked) return undefined;
    const { snapshot, subject } = context;
    const key = blocker.topologyKey;
    const isUnheardOf = !snapshot.nodes.some((node) => labelOf(node.labels, key) !== undefined);
    const meant = isUnheardOf ? keyMeantBy(key, snapshot) : undefined;
    const nodes = nodeNames(blocked.map(({ node }) => node));
    const lack = isUnheardOf
      ? say`no node has that label`
      : say`${the(blocked.length, 'node')} with room ${agree(blocked.length, 'lacks', 'lack')} that label`;
    const correction: Proposal[] = meant
      ? [
          {
            title: say`Spread over ${meant} instead of ${key}`,
            fidelity: 'corrects',
            changes: [editConstraint(key, (constraint) => Object.assign(constraint, { topologyKey: meant }))],
          },
        ]
      : [];
    return {
      variant: isUnheardOf ? 'typo' : undefined,
      root: subject,
      summary: say`The pod must spread over ${key}, and ${lack}.${meant ? say` The nodes have ${meant}.` : NOTHING}`,
      chain: [
        say`A topology spread constraint on ${key} is ${'DoNotSchedule'}, so a node without that label is ruled out.`,
        say`The label is missing on ${nodes}.`,
      ],
      proposals: [
        ...correction,
        ...softenSpread(key, context),
        ...(meant ? [] : [advise(say`Label ${nodes} with ${key}`)]),
      ],
    };
  },
};
