import { labelOf } from '../../../model/labels.js';
import { found } from '../../../model/lookup.js';
import { isActive } from '../../../model/pod.js';
import { timeOf } from '../../../model/raw.js';
import { identityOf, refOf } from '../../../model/reference.js';
import { count, kinded, say, within } from '../../../model/text.js';
import { conditionIs, listCustom } from '../../facts/addons/custom-resources.js';
import type { CauseContext } from '../../pipeline/context.js';
import { advise } from '../../proposals/proposal.js';
import type { KueueTrace } from './kueue.js';
import { GROUP_LABEL, KUEUE_API, KueueWorkload, LocalQueue } from './kueue.js';
import type { Obstacle } from './verdict.js';
import { obstacleIn } from './verdict.js';

const MAX_NAMESPACES = 8;
/** Whatever creates a group has made all its pods by then. */
const GROUP_CREATION = 60_000;

const createdAt = ({ metadata }: KueueWorkload) => timeOf(metadata.creationTimestamp) ?? 0;

/** The Workloads of every namespace that feeds the ClusterQueue; of the pod's own, where the others cannot be listed. */
async function workloadsIn(queueName: string, context: CauseContext, own: KueueTrace): Promise<KueueWorkload[]> {
  const everywhere = await listCustom(context, { apiVersion: KUEUE_API, kind: 'LocalQueue' }, LocalQueue);
  const feeders = [...own.localQueues.items, ...everywhere.items].filter(({ spec }) => spec.clusterQueue === queueName);
  const namespaces = [...new Set(feeders.map(({ ref }) => ref.namespace))].slice(0, MAX_NAMESPACES);
  const lists = await Promise.all(
    namespaces.map((namespace) =>
      listCustom(context, { apiVersion: KUEUE_API, kind: 'Workload', namespace }, KueueWorkload),
    ),
  );
  return lists
    .flatMap(({ items }) => items)
    .filter(({ ref, spec }) =>
      feeders.some((feeder) => feeder.ref.namespace === ref.namespace && feeder.ref.name === spec.queueName),
    );
}

/** A StrictFIFO queue admits nothing past its first waiting Workload, even one that can never be admitted. */
export async function blockedHead(context: CauseContext, trace: KueueTrace): Promise<Obstacle | undefined> {
  const { workload, clusterQueue, clusterQueueRef } = trace;
  if (!workload || (clusterQueue && found(clusterQueue))?.spec.queueingStrategy !== 'StrictFIFO') return undefined;
  const isWaiting = ({ spec, status }: KueueWorkload) =>
    spec.active && !['QuotaReserved', 'Finished'].some((type) => conditionIs(status.conditions, type, 'True'));
  const [head] = (await workloadsIn(clusterQueueRef.name, context, trace))
    .filter(isWaiting)
    .sort((a, b) => b.spec.priority - a.spec.priority || createdAt(a) - createdAt(b));
  const obstacle = head && identityOf(head.ref) !== identityOf(workload.ref) && obstacleIn(head, clusterQueueRef);
  if (!head || !obstacle) return undefined;
  const [owner] = head.metadata.ownerReferences ?? [];
  const root = owner ? refOf({ ...owner, namespace: head.ref.namespace }) : head.ref;
  return {
    reason: say`${kinded(root)} is ahead of it in a ${'StrictFIFO'} queue, and can never be admitted`,
    chain: [
      say`${kinded(clusterQueueRef)} admits strictly in order, whatever quota is free.`,
      within(root.namespace, say`${kinded(root)} is first in line, and ${obstacle.reason}.`),
    ],
    root,
    proposals: [
      advise(say`Delete or mend ${kinded(root)}`),
      advise(say`Set the ${'queueingStrategy'} of ${kinded(clusterQueueRef)} to ${'BestEffortFIFO'}`),
    ],
  };
}

/** Kueue makes a Workload for a group of pods only when all of them exist. */
export function incompleteGroup({ pod, snapshot, namespace, record, now }: CauseContext, { workload }: KueueTrace) {
  const group = labelOf(pod.metadata.labels, GROUP_LABEL);
  const total = Number(labelOf(pod.metadata.annotations, 'kueue.x-k8s.io/pod-group-total-count'));
  if (workload || !group || snapshot.lacks('Pod')) return undefined;
  const members = snapshot.podsMatching(namespace, { matchLabels: { [GROUP_LABEL]: group } }).filter(isActive);
  if (!(members.length < total)) return undefined;
  const deadline = Math.max(record.createdAt, ...members.map(({ createdAt }) => createdAt)) + GROUP_CREATION;
  return {
    reason: say`its group ${group} is incomplete, with ${members.length} of ${count(total, 'pod')}`,
    chain: [say`Kueue queues a group of pods only when all of them exist.`],
    proposals: [advise(say`Create the missing pods of ${group}, or create the group again with the right total count`)],
    deadline,
    isOverdue: now > deadline,
  };
}
