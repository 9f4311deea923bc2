import { formatSelector, selects } from '../../../model/labels.js';
import { found } from '../../../model/lookup.js';
import { nearestMiss } from '../../../model/near-miss.js';
import { kinded, list, plain, quote, say, type Text } from '../../../model/text.js';
import type { CauseDefinition } from '../../causes/cause.js';
import { workloadsLike } from '../../facts/addons/add-on.js';
import { conditionIs } from '../../facts/addons/custom-resources.js';
import { controllerFault } from '../../facts/addons/health.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { setLabels } from '../../proposals/placement.js';
import { advise, type Proposal } from '../../proposals/proposal.js';
import { type KueueTrace, kueueEvents, QUEUE_LABEL, traceKueue } from './kueue.js';
import { blockedHead, incompleteGroup } from './queue-order.js';
import type { Obstacle } from './verdict.js';
import { obstacleIn, verdictOn } from './verdict.js';

const isStopped = (stopPolicy: string) => stopPolicy.startsWith('Hold');

function joinQueue({ subject }: CauseContext, { held }: KueueTrace, queue: string, isTypo: boolean): Proposal {
  const title = say`Label ${kinded(subject)} with ${`${QUEUE_LABEL}=${queue}`}`;
  if (subject.kind !== held.kind) return advise(title);
  return {
    title,
    fidelity: isTypo ? 'corrects' : 'adds',
    changes: [setLabels(subject, { [QUEUE_LABEL]: queue })],
    assumption: say`Kueue then queues it in ${queue}, and admits it when that queue has quota.`,
  };
}

function withoutLocalQueue(context: CauseContext, trace: KueueTrace): Obstacle | undefined {
  const { queueName, localQueue, localQueues } = trace;
  if (localQueue || (queueName && !localQueues.complete)) return undefined;
  const { namespace } = context;
  const names = localQueues.items.map(({ ref }) => ref.name);
  const nearest = queueName ? nearestMiss(queueName, names) : undefined;
  const choice = nearest ?? (names.length === 1 ? names[0] : undefined);
  let present =
    names.length > 0
      ? say`; the namespace has ${list(names, 3)}`
      : say`, and the namespace ${namespace} has no LocalQueue`;
  if (!localQueues.complete) present = say``;
  const byHand =
    names.length > 0
      ? say`Set the label ${QUEUE_LABEL} to ${list(names, 3, 'or')}`
      : say`Create a LocalQueue in ${namespace}, and name it in the label ${QUEUE_LABEL}`;
  return {
    reason: queueName
      ? say`it names the LocalQueue ${queueName}, which does not exist${present}`
      : say`it names no queue in the label ${QUEUE_LABEL}${present}`,
    chain: [
      queueName
        ? say`Kueue admits only through a LocalQueue in the same namespace.`
        : say`Kueue manages this namespace, even what names no queue, and admits only through a LocalQueue.`,
    ],
    proposals: [
      choice ? joinQueue(context, trace, choice, nearest !== undefined) : advise(byHand),
      ...(queueName
        ? []
        : [
            advise(
              say`If it should not be queued, take ${namespace} out of Kueue's ${'managedJobsNamespaceSelector'} and recreate the ${plain(trace.held.kind)}`,
            ),
          ]),
    ],
  };
}

function brokenQueue(
  { snapshot, namespace }: CauseContext,
  { localQueue, clusterQueue, clusterQueueRef }: KueueTrace,
): Obstacle | undefined {
  if (!localQueue) return undefined;
  const fault = (root: Obstacle['root'] & {}, state: Text, cure: Text): Obstacle => ({
    reason: say`${kinded(root)} ${state}`,
    chain: [say`It is queued in ${kinded(localQueue.ref)}, which feeds ${kinded(clusterQueueRef)}.`],
    root,
    proposals: [advise(cure)],
  });
  const queue = clusterQueue && found(clusterQueue);
  const stopped = [localQueue, queue].find((candidate) => candidate && isStopped(candidate.spec.stopPolicy));
  if (stopped) {
    return fault(
      stopped.ref,
      say`is stopped (${`stopPolicy: ${stopped.spec.stopPolicy}`})`,
      say`Set the ${'stopPolicy'} of ${kinded(stopped.ref)} to ${'None'}, once the reason for the stop has passed`,
    );
  }
  if (clusterQueue?.status === 'missing') {
    return fault(
      clusterQueueRef,
      say`does not exist`,
      say`Create ${kinded(clusterQueueRef)}, or use a LocalQueue that feeds another`,
    );
  }
  if (!queue) return undefined;
  const inactive = conditionIs(queue.status.conditions, 'Active', 'False');
  if (inactive)
    return fault(
      queue.ref,
      say`is inactive: ${quote(inactive.message || inactive.reason)}`,
      say`Mend what keeps ${kinded(queue.ref)} inactive`,
    );
  const { namespaceSelector } = queue.spec;
  const labels = snapshot.tables.namespaces.get(namespace)?.labels;
  if (!namespaceSelector) {
    return fault(
      queue.ref,
      say`has no ${'namespaceSelector'}, and so takes no namespace at all`,
      say`Give ${kinded(queue.ref)} a ${'namespaceSelector'}; ${'{}'} takes every namespace`,
    );
  }
  if (!labels || selects(namespaceSelector, labels)) return undefined;
  return fault(
    queue.ref,
    say`takes only namespaces with ${formatSelector(namespaceSelector)}, which ${namespace} lacks`,
    say`Label the namespace ${namespace} to match, or use another queue`,
  );
}

function refusedWorkload({ workload, clusterQueueRef }: KueueTrace): Obstacle | undefined {
  if (!workload) return undefined;
  const { ref, spec, status } = workload;
  if (!spec.active) {
    const evicted = conditionIs(status.conditions, 'Evicted', 'True');
    return {
      reason: say`${kinded(ref)} is deactivated${evicted?.message ? say`: ${quote(evicted.message)}` : say``}`,
      root: ref,
      proposals: [advise(say`Set ${'spec.active'} of ${kinded(ref)} to true, once the reason has passed`)],
    };
  }
  return obstacleIn(workload, clusterQueueRef);
}

async function controllerDown(context: CauseContext): Promise<Obstacle | undefined> {
  const controllers = workloadsLike(context.snapshot, /kueue(?!.*viz)/, ['Deployment']);
  const down = await controllerFault(
    context,
    controllers,
    say`Once Kueue runs, it admits what its queues have quota for.`,
  );
  return down && { ...down, reason: say`${kinded(down.workload)} ${down.state}` };
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const trace = await traceKueue(context);
  if (!trace) return undefined;
  const { held, workload } = trace;
  const isAdmitted = workload && conditionIs(workload.status.conditions, 'Admitted', 'True');
  const group = incompleteGroup(context, trace);
  const queueFault: Obstacle | undefined = isAdmitted
    ? undefined
    : (withoutLocalQueue(context, trace) ??
      brokenQueue(context, trace) ??
      refusedWorkload(trace) ??
      (group?.isOverdue ? group : await blockedHead(context, trace)));
  const fault = queueFault ?? (await controllerDown(context));
  if (!fault) return undefined;
  const verdict = workload && verdictOn(workload);
  return {
    summary: say`Kueue holds the ${plain(held.kind === 'Job' ? 'Job' : 'pod')} and cannot admit it: ${fault.reason}.`,
    chain: [
      held.kind === 'Job'
        ? say`Kueue keeps a Job suspended, with no pods, until it is admitted.`
        : say`Kueue's scheduling gate keeps the pod from the scheduler until it is admitted.`,
      ...(fault.chain ?? []),
    ],
    evidence: verdict ? [say`Kueue says ${quote(verdict.message || verdict.reason)}.`] : [],
    dismisses: kueueEvents(context),
    root: fault.root,
    proposals: fault.proposals,
  };
}

export const kueueCannotAdmit: CauseDefinition = {
  code: 'kueue-cannot-admit',
  meaning:
    'Kueue holds the pod or Job, and waiting will not help: it names no queue or a missing one, the queue is stopped or inactive, no flavor or quota can ever take it, its group is incomplete, the head of a strict queue is blocked, or Kueue is down.',
  cure: "Name an existing LocalQueue, or mend the queue. Never remove Kueue's gate.",
  stages: ['unscheduled', 'not-created'],
  find,
};
