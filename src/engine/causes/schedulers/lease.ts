import type { V1Lease } from '@kubernetes/client-node';
import { found } from '../../../model/lookup.js';
import { type Stored, timeOf } from '../../../model/raw.js';
import type { ObjectRef } from '../../../model/reference.js';
import { flagValue } from '../../facts/addons/flags.js';
import type { Scheduler } from '../../facts/addons/schedulers.js';
import { SCHEDULER_NAMESPACES } from '../../facts/addons/schedulers.js';
import type { CauseContext } from '../../pipeline/context.js';

export interface Lease {
  readonly ref: ObjectRef;
  readonly holder: string;
  /** Since it was last renewed. */
  readonly age: number;
  readonly expired: boolean;
}

const CLOCK_SKEW = 30_000;

export function leaseRef(namespace: string, name: string): ObjectRef {
  return { apiVersion: 'coordination.k8s.io/v1', kind: 'Lease', namespace, name };
}

export const DEFAULT_LEASE = leaseRef('kube-system', 'kube-scheduler');

/** The Lease by which a scheduler elects its leader; undefined when it elects none, or locks another kind of object. */
export function leaseRefOf({ container, config, stock, opaque, names, ref }: Scheduler): ObjectRef | undefined {
  const election = config?.leaderElection;
  const flag = (name: string) => flagValue(container, name);
  const elects = flag('leader-elect') ?? String(election?.leaderElect ?? stock);
  const lock = flag('leader-elect-resource-lock') || election?.resourceLock || 'leases';
  if (elects !== 'true' || !lock.endsWith('leases')) return undefined;
  const name = flag('leader-elect-resource-name') ?? flag('lock-object-name') ?? election?.resourceName;
  const namespace =
    flag('leader-elect-resource-namespace') ?? flag('lock-object-namespace') ?? election?.resourceNamespace;
  if (config || (stock && !opaque)) return leaseRef(namespace || 'kube-system', name || 'kube-scheduler');
  return leaseRef(namespace || ref.namespace, name || names[0] || ref.name);
}

/** Undefined when there is no such Lease, which proves nothing. */
export async function readLease({ lookup, now }: CauseContext, ref: ObjectRef | undefined): Promise<Lease | undefined> {
  const spec = ref && found(await lookup.get<Stored<V1Lease>>(ref))?.spec;
  const renewedAt = timeOf(spec?.renewTime ?? spec?.acquireTime);
  if (!ref || !spec || renewedAt === undefined) return undefined;
  const age = now - renewedAt;
  const expired = age > (spec.leaseDurationSeconds ?? 15) * 1000 + CLOCK_SKEW;
  return { ref, holder: spec.holderIdentity ?? '', age, expired };
}

/** A holder is named after its host name: the pod's, or with hostNetwork the node's. */
export function isHeldBy({ holder }: Lease, { pods, template }: Scheduler): boolean {
  return pods.some(({ name, nodeName }) => holder.startsWith((template.spec.hostNetwork && nodeName) || name));
}

export function readDefaultLease(context: CauseContext): Promise<Lease | undefined> {
  const namespace = SCHEDULER_NAMESPACES.findLast((name) => context.snapshot.podsIn(name).length > 0);
  return readLease(context, namespace ? leaseRef(namespace, DEFAULT_LEASE.name) : DEFAULT_LEASE);
}
