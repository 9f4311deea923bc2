import { formatQuantity, parseAmount } from '../../model/quantity.js';
import type { LimitRange, PodSpec, RawObject, RawPod, ResourceQuota } from '../../model/raw.js';
import type { Resources } from '../../model/requests.js';
import { kinded, say, type Text } from '../../model/text.js';
import { getOrCompute } from '../../util/memo.js';
import { limitRangeViolations, requestsAboveLimits } from '../admission/limit-range.js';
import type { QuotaShortfall } from '../admission/quota.js';
import {
  isUnscoped,
  objectUsageOf,
  quotaCovers,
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

const refusedBy = ({ quota, resource }: Pick<QuotaShortfall, 'quota' | 'resource'>) =>
  say`${kinded(quota)} would refuse the pod (${resource})`;

/** What a pod is charged, and to which quotas. */
interface Charge {
  readonly quotas: readonly ResourceQuota[];
  readonly usage: Resources;
}

/** A namespace's quotas and limits, followed as simulated pods come and go. */
export class QuotaUsage {
  readonly #shifts = new Map<ResourceQuota, Record<string, bigint>>();

  /** Replicas share their spec. */
  readonly #breaches = new Map<PodSpec, Text | undefined>();
  readonly #charges = new Map<PodSpec, Charge>();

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
    const breach = getOrCompute(this.#breaches, pod.spec, () => this.#ruleBrokenBy(pod));
    if (breach || !this.hasQuotas) return breach;
    const { quotas, usage } = this.#chargeOf(pod);
    const [over] = shortfallsIn(quotas, usage, this.#shift);
    if (over || others.length === 0) return over && refusedBy(over);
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
    const { quotas, usage } = this.#chargeOf(pod);
    for (const quota of quotas) this.#add(quota, usage, sign);
    if (others.length > 0) this.bookObjects(others);
  }

  bookObjects(objects: readonly RawObject[]): void {
    for (const quota of this.quotas.filter(isUnscoped)) this.#add(quota, objectUsageOf(objects), 1n);
  }

  #chargeOf(pod: RawPod): Charge {
    return getOrCompute(this.#charges, pod.spec, () => ({
      quotas: this.quotas.filter((quota) => quotaCovers(quota, pod)),
      usage: quotaUsageOf(pod),
    }));
  }

  /** One that the pod breaks however much is in use. */
  #ruleBrokenBy(pod: RawPod): Text | undefined {
    const [excess] = requestsAboveLimits(pod);
    if (excess) return say`the ${excess.resource} request of ${excess.container} would be above its limit`;
    const [violation] = limitRangeViolations(pod, this.limitRanges);
    if (violation)
      return say`${kinded(violation.range)} would refuse the pod (${violation.rule} of ${violation.resource})`;
    const [unmet] = unmetQuotaDemands(pod, this.quotas);
    return unmet && refusedBy(unmet);
  }

  #add(quota: ResourceQuota, usage: Resources, sign: 1n | -1n): void {
    const shifts = this.#shifts.get(quota) ?? {};
    for (const name in quota.spec?.hard) shifts[name] = (shifts[name] ?? 0n) + sign * (usage[name] ?? 0n);
  }

  readonly #shift = (quota: ResourceQuota, resource: string) => this.#shifts.get(quota)?.[resource] ?? 0n;
}
