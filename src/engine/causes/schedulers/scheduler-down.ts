import { conditionOf } from '../../../model/pod.js';
import { DEFAULT_SCHEDULER } from '../../../model/pod-rules.js';
import { identityOf } from '../../../model/reference.js';
import { duration, kinded, say, type Text, within } from '../../../model/text.js';
import { type AddOnFault, podFault, workloadFault } from '../../facts/addons/health.js';
import { findSchedulers, type Scheduler } from '../../facts/addons/schedulers.js';
import { isHeldBack, isNew, schedulerNameOf, wasConsidered } from '../../facts/scheduling.js';
import { meshSidecar } from '../../integrations/index.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise, editTemplate } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { DEFAULT_LEASE, isHeldBy, type Lease, leaseRefOf, readDefaultLease, readLease } from './lease.js';
import { lackingRights } from './rights.js';

const ASSUMPTION = say`Once the scheduler runs, it schedules the pods that wait for it.`;

function expiredLease(lease: Lease, host: Text): AddOnFault {
  return {
    state: say`has not renewed its leader lease for ${duration(lease.age)}`,
    chain: [say`${kinded(lease.ref)} was last renewed ${duration(lease.age)} ago, so no replica is the leader.`],
    proposals: [advise(say`Check the logs of ${host} and its connection to the API server, then restart it`)],
  };
}

function borrowedLease({ config, ref }: Scheduler): AddOnFault {
  return {
    state: say`waits for a leader lease that the default scheduler holds`,
    chain: [
      say`It has no lease name of its own, so it competes for ${kinded(DEFAULT_LEASE)} and never becomes leader.`,
    ],
    proposals: [
      advise(say`Give it its own ${'leaderElection.resourceName'} in ${kinded(config?.source ?? ref)}, and restart it`),
    ],
    root: config?.source,
  };
}

function waitsForItself({ ref, template }: Scheduler): AddOnFault {
  const useDefault = editTemplate(({ spec }) => {
    spec.schedulerName = DEFAULT_SCHEDULER;
  }, ref);
  return {
    state: say`waits for itself`,
    chain: [
      within(
        ref.namespace,
        say`Its own pod has the ${'schedulerName'} ${template.spec.schedulerName ?? ''}, so nothing can place it.`,
      ),
    ],
    proposals: [
      {
        title: say`Have the default scheduler place ${kinded(ref)}`,
        fidelity: 'corrects',
        changes: [useDefault],
        assumption: ASSUMPTION,
      },
    ],
  };
}

function notRunning(context: CauseContext, scheduler: Scheduler) {
  const { workload, pods, template } = scheduler;
  const [pod] = pods;
  const name = schedulerNameOf(context.pod);
  const isUnplaced = pod !== undefined && pods.every(({ nodeName }) => !nodeName);
  if (isUnplaced && name !== DEFAULT_SCHEDULER && template.spec.schedulerName === name)
    return waitsForItself(scheduler);
  if (workload) return workloadFault(context, workload, ASSUMPTION);
  return pod && !pod.ready ? podFault(context, pod, ASSUMPTION) : undefined;
}

/** All that is wrong with one scheduler, the likeliest reason first. */
async function faultsOf(context: CauseContext, scheduler: Scheduler): Promise<AddOnFault[]> {
  const { pod } = context;
  const isDefault = schedulerNameOf(pod) === DEFAULT_SCHEDULER;
  const considered = wasConsidered(context);
  const lease = await (isDefault ? readDefaultLease(context) : readLease(context, leaseRefOf(scheduler)));
  const isShared = !isDefault && lease !== undefined && identityOf(lease.ref) === identityOf(DEFAULT_LEASE);
  const borrowed = isShared && !lease.expired && !isHeldBy(lease, scheduler);
  const leads = lease !== undefined && !lease.expired && !borrowed;
  // A fresh lease outweighs a pod's readiness: a scheduler needs no Service to do its work.
  const trusted = leads && (isDefault || considered || isNew(context));
  const down = trusted ? undefined : await notRunning(context, scheduler);
  if (down && !scheduler.pods.some(({ nodeName }) => nodeName)) return [down];

  const expired = lease?.expired && !isShared ? expiredLease(lease, kinded(scheduler.ref)) : undefined;
  const suspect = !considered || down || expired || conditionOf(pod, 'PodScheduled')?.reason === 'SchedulerError';
  if (!suspect) return [];
  const rights = await lackingRights(context, scheduler);
  const election = borrowed && scheduler.config && !considered ? borrowedLease(scheduler) : undefined;
  const unexplained = !considered && !leads && !rights && !election;
  const mesh = down || expired || unexplained ? await meshSidecar(context, scheduler) : undefined;
  const faults = down ? [mesh ?? down, rights, expired] : [rights, election, mesh, expired];
  return faults.filter((fault) => fault !== undefined);
}

function findingOf(context: CauseContext, scheduler: Scheduler | undefined, faults: AddOnFault[]): Finding | undefined {
  const [first] = faults;
  if (!first) return undefined;
  const name = schedulerNameOf(context.pod);
  const host = scheduler ? kinded(scheduler.ref) : say`it`;
  const silence = wasConsidered(context) ? say`, which has stopped retrying it` : say`, which has not looked at it`;
  return {
    summary: say`The scheduler ${within(context.namespace, say`${name}`)} is not scheduling: ${host} ${first.state}.`,
    chain: [
      say`The pod is left to the scheduler ${name}${silence}.`,
      ...(scheduler?.workload ? [say`That scheduler is run by ${host}.`] : []),
      ...faults.flatMap(({ chain }) => chain),
    ],
    root: first.root ?? scheduler?.ref ?? DEFAULT_LEASE,
    proposals: faults.flatMap(({ proposals }) => proposals),
  };
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const { pod, placement } = context;
  if (isHeldBack(context)) return undefined;
  const isDefault = schedulerNameOf(pod) === DEFAULT_SCHEDULER;
  if (isDefault && wasConsidered(context) && placement.fitting.length === 0) return undefined;
  const lease = isDefault ? await readDefaultLease(context) : undefined;
  if (lease && !lease.expired) return undefined;

  const { serving } = await findSchedulers(context);
  const examined = await Promise.all(
    serving.map(async (scheduler) => ({ scheduler, faults: await faultsOf(context, scheduler) })),
  );
  if (examined.some(({ faults }) => faults.length === 0)) return undefined;
  const chosen = examined.find(({ scheduler }) => scheduler.pods.some(({ ready }) => !ready)) ?? examined[0];
  if (chosen) return findingOf(context, chosen.scheduler, chosen.faults);
  return findingOf(context, undefined, lease ? [expiredLease(lease, say`kube-scheduler on the control plane`)] : []);
}

export const schedulerDown: CauseDefinition = {
  code: 'scheduler-down',
  meaning:
    "The pod's scheduler, custom or default, is not working: it is scaled to zero, Pending, crashing, broken by a mesh sidecar, short of RBAC permissions, or without a leader.",
  cure: 'Mend the scheduler; the pod needs no change. For a sidecar, opt the scheduler out of injection.',
  stages: ['unscheduled'],
  find,
};
