import type { ClusterEvent } from '../../../model/event.js';
import { workloadsLike } from '../../addons/add-on.js';
import { once } from '../../addons/once.js';
import { predecessorEvents } from '../../addons/predecessors.js';

export interface Eviction {
  readonly pod: string;
  readonly node: string | undefined;
  /** The descheduler plugin that chose the pod. */
  readonly strategy: string | undefined;
  readonly at: number;
  readonly count: number;
}

/** Up to this many pods, a namespace's events are cheap enough to read even where no descheduler is in sight. */
const SMALL_NAMESPACE = 100;

function isEviction({ reason, action, message, source }: ClusterEvent): boolean {
  if (reason === 'EvictionFailed' || /failed/i.test(message)) return false;
  return (
    message.includes('sigs.k8s.io/descheduler') ||
    [action, reason].includes('Descheduled') ||
    source.includes('descheduler')
  );
}

/** The descheduler's evictions of this workload's pods, newest first. */
export const findEvictions = once(async (investigation): Promise<Eviction[]> => {
  const { snapshot, namespace, record } = investigation;
  const isInstalled = workloadsLike(snapshot, /descheduler/, ['Deployment', 'CronJob']).length > 0;
  if (!record.owner || !(isInstalled || snapshot.podsIn(namespace).length <= SMALL_NAMESPACE)) return [];
  return (await predecessorEvents(investigation))
    .filter(isEviction)
    .map(({ about, message, reason, lastAt, count }) => ({
      pod: about.name,
      node: /from (\S+) node/.exec(message)?.[1],
      strategy: ['NotSet', 'Descheduled', ''].includes(reason) ? undefined : reason,
      at: lastAt,
      count,
    }));
});
