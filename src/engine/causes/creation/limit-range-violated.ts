import { found } from '../../../model/lookup.js';
import type { LimitRange, PodTemplate, RawPod } from '../../../model/raw.js';
import { kinded, say } from '../../../model/text.js';
import { creationFailureOf } from '../../facts/creation-failure.js';
import { authoredTemplate } from '../../facts/template.js';
import { advise, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { type Breach, breachesOf } from './limit-ranges.js';
import { refused } from './refusal.js';
import { setResources, settingWords } from './resource-edits.js';

const WORDINGS =
  /(maximum|minimum) \S+ usage per (Container|Pod)|limit to request ratio|less than or equal to \S+ limit/;

/** Offered only if the pod then meets every rule: one value can be caught between two. */
function comply(pod: RawPod, breaches: readonly Breach[], ranges: readonly LimitRange[]): Proposal[] {
  const settings = breaches.flatMap(({ cure }) => cure);
  const change = setResources(settings);
  const after = structuredClone(pod);
  if (change.type === 'template') change.edit(after as PodTemplate);
  if (breachesOf(after, undefined, ranges).length > 0) return [];
  const lowers = breaches.some((breach) => breach.lowers);
  return [
    {
      title: say`Set ${settingWords(settings)}`,
      fidelity: lowers ? 'relaxes' : 'adds',
      changes: [change],
      warnings: lowers
        ? [say`The container gets less than it asked for, and may be throttled or killed for memory.`]
        : [],
    },
  ];
}

export const limitRangeViolated: CauseDefinition = {
  code: 'limit-range-violated',
  meaning:
    "The pod's resources break a LimitRange's minimum, maximum or ratio, or its default limit is below the request.",
  cure: 'Bring the values within the range, or change the LimitRange.',
  stages: ['not-created'],
  async find(context) {
    const { lookup, namespace, pod } = context;
    const refusal = await creationFailureOf(context);
    const ranges = refusal && found(await lookup.list<LimitRange>({ apiVersion: 'v1', kind: 'LimitRange', namespace }));
    if (!refusal || !ranges?.length) return undefined;
    const breaches = breachesOf(pod, await authoredTemplate(context), ranges);
    const [first] = breaches;
    if (!first) return undefined;
    return refused(refusal, WORDINGS.test(refusal.message), {
      summary: say`The pod is refused because ${kinded(first.range)} ${first.words}.`,
      links: breaches.slice(0, 4).map(({ range, words }) => say`${kinded(range)} ${words}.`),
      proposals: [...comply(pod, breaches, ranges), advise(say`Change ${kinded(first.range)} to allow this size`)],
    });
  },
};
