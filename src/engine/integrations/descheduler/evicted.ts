import { podRef } from '../../../model/reference.js';
import { duration, named, say } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import { findEvictions } from './evictions.js';
import { checksNodeFit } from './strategies.js';

/** A replacement is made at once, or for a StatefulSet when the old pod has ended. */
const REPLACED_WITHIN = 10 * 60_000;

async function find(context: CauseContext): Promise<Finding | undefined> {
  const { record, namespace, now, stage } = context;
  const eviction = (await findEvictions(context)).find(({ at }) => Math.abs(record.createdAt - at) < REPLACED_WITHIN);
  if (!eviction) return undefined;
  const { node, strategy, at } = eviction;
  const from = node ? say` from ${node}` : say``;
  const why = strategy ? say` (${strategy})` : say``;
  const isStranded =
    stage === 'unscheduled' && context.placement.fitting.length === 0 && !(await checksNodeFit(context));
  const summary = say`The pod replaces one that the descheduler evicted${from}${why}.`;
  return {
    variant: 'incidental',
    summary,
    aside: summary,
    chain: [
      say`${duration(now - at)} ago the descheduler evicted ${named(podRef({ namespace, name: eviction.pod }))}${from}.`,
      ...(isStranded
        ? [say`Unless its policy sets ${'nodeFit'}, it does not check that a pod fits anywhere else.`]
        : []),
    ],
    proposals: isStranded
      ? [
          advise(
            say`Set ${'nodeFit: true'} in the descheduler's policy, so that it evicts only pods that fit elsewhere`,
          ),
        ]
      : [],
  };
}

export const evicted: CauseDefinition = {
  code: 'descheduler-evicted',
  meaning: 'The Pending pod replaces one that the descheduler evicted.',
  cure: "Mend what blocks the replacement. `nodeFit: true` in the descheduler's policy keeps it from evicting pods that fit nowhere else.",
  stages: ['unscheduled', 'starting'],
  find,
};
