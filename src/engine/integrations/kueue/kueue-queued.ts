import { found } from '../../../model/lookup.js';
import { lastWriteTo } from '../../../model/raw.js';
import { count, kinded, plain, quote, say, type Text } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { conditionIs } from '../../facts/addons/custom-resources.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { type KueueTrace, kueueEvents, traceKueue } from './kueue.js';
import { incompleteGroup } from './queue-order.js';

function awaited({ workload, seesWorkloads }: KueueTrace): Text {
  if (!workload) return seesWorkloads ? say`it has made no Workload for it yet` : say`its Workload could not be read`;
  const { conditions, admissionChecks } = workload.status;
  if (conditionIs(conditions, 'Admitted', 'True')) return say`it is admitted, and about to be released`;
  const check = admissionChecks.find(({ state }) => state !== 'Ready');
  if (check && conditionIs(conditions, 'QuotaReserved', 'True')) {
    return say`it has quota, and waits for the admission check ${check.name}${check.message ? say`: ${quote(check.message)}` : say``}`;
  }
  const unreserved = conditionIs(conditions, 'QuotaReserved', 'False');
  return unreserved?.message ? say`it waits for quota: ${quote(unreserved.message)}` : say`it waits its turn for quota`;
}

/** Kueue makes a Workload, and releases an admitted one, within seconds. */
const REACTION_TIME = 5 * 60_000;

function isInLine({ workload, seesWorkloads }: KueueTrace): boolean {
  return workload ? !conditionIs(workload.status.conditions, 'Admitted', 'True') : !seesWorkloads;
}

function lastChange({ record, workload: job }: CauseContext, { workload }: KueueTrace): number {
  return Math.max(record.createdAt, job?.createdAt ?? 0, workload ? lastWriteTo(workload) : 0);
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const trace = await traceKueue(context);
  if (!trace) return undefined;
  const { held, workload, queueName, clusterQueue } = trace;
  const queue = clusterQueue && found(clusterQueue);
  const { pendingWorkloads, admittedWorkloads = 0 } = queue?.status ?? {};
  const load =
    pendingWorkloads === undefined
      ? say``
      : say`, which has ${count(admittedWorkloads, 'workload')} admitted and ${pendingWorkloads} waiting`;
  const group = incompleteGroup(context, trace);
  const evicted = workload && conditionIs(workload.status.conditions, 'Evicted', 'True');
  return {
    summary: say`Kueue holds the ${plain(held.kind === 'Job' ? 'Job' : 'pod')}${queueName ? say` in the queue ${queueName}` : say``}; ${group?.reason ?? awaited(trace)}.`,
    chain: [
      say`Kueue releases it once it is admitted; until then waiting is by design.`,
      ...(evicted ? [say`It was admitted before, and evicted: ${quote(evicted.message || evicted.reason)}.`] : []),
      ...(queue ? [say`Its quota comes from ${kinded(queue.ref)}${load}.`] : []),
    ],
    root: queue?.ref,
    waiting: 'queued',
    deadline: group?.deadline ?? (isInLine(trace) ? undefined : lastChange(context, trace) + REACTION_TIME),
    dismisses: kueueEvents(context),
  };
}

export const kueueQueued: CauseDefinition = {
  code: 'kueue-queued',
  meaning: 'Kueue holds the pod or Job until its queue has quota and its admission checks pass.',
  cure: "Wait, or raise the ClusterQueue's quota.",
  stages: ['unscheduled', 'not-created'],
  find,
};
