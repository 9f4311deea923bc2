import { parseAmount } from '../../model/quantity.js';
import type { LimitRange, RawPod, ResourceQuota } from '../../model/raw.js';
import { addTo, type Resources } from '../../model/requests.js';
import { kinded, say, type Text } from '../../model/text.js';
import { limitRangeViolations, requestsAboveLimits } from '../admission/limit-range.js';
import { quotaCovers, quotaShortfalls, quotaUsageOf, unmetQuotaDemands } from '../admission/quota.js';

/** A quota's recorded usage can lag behind the pods that exist. `held` is their number and their requests. */
function uncounted({ spec, status }: ResourceQuota, held: Resources): Record<string, bigint> {
  if (spec?.scopes?.length || spec?.scopeSelector) return {};
  const missing = Object.keys(spec?.hard ?? {}).map((name) => {
    const actual = held[name.replace(/^(requests\.|count\/)/, '')] ?? 0n;
    return [name, actual - parseAmount(name, status?.used?.[name] ?? 0)] as const;
  });
  return Object.fromEntries(missing.filter(([, amount]) => amount > 0n));
}

/** A namespace's quotas and limits, followed as simulated pods come and go. */
export class QuotaUsage {
  readonly #shifts = new Map<ResourceQuota, Record<string, bigint>>();

  constructor(
    private readonly quotas: readonly ResourceQuota[],
    private readonly limitRanges: readonly LimitRange[],
    held: Resources,
  ) {
    for (const quota of quotas) this.#shifts.set(quota, uncounted(quota, held));
  }

  /** Why the API server would refuse the pod now. */
  refusal(pod: RawPod): Text | undefined {
    const [excess] = requestsAboveLimits(pod);
    if (excess) return say`the ${excess.resource} request of ${excess.container} would be above its limit`;
    const [violation] = limitRangeViolations(pod, this.limitRanges);
    if (violation)
      return say`${kinded(violation.range)} would refuse the pod (${violation.rule} of ${violation.resource})`;
    const shift = (quota: ResourceQuota, resource: string) => this.#shifts.get(quota)?.[resource] ?? 0n;
    const [over] = [...unmetQuotaDemands(pod, this.quotas), ...quotaShortfalls(pod, this.quotas, shift)];
    return over && say`${kinded(over.quota)} would refuse the pod (${over.resource})`;
  }

  /** Counts the pod in, or with -1 out. */
  book(pod: RawPod, sign: 1n | -1n): void {
    for (const quota of this.quotas.filter((candidate) => quotaCovers(candidate, pod))) {
      const usage = Object.fromEntries(
        Object.entries(quotaUsageOf(pod)).map(([name, amount]) => [name, amount * sign]),
      );
      this.#shifts.set(quota, addTo(this.#shifts.get(quota) ?? {}, usage));
    }
  }
}
