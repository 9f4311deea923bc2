import { formatTogether } from '../../../model/quantity.js';
import { refOf } from '../../../model/reference.js';
import { kinded, named, plain, say } from '../../../model/text.js';
import { creationFailureOf } from '../../facts/creation-failure.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { holderLinks, podShortfalls, raiseQuota, shortfallWords } from './quotas.js';
import { refused } from './refusal.js';

export const quotaExceeded: CauseDefinition = {
  code: 'quota-exceeded',
  meaning: "One more pod would exceed a ResourceQuota of the namespace. The answer names the quota's main users.",
  cure: 'Raise the quota, make the pod smaller, or free what other workloads hold.',
  stages: ['not-created'],
  async find(context) {
    const refusal = await creationFailureOf(context);
    if (!refusal) return undefined;
    const { shortfalls, reported } = await podShortfalls(context, refusal.message);
    const [first] = shortfalls;
    if (!first) return undefined;
    const { quota, resource, needed, hard } = first;
    const [size, limit] = formatTogether(resource, [needed, hard]);
    return refused(refusal, reported, {
      summary:
        needed > hard
          ? say`One pod needs ${plain(size)} of ${resource}, more than the ${plain(limit)} that ${kinded(quota)} allows the whole namespace.`
          : say`Another pod would exceed ${kinded(quota)}: ${shortfallWords(first)}.`,
      links: [
        ...shortfalls.slice(0, 3).map((shortfall) => say`In quota ${named(quota)}, ${shortfallWords(shortfall)}.`),
        ...(await holderLinks(context, first)),
      ],
      root: refOf(quota),
      proposals: [
        ...raiseQuota(context, shortfalls, refusal.missing),
        advise(say`Make this or another workload in the namespace use less of the quota's ${resource}`),
      ],
    });
  },
};
