import { found } from '../../../model/lookup.js';
import { isFinished, type Pod } from '../../../model/pod.js';
import { formatQuantity, formatTogether, parseAmount } from '../../../model/quantity.js';
import type { RawPod, ResourceQuota } from '../../../model/raw.js';
import { identityOf, type ObjectRef, podRef, refOf } from '../../../model/reference.js';
import { join, kinded, list, named, plain, say, type Text } from '../../../model/text.js';
import { type QuotaShortfall, quotaCovers, quotaShortfalls, quotaUsageOf } from '../../admission/quota.js';
import { RETRY_DELAY } from '../../admission/retry-delay.js';
import type { CauseContext } from '../../pipeline/context.js';
import { editObject, type Proposal } from '../../proposals/proposal.js';

const MAX_OWNERS_READ = 12;

export async function quotasIn({ lookup, namespace }: CauseContext): Promise<ResourceQuota[] | undefined> {
  return found(await lookup.list<ResourceQuota>({ apiVersion: 'v1', kind: 'ResourceQuota', namespace }));
}

function figuresIn(text = ''): Record<string, string> {
  return Object.fromEntries(text.split(',').map((entry) => entry.trim().split('=')));
}

/**
 * The shortfalls in the API server's answer that still hold. Its `requested` includes what webhooks add to the pod,
 * which no template shows; the rest is taken from the quota as it is now, where that can be read.
 */
export async function reportedShortfalls(context: CauseContext, message: string): Promise<QuotaShortfall[]> {
  const [, name, ...lists] =
    /exceeded quota: (\S+), requested: (\S+), used: (\S+), limited: ([^\s\]]+)/.exec(message) ?? [];
  if (!name) return [];
  const [requested = {}, used, hard] = lists.map(figuresIn);
  const metadata = { namespace: context.namespace, name };
  const asReported: ResourceQuota = {
    apiVersion: 'v1',
    kind: 'ResourceQuota',
    metadata,
    spec: { hard },
    status: { used },
  };
  const quota = ((await quotasIn(context)) ?? [asReported]).find((quota) => quota.metadata.name === name);
  return Object.entries(requested).flatMap(([resource, amount]) => {
    const limit = quota?.spec?.hard?.[resource];
    if (!quota || limit === undefined) return [];
    const [needed, hard] = [parseAmount(resource, amount), parseAmount(resource, limit)];
    const used = parseAmount(resource, quota.status?.used?.[resource] ?? 0);
    return used + needed > hard ? [{ quota, resource, needed, used, hard }] : [];
  });
}

/** The shortfalls of the first quota that has no room for the pod. */
export async function podShortfalls(context: CauseContext, message: string) {
  const reported = /persistentvolumeclaims "/.test(message) ? [] : await reportedShortfalls(context, message);
  const all = reported.length > 0 ? reported : quotaShortfalls(context.pod, (await quotasIn(context)) ?? []);
  return { shortfalls: all.filter(({ quota }) => quota === all[0]?.quota), reported: reported.length > 0 };
}

export function shortfallWords({ resource, needed, used, hard }: QuotaShortfall): Text {
  const [more, taken, limit] = formatTogether(resource, [needed, used, hard]);
  return say`${resource} has ${plain(taken)} of ${plain(limit)} in use, and ${plain(more)} more is needed`;
}

export interface Usage {
  readonly pods: readonly Pod[];
  /** What one of them counts against the quota. */
  readonly each: Readonly<Record<string, bigint>>;
}

/** Replicas are alike, so one pod of each controller is read, of the controllers that ask the most. */
export async function usageOf({ lookup }: CauseContext, quota: ResourceQuota, pods: readonly Pod[]): Promise<Usage[]> {
  const groups = new Map<string, Pod[]>();
  for (const pod of pods.filter((pod) => !isFinished(pod))) {
    const key = pod.owner?.uid ?? pod.uid;
    const group = groups.get(key) ?? [];
    groups.set(key, group);
    group.push(pod);
  }
  const size = (group: Pod[]) => group.length * Number(group[0]?.footprint.requests.memory ?? 1n);
  const largest = [...groups.values()].sort((a, b) => size(b) - size(a)).slice(0, MAX_OWNERS_READ);
  const samples = await Promise.all(largest.map(([pod]) => pod && lookup.get<RawPod>(podRef(pod))));
  return largest.flatMap((group, index) => {
    const sample = samples[index] && found(samples[index]);
    return sample && quotaCovers(quota, sample) ? [{ pods: group, each: quotaUsageOf(sample) }] : [];
  });
}

export function heldIn({ pods, each }: Usage, resource: string): bigint {
  return BigInt(pods.length) * (each[resource] ?? 0n);
}

/** The link that says which workloads use the resource; none when that could not be read. */
export async function holderLinks(context: CauseContext, { quota, resource }: QuotaShortfall): Promise<Text[]> {
  const { snapshot, namespace } = context;
  const holders = new Map<string, { holder: ObjectRef; amount: bigint }>();
  for (const usage of await usageOf(context, quota, snapshot.podsIn(namespace))) {
    const [pod] = usage.pods;
    if (!pod || heldIn(usage, resource) === 0n) continue;
    const holder = snapshot.workloadOf(pod) ?? podRef(pod);
    const amount = (holders.get(identityOf(holder))?.amount ?? 0n) + heldIn(usage, resource);
    holders.set(identityOf(holder), { holder, amount });
  }
  const largest = [...holders.values()].sort((a, b) => Number(b.amount - a.amount));
  const amounts = formatTogether(
    resource,
    largest.map(({ amount }) => amount),
  );
  const shares = largest.map(({ holder }, index) => say`${kinded(holder)} (${plain(amounts[index] ?? '')})`);
  return shares.length > 0 ? [say`Its quota of ${resource} is used by ${list(shares, 3)}.`] : [];
}

/** Room for so many more of what was refused, in every resource that would then be short. */
export function raiseQuota(context: CauseContext, shortfalls: readonly QuotaShortfall[], times: number): Proposal[] {
  const quota = shortfalls[0]?.quota;
  if (!quota) return [];
  const usage = quotaUsageOf(context.pod);
  const raised = Object.entries(quota.spec?.hard ?? {}).flatMap(([resource, hard]) => {
    const needed = shortfalls.find((shortfall) => shortfall.resource === resource)?.needed ?? usage[resource] ?? 0n;
    const total = parseAmount(resource, quota.status?.used?.[resource] ?? 0) + needed * BigInt(times);
    return needed > 0n && total > parseAmount(resource, hard)
      ? [[resource, formatQuantity(resource, total)] as const]
      : [];
  });
  const changes = join(
    raised.map(([resource, amount]) => say`${resource} to ${plain(amount)}`),
    ', ',
  );
  return [
    {
      title: say`In quota ${named(quota)}, raise ${changes}`,
      fidelity: 'relaxes',
      changes: [
        editObject<ResourceQuota>(refOf(quota), ({ spec }) => {
          if (spec) spec.hard = { ...spec.hard, ...Object.fromEntries(raised) };
        }),
      ],
      warnings: [RETRY_DELAY],
    },
  ];
}
