import { found } from '../../model/lookup.js';
import { isFinished } from '../../model/pod.js';
import { formatQuantity } from '../../model/quantity.js';
import type { LimitRange, RawObject, ResourceQuota } from '../../model/raw.js';
import { addTo, type Resources } from '../../model/requests.js';
import { totalRequests } from '../../model/snapshot.js';
import { groupBy } from '../../util/group.js';
import { isUnscoped, objectUsageOf, quotaCovers, quotaUsageOf, scopesOf } from '../admission/quota.js';
import type { Sources } from '../pipeline/context.js';
import { QuotaUsage } from '../simulation/quota-usage.js';
import { revisionKey } from '../simulation/simulate.js';
import { type Doubt, doubtsOver } from './participant.js';
import type { Specimens } from './specimens.js';

/** A namespace's quotas and LimitRanges. */
export interface Policies {
  readonly doubts: readonly Doubt[];
  readonly hasQuotas: boolean;
  /** Whether a quota's scope turns on preferred affinities, which a pod's record leaves out. */
  readonly needsWholePods: boolean;
  /** As the namespace stands before the change. */
  usage(): QuotaUsage;
}

/** The quota controller counts what exists when a quota is new, or limits something new. `before` is that cluster. */
async function counted(
  quota: ResourceQuota,
  before: Sources['snapshot'],
  specimens: Specimens,
): Promise<ResourceQuota> {
  const uncounted = Object.keys(quota.spec?.hard ?? {}).filter((name) => quota.status?.used?.[name] === undefined);
  if (uncounted.length === 0) return quota;
  const { namespace = '' } = quota.metadata;
  const pods = before.podsIn(namespace).filter((pod) => !isFinished(pod));
  await specimens.read(pods);
  const workloads = before.tables.workloads.by('namespace', namespace);
  const others = [
    ...before.tables.claims.by('namespace', namespace),
    ...workloads.map(({ apiVersion, kind, name }): RawObject => ({ apiVersion, kind, metadata: { name } })),
  ];
  const total: Record<string, bigint> = isUnscoped(quota) ? { ...objectUsageOf(others) } : {};
  for (const alike of groupBy(pods, revisionKey).values()) {
    const specimen = specimens.of(alike[0]);
    const each: Resources = specimen && quotaCovers(quota, specimen) ? quotaUsageOf(specimen) : {};
    for (const [name, amount] of Object.entries(each)) addTo(total, { [name]: amount * BigInt(alike.length) });
  }
  const used = Object.fromEntries(uncounted.map((name) => [name, formatQuantity(name, total[name] ?? 0n)]));
  return { ...quota, status: { ...quota.status, used: { ...quota.status?.used, ...used } } };
}

export async function policiesIn(
  namespace: string,
  { lookup, snapshot }: Pick<Sources, 'lookup' | 'snapshot'>,
  specimens: Specimens,
): Promise<Policies> {
  const [quotaRead, rangeRead] = await Promise.all([
    lookup.list<ResourceQuota>({ apiVersion: 'v1', kind: 'ResourceQuota', namespace }),
    lookup.list<LimitRange>({ apiVersion: 'v1', kind: 'LimitRange', namespace }),
  ]);
  const quotas = await Promise.all((found(quotaRead) ?? []).map((quota) => counted(quota, snapshot, specimens)));
  const held = totalRequests(quotas.length > 0 ? snapshot.podsIn(namespace).filter((pod) => !isFinished(pod)) : []);
  return {
    doubts: [
      ...doubtsOver(quotaRead, "The namespace's quotas"),
      ...doubtsOver(rangeRead, "The namespace's LimitRanges"),
    ],
    hasQuotas: quotas.length > 0,
    needsWholePods: quotas.flatMap(scopesOf).some(({ scopeName }) => scopeName === 'CrossNamespacePodAffinity'),
    usage: () => new QuotaUsage(quotas, found(rangeRead) ?? [], held),
  };
}
