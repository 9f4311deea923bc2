import { allows } from '../../model/labels.js';
import { parseAmount } from '../../model/quantity.js';
import type { RawObject } from '../../model/raw.js';
import { containersOf, type RawPod, type ResourceQuota } from '../../model/raw.js';
import { groupOf } from '../../model/reference.js';
import { addTo, limitsOf, type Resources, requestsOf } from '../../model/requests.js';
import { memoize } from '../../util/memo.js';
import { classNameOf, sizeWanted } from '../filters/claims.js';

export interface QuotaShortfall {
  readonly quota: ResourceQuota;
  /** As the quota spells it, such as `limits.cpu`. */
  readonly resource: string;
  readonly needed: bigint;
  readonly used: bigint;
  readonly hard: bigint;
}

const COMPUTE = /^(?:(requests|limits)\.)?(cpu|memory)$/;

/** What one pod counts against a quota, under every name that a quota may use for it. */
export function quotaUsageOf(pod: RawPod): Resources {
  const usage: Record<string, bigint> = { pods: 1n, 'count/pods': 1n };
  for (const [name, amount] of Object.entries(requestsOf(pod))) {
    usage[`requests.${name}`] = amount;
    if (!name.includes('/')) usage[name] = amount;
  }
  for (const [name, amount] of Object.entries(limitsOf(pod))) usage[`limits.${name}`] = amount;
  return usage;
}

function isBestEffort({ spec }: RawPod): boolean {
  return [spec, ...containersOf(spec)].every(({ resources }) =>
    ['cpu', 'memory'].every((name) => !resources?.requests?.[name] && !resources?.limits?.[name]),
  );
}

function hasCrossNamespaceAffinity({ spec }: RawPod): boolean {
  return [spec.affinity?.podAffinity, spec.affinity?.podAntiAffinity]
    .flatMap((rules) => [
      ...(rules?.requiredDuringSchedulingIgnoredDuringExecution ?? []),
      ...(rules?.preferredDuringSchedulingIgnoredDuringExecution ?? []).map((rule) => rule.podAffinityTerm),
    ])
    .some((term) => term.namespaceSelector || term.namespaces?.length);
}

export const scopesOf = memoize(({ spec }: ResourceQuota) => [
  ...(spec?.scopes ?? []).map((scopeName) => ({ scopeName, operator: 'Exists', values: undefined })),
  ...(spec?.scopeSelector?.matchExpressions ?? []),
]);

/** Whether the quota's scopes take in this pod. */
export function quotaCovers(quota: ResourceQuota, pod: RawPod): boolean {
  return scopesOf(quota).every(({ scopeName, operator, values }) => {
    switch (scopeName) {
      case 'Terminating':
      case 'NotTerminating':
        return (pod.spec.activeDeadlineSeconds !== undefined) === (scopeName === 'Terminating');
      case 'BestEffort':
      case 'NotBestEffort':
        return isBestEffort(pod) === (scopeName === 'BestEffort');
      case 'PriorityClass':
        return allows({ key: scopeName, operator, values }, pod.spec.priorityClassName || undefined);
      case 'CrossNamespacePodAffinity':
        return hasCrossNamespaceAffinity(pod);
      default:
        return false;
    }
  });
}

export const isUnscoped = ({ spec }: ResourceQuota) => !spec?.scopes?.length && !spec?.scopeSelector;

const COUNTED_BY_NAME = /^(PersistentVolumeClaim|ConfigMap|Secret|Service)$/;

/** What objects other than pods count against a quota. */
export function objectUsageOf(objects: readonly RawObject[]): Resources {
  const usage: Record<string, bigint> = {};
  for (const object of objects) {
    const [plural, group] = [`${object.kind.toLowerCase()}s`, groupOf(object.apiVersion)];
    addTo(usage, { [`count/${plural}${group && `.${group}`}`]: 1n });
    if (COUNTED_BY_NAME.test(object.kind)) addTo(usage, { [plural]: 1n });
    if (object.kind !== 'PersistentVolumeClaim') continue;
    const [ofClass, size] = [`${classNameOf(object)}.storageclass.storage.k8s.io/`, sizeWanted(object)];
    addTo(usage, { 'requests.storage': size, [`${ofClass}requests.storage`]: size, [ofClass + plural]: 1n });
  }
  return usage;
}

/** Corrects a quota's recorded usage, for simulations. */
type Shift = (quota: ResourceQuota, resource: string) => bigint;

const amountsOf = memoize(({ spec, status }: ResourceQuota) =>
  Object.entries(spec?.hard ?? {}).map(([resource, limit]) => ({
    resource,
    hard: parseAmount(resource, limit),
    recorded: parseAmount(resource, status?.used?.[resource] ?? 0),
  })),
);

export function shortfallsIn(quotas: readonly ResourceQuota[], usage: Resources, shift?: Shift): QuotaShortfall[] {
  const shortfalls: QuotaShortfall[] = [];
  for (const quota of quotas) {
    for (const { resource, hard, recorded } of amountsOf(quota)) {
      const needed = usage[resource] ?? 0n;
      const used = recorded + (shift?.(quota, resource) ?? 0n);
      if (needed > 0n && used + needed > hard) shortfalls.push({ quota, resource, needed, used, hard });
    }
  }
  return shortfalls;
}

/** Where one more such pod would exceed a quota. */
export function quotaShortfalls(pod: RawPod, quotas: readonly ResourceQuota[]) {
  const covering = quotas.filter((quota) => quotaCovers(quota, pod));
  return shortfallsIn(covering, quotaUsageOf(pod));
}

export interface QuotaDemand {
  readonly quota: ResourceQuota;
  readonly field: 'requests' | 'limits';
  readonly resource: string;
  readonly containers: string[];
}

/** A quota on CPU or memory obliges every container to state it. These are the statements that the pod lacks. */
export function unmetQuotaDemands(pod: RawPod, quotas: readonly ResourceQuota[]): QuotaDemand[] {
  if (pod.spec.resources?.requests || pod.spec.resources?.limits) return [];
  return quotas
    .filter((quota) => quotaCovers(quota, pod))
    .flatMap((quota) =>
      Object.keys(quota.spec?.hard ?? {}).flatMap((name) => {
        const [, prefix, resource] = COMPUTE.exec(name) ?? [];
        if (!resource) return [];
        const field = prefix === 'limits' ? 'limits' : 'requests';
        const silent = containersOf(pod.spec).filter((container) => !container.resources?.[field]?.[resource]);
        return silent.length > 0
          ? [{ quota, field, resource, containers: silent.map(({ name }) => name) } as const]
          : [];
      }),
    );
}
