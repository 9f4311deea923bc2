import type { ClusterEvent } from '../../../model/event.js';
import { memoize } from '../../../util/memo.js';
import { workloadsLike } from '../../facts/addons/add-on.js';
import { predecessorEvents } from '../../facts/addons/predecessors.js';
import type { CauseContext } from '../../pipeline/context.js';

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

const isInstalled = ({ snapshot }: CauseContext) =>
  workloadsLike(snapshot, /descheduler/, ['Deployment', 'CronJob']).length > 0;

function isEviction({ reason, action, message, source }: ClusterEvent): boolean {
  if (reason === 'EvictionFailed' || /failed/i.test(message)) return false;
  return (
    message.includes('sigs.k8s.io/descheduler') ||
    [action, reason].includes('Descheduled') ||
    source.includes('descheduler')
  );
}

/** The descheduler's evictions of this workload's pods, newest first. */
export const findEvictions = memoize(async (context: CauseContext): Promise<Eviction[]> => {
  const { snapshot, namespace, record } = context;
  if (!record.owner) return [];
  // A pod that has a node is diagnosed without the cluster's Deployments, which take longer to read than these events.
  if (!record.nodeName && snapshot.podsIn(namespace).length > SMALL_NAMESPACE && !isInstalled(context)) return [];
  return (await predecessorEvents(context)).filter(isEviction).map(({ about, message, reason, lastAt, count }) => ({
    pod: about.name,
    node: /from (\S+) node/.exec(message)?.[1],
    strategy: ['NotSet', 'Descheduled', ''].includes(reason) ? undefined : reason,
    at: lastAt,
    count,
  }));
});
