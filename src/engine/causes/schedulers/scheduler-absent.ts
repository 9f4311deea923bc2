import { nearestMiss } from '../../../model/near-miss.js';
import { DEFAULT_SCHEDULER } from '../../../model/pod-rules.js';
import { kinded, list, say } from '../../../model/text.js';
import { findSchedulers, isNamedFor, type Scheduler } from '../../facts/addons/schedulers.js';
import { isHeldBack, schedulerNameOf, wasConsidered } from '../../facts/scheduling.js';
import { isHostedScheduler, mayHostSchedulers } from '../../integrations/index.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise, editTemplate, type Proposal } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { leaseRef, readLease } from './lease.js';

function nearestName(written: string, schedulers: readonly Scheduler[]): string | undefined {
  if (written === 'kube-scheduler') return DEFAULT_SCHEDULER;
  const names = [...new Set(schedulers.flatMap(({ names }) => names))];
  const only = (candidates: readonly string[]) => (candidates.length === 1 ? candidates[0] : undefined);
  const ending = (name: string) => name.split('-').slice(-2).join('-');
  return (
    nearestMiss(written, [...names, DEFAULT_SCHEDULER]) ??
    only(schedulers.filter(({ ref }) => isNamedFor(ref.name, written)).flatMap(({ names }) => names)) ??
    only(names.filter((name) => ending(name) === ending(written)))
  );
}

function useScheduler(name: string, written: string, isTypo: boolean): Proposal {
  return {
    title: say`Change ${'schedulerName'} from ${written} to ${name}`,
    fidelity: isTypo ? 'corrects' : 'drops',
    changes: [
      editTemplate(({ spec }) => {
        spec.schedulerName = name;
      }),
    ],
    assumption: name === DEFAULT_SCHEDULER ? undefined : say`The scheduler ${name} is working.`,
    warnings: isTypo ? [] : [say`The pods lose whatever placement ${written} was meant to give them.`],
  };
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const name = schedulerNameOf(context.pod);
  if (name === DEFAULT_SCHEDULER || isHostedScheduler(name) || isHeldBack(context) || wasConsidered(context)) {
    return undefined;
  }
  const { all, serving, complete } = await findSchedulers(context);
  if (serving.length > 0) return undefined;
  const lease = await readLease(context, leaseRef('kube-system', name));
  if (lease && !lease.expired && name !== 'kube-scheduler') return undefined;

  const nearest = nearestName(name, all);
  const host = all.find(({ names }) => nearest && names.includes(nearest));
  const opaque = all.filter((scheduler) => scheduler.opaque);
  for (const { ref } of opaque)
    context.notChecked(say`Which names ${kinded(ref)} serves: its config was not readable.`);
  const mayBeHosted = mayHostSchedulers(context.snapshot);
  if (mayBeHosted && !nearest) return undefined;
  const isCertain = complete && opaque.length === 0 && !mayBeHosted;
  const served = [...new Set([DEFAULT_SCHEDULER, ...all.flatMap(({ names }) => names)])];
  const verdict = isCertain ? say`which nothing in the cluster runs` : say`which was not found in what could be read`;
  const mayFallBack = isCertain && nearest !== DEFAULT_SCHEDULER;
  return {
    summary: say`No scheduler has looked at the pod: it asks for ${name}, ${verdict}.${nearest ? say` The nearest real name is ${nearest}.` : say``}`,
    chain: [
      say`The pod has no scheduling condition and no scheduler's event.`,
      say`Its ${'spec.schedulerName'} is ${name}, so every other scheduler ignores it.`,
      say`No workload was found that serves that name; the names served are ${list(served)}.`,
      ...(host && nearest ? [say`${kinded(host.ref)} serves ${nearest}.`] : []),
    ],
    proposals: [
      ...(nearest ? [useScheduler(nearest, name, true)] : [advise(say`Install the scheduler ${name}`)]),
      ...(mayFallBack ? [useScheduler(DEFAULT_SCHEDULER, name, false)] : []),
    ],
  };
}

export const schedulerAbsent: CauseDefinition = {
  code: 'scheduler-absent',
  meaning: "Nothing serves the pod's `schedulerName`, so it gets no events at all.",
  cure: 'Correct the name, install that scheduler, or use `default-scheduler`.',
  stages: ['unscheduled'],
  find,
};
