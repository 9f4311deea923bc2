import { formatQuantity, parseAmount } from '../../model/quantity.js';
import type { LimitRange, PodSpec, RawObject, RawPod, ResourceQuota } from '../../model/raw.js';
import { addTo, type Resources } from '../../model/requests.js';
import { kinded, say, type Text } from '../../model/text.js';
import { getOrCompute } from '../../util/memo.js';
import { limitRangeViolations, requestsAboveLimits } from '../admission/limit-range.js';
import type { QuotaShortfall } from '../admission/quota.js';
import {
  isUnscoped,
  objectUsageOf,
  quotaCovers,
  quotaShortfalls,
  quotaUsageOf,
  shortfallsIn,
  unmetQuotaDemands,
} from '../admission/quota.js';

/** A quota's recorded usage can lag behind the pods that exist. `held` is their number and their requests. */
function uncounted(quota: ResourceQuota, held: Resources): Record<string, bigint> {
  const { spec, status } = quota;
  if (!isUnscoped(quota)) return {};
  const missing = Object.keys(spec?.hard ?? {}).map((name) => {
    const actual = held[name.replace(/^(requests\.|count\/)/, '')] ?? 0n;
    return [name, actual - parseAmount(name, status?.used?.[name] ?? 0)] as const;
  });
  return Object.fromEntries(missing.filter(([, amount]) => amount > 0n));
}

/** A namespace's quotas and limits, followed as simulated pods come and go. */
export class QuotaUsage {
  readonly #shifts = new Map<ResourceQuota, Record<string, bigint>>();

  /** Replicas share their spec. */
  readonly #breaches = new Map<PodSpec, Text | undefined>();

  constructor(
    private readonly quotas: readonly ResourceQuota[],
    private readonly limitRanges: readonly LimitRange[],
    held: Resources,
  ) {
    for (const quota of quotas) this.#shifts.set(quota, uncounted(quota, held));
  }

  get hasQuotas(): boolean {
    return this.quotas.length > 0;
  }

  /** The quotas with their usage as it is now. */
  get current(): ResourceQuota[] {
    return this.quotas.map((quota) => {
      const used = Object.keys(quota.spec?.hard ?? {}).map((name) => {
        const amount = parseAmount(name, quota.status?.used?.[name] ?? 0) + this.#shift(quota, name);
        return [name, formatQuantity(name, amount > 0n ? amount : 0n)];
      });
      return { ...quota, status: { hard: quota.spec?.hard, used: Object.fromEntries(used) } };
    });
  }

  /** Why the API server would refuse the pod now, or the claims that are created with it. */
  refusal(pod: RawPod, others: readonly RawObject[] = []): Text | undefined {
    const breach = getOrCompute(this.#breaches, pod.spec, () => this.#limitBrokenBy(pod));
    if (breach || !this.hasQuotas) return breach;
    const [over] = [...unmetQuotaDemands(pod, this.quotas), ...quotaShortfalls(pod, this.quotas, this.#shift)];
    if (over) return say`${kinded(over.quota)} would refuse the pod (${over.resource})`;
    const [short] = this.shortfallsOf(others);
    return short && say`${kinded(short.quota)} would refuse the pod's claim (${short.resource})`;
  }

  /** Where creating these objects, which are not pods, would exceed a quota. */
  shortfallsOf(objects: readonly RawObject[]): QuotaShortfall[] {
    return shortfallsIn(this.quotas.filter(isUnscoped), objectUsageOf(objects), this.#shift);
  }

  /** Counts the pod in, or with -1 out. Its claims outlive it. */
  book(pod: RawPod, sign: 1n | -1n, others: readonly RawObject[] = []): void {
    if (!this.hasQuotas) return;
    for (const quota of this.quotas.filter((candidate) => quotaCovers(candidate, pod))) {
      const usage = Object.entries(quotaUsageOf(pod)).map(([name, amount]) => [name, amount * sign]);
      this.#add(quota, Object.fromEntries(usage));
    }
    this.bookObjects(others);
  }

  bookObjects(objects: readonly RawObject[]): void {
    for (const quota of this.quotas.filter(isUnscoped)) this.#add(quota, objectUsageOf(objects));
  }

  #limitBrokenBy(pod: RawPod): Text | undefined {
    const [excess] = requestsAboveLimits(pod);
    if (excess) return say`the ${excess.resource} request of ${excess.container} would be above its limit`;
    const [violation] = limitRangeViolations(pod, this.limitRanges);
    return (
      violation && say`${kinded(violation.range)} would refuse the pod (${violation.rule} of ${violation.resource})`
    );
  }

  #add(quota: ResourceQuota, usage: Resources): void {
    this.#shifts.set(quota, addTo(this.#shifts.get(quota) ?? {}, usage));
  }

  readonly #shift = (quota: ResourceQuota, resource: string) => this.#shifts.get(quota)?.[resource] ?? 0n;
}
