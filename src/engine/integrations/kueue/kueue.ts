import { z } from 'zod';
import { labelOf } from '../../../model/labels.js';
import { type ObjectRef, podRef, refOf } from '../../../model/reference.js';
import type { Workload } from '../../../model/workload.js';
import { memoize } from '../../../util/memo.js';
import type { Custom } from '../../facts/addons/custom-resources.js';
import {
  Conditions,
  getCustom,
  listCustom,
  OptionalString,
  optionalObject,
  orElse,
} from '../../facts/addons/custom-resources.js';
import type { CauseContext } from '../../pipeline/context.js';

export const KUEUE_API = 'kueue.x-k8s.io/*';
export const GROUP_LABEL = 'kueue.x-k8s.io/pod-group-name';
export const QUEUE_LABEL = 'kueue.x-k8s.io/queue-name';

export const KueueWorkload = z.object({
  spec: optionalObject({
    queueName: OptionalString,
    priority: orElse(z.number(), 0),
    active: orElse(z.boolean(), true),
  }),
  status: optionalObject({
    conditions: Conditions,
    admissionChecks: orElse(
      z.array(z.object({ name: z.string(), state: OptionalString, message: OptionalString })),
      [],
    ),
  }),
});

export type KueueWorkload = Custom<z.infer<typeof KueueWorkload>>;

export const LocalQueue = z.object({
  spec: optionalObject({ clusterQueue: OptionalString, stopPolicy: OptionalString }),
});

const Selector = z.object({
  matchLabels: z.record(z.string(), z.string()).optional(),
  matchExpressions: z
    .array(z.object({ key: z.string(), operator: z.string(), values: z.array(z.string()).optional() }))
    .optional(),
});

const ClusterQueue = z.object({
  spec: optionalObject({
    stopPolicy: OptionalString,
    queueingStrategy: OptionalString,
    namespaceSelector: Selector.nullish(),
  }),
  status: optionalObject({
    conditions: Conditions,
    pendingWorkloads: z.number().optional(),
    admittedWorkloads: z.number().optional(),
  }),
});

export function isQueueGate(name: string): boolean {
  return name.startsWith('kueue.x-k8s.io/');
}

/** What Kueue would queue: the pod itself while it is gated, or a Job that it keeps suspended. */
function heldObject({ stage, pod, record, workload }: CauseContext): ObjectRef | undefined {
  if (stage === 'not-created') return workload?.kind === 'Job' && workload.suspended ? refOf(workload) : undefined;
  return pod.spec.schedulingGates?.some(({ name }) => isQueueGate(name)) ? podRef(record) : undefined;
}

/** Follows a held pod or Job to its Workload, LocalQueue and ClusterQueue; undefined if Kueue does not hold it. */
export const traceKueue = memoize(async (context: CauseContext) => {
  const held = heldObject(context);
  if (!held) return undefined;
  const { namespace, pod, record, snapshot, workload: owner } = context;
  const [workloads, localQueues] = await Promise.all([
    listCustom(context, { apiVersion: KUEUE_API, kind: 'Workload', namespace }, KueueWorkload),
    listCustom(context, { apiVersion: KUEUE_API, kind: 'LocalQueue', namespace }, LocalQueue),
  ]);
  const holders = [held, ...snapshot.ownersOf(record)];
  const group = labelOf(pod.metadata.labels, GROUP_LABEL);
  const workload = workloads.items.find(
    ({ metadata: { name, ownerReferences = [] } }) =>
      name === group ||
      ownerReferences.some((reference) =>
        holders.some(({ kind, name }) => kind === reference.kind && name === reference.name),
      ),
  );
  const label = held.kind === 'Job' ? labelOf(owner?.labels, QUEUE_LABEL) : labelOf(pod.metadata.labels, QUEUE_LABEL);
  if (held.kind === 'Job' && !workload && !label) return undefined;

  const queueName = label || workload?.spec.queueName || undefined;
  const localQueue = localQueues.items.find(({ ref }) => ref.name === queueName);
  const clusterQueueRef = { apiVersion: KUEUE_API, kind: 'ClusterQueue', name: localQueue?.spec.clusterQueue ?? '' };
  const clusterQueue = clusterQueueRef.name ? await getCustom(context, clusterQueueRef, ClusterQueue) : undefined;
  return {
    held,
    workload,
    seesWorkloads: workloads.complete,
    queueName,
    localQueues,
    localQueue,
    clusterQueueRef,
    clusterQueue,
  };
});

export type KueueTrace = NonNullable<Awaited<ReturnType<typeof traceKueue>>>;

export function isQueued({ labels }: Workload): boolean {
  return Boolean(labelOf(labels, QUEUE_LABEL));
}

/** Its events repeat what the Workload's status says, or said. */
export const kueueEvents = ({ events }: CauseContext) => events.filter(({ source }) => source.includes('kueue'));
