import { formatQuantity, parseAmount } from '../../../model/quantity.js';
import type { LimitRange, PodTemplate, RawPod } from '../../../model/raw.js';
import { containerIn } from '../../../model/requests.js';
import { plain, say, type Text } from '../../../model/text.js';
import { type LimitRangeViolation, limitRangeViolations, requestsAboveLimits } from '../../admission/limit-range.js';
import type { ResourceSetting } from './resource-edits.js';

export interface Breach {
  readonly range: LimitRange;
  /** Completes a sentence that starts with the LimitRange's name. */
  readonly words: Text;
  /** The nearest values that comply; none for a rule on the whole pod. */
  readonly cure: ResourceSetting[];
  /** The cure gives the container less than its author asked for. */
  readonly lowers?: boolean;
}

type Field = ResourceSetting['field'];

const amountWords = (resource: string, amount: bigint) => plain(formatQuantity(resource, amount));

function setTo({ container, resource }: { container?: string; resource: string }, fields: Field[], amount: bigint) {
  const value = formatQuantity(resource, amount);
  return container ? fields.map((field) => ({ container, field, resource, value })) : [];
}

function ratioBreach(violation: LimitRangeViolation, who: Text): Breach {
  const { range, resource, bound, request, limit } = violation;
  // Read as CPU, a ratio comes in thousandths.
  const ratio = parseAmount('cpu', bound);
  const rule = say`caps the ratio of ${resource} limit to request at ${Number(ratio) / 1000}`;
  if (!request || !limit) return { range, words: say`${rule}, and ${who} does not state both`, cure: [] };
  const step = resource === 'cpu' ? 1n : 1n << 20n;
  const least = ((limit * 1000n + ratio * step - 1n) / (ratio * step)) * step;
  return {
    range,
    words: say`${rule}, and ${who} has ${amountWords(resource, limit)} to ${amountWords(resource, request)}`,
    cure: setTo(violation, ['requests'], least < limit ? least : limit),
  };
}

function breachOf(violation: LimitRangeViolation): Breach {
  const { range, container, resource, rule, bound, request, limit } = violation;
  const who = container ? say`container ${container}` : plain('the pod');
  if (rule === 'maxLimitRequestRatio') return ratioBreach(violation, who);
  const edge = parseAmount(resource, bound);
  const [noun, amount] = rule === 'max' ? ['limit', limit] : ['request', request];
  const has = amount === undefined ? plain(`no ${noun}`) : say`a ${plain(noun)} of ${amountWords(resource, amount)}`;
  const beyond = (value: bigint | undefined) => value !== undefined && (rule === 'max' ? value > edge : value < edge);
  const fields = (['limits', 'requests'] as const).filter((field) => beyond(field === 'limits' ? limit : request));
  return {
    range,
    words: say`sets a ${plain(`${rule}imum`)} of ${amountWords(resource, edge)} ${resource} per ${plain(container ? 'container' : 'pod')}, and ${who} has ${has}`,
    cure: setTo(violation, fields, edge),
    lowers: rule === 'max',
  };
}

function defaultBreaches(pod: RawPod, authored: PodTemplate | undefined, ranges: readonly LimitRange[]): Breach[] {
  return requestsAboveLimits(pod).flatMap((excess) => {
    const { container, resource, request, limit } = excess;
    const range = ranges.find(({ spec }) =>
      spec?.limits.some((item) => item.default?.[resource] ?? item.max?.[resource]),
    );
    if (!range || (authored && containerIn(authored.spec, container)?.resources?.limits?.[resource])) return [];
    const words = say`gives container ${container} a default ${resource} limit of ${amountWords(resource, limit)}, which is below its request of ${amountWords(resource, request)}`;
    return [{ range, words, cure: setTo(excess, ['limits'], request) }];
  });
}

/** `pod` has the defaults filled in; `authored` shows which values are its author's. */
export function breachesOf(pod: RawPod, authored: PodTemplate | undefined, ranges: readonly LimitRange[]): Breach[] {
  return [...defaultBreaches(pod, authored, ranges), ...limitRangeViolations(pod, ranges).map(breachOf)];
}
