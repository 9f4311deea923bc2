import { count, say } from '../../../model/text.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { describeCounts, editConstraint, skewOf } from './spread.js';

export const spreadTooFewDomains: CauseDefinition = {
  code: 'spread-too-few-domains',
  meaning: "A spread's `minDomains` is higher than the number of domains, so each domain may hold only `maxSkew` pods.",
  cure: 'Add a node in another domain, or lower `minDomains`.',
  stages: ['unscheduled'],
  runsInSimulation: true,
  find(context) {
    const skew = skewOf(context);
    if (!skew?.lacksDomains) return undefined;
    const { key, counts, constraint } = skew;
    const wanted = constraint.minDomains ?? 0;
    return {
      root: context.subject,
      summary: say`The pod's spread wants at least ${wanted} values of ${key} (${'minDomains'}), and its nodes have ${counts.size}. Until there are more, each is capped at ${count(constraint.maxSkew, 'pod')}.`,
      chain: [
        describeCounts(skew),
        say`With fewer domains than ${`minDomains: ${wanted}`}, the missing ones count as empty.`,
      ],
      proposals: [
        {
          title: say`Lower ${'minDomains'} from ${wanted} to ${counts.size}`,
          fidelity: 'relaxes',
          changes: [editConstraint(key, (edited) => Object.assign(edited, { minDomains: counts.size }))],
        },
        advise(say`Add a node with a new value of ${key}`),
      ],
    };
  },
};
