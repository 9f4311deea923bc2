import { DEFAULT_SCHEDULER } from '../../../model/pod-rules.js';
import { kinded, list, say } from '../../../model/text.js';
import { findSchedulers, type Scheduler } from '../../facts/addons/schedulers.js';
import { isHeldBack, isNew, schedulerNameOf, wasConsidered } from '../../facts/scheduling.js';
import type { CauseContext } from '../../pipeline/context.js';
import type { Finding } from '../../pipeline/finding.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

/** Our verdicts are those of the default profile, so say where this scheduler departs from it. */
function noteUnmodelledRules({ notChecked }: CauseContext, name: string, scheduler: Scheduler | undefined): void {
  if (!scheduler?.config) {
    notChecked(say`The rules of the scheduler ${name}; nodes were judged by those of the default scheduler.`);
    return;
  }
  const { profiles, extenders } = scheduler.config;
  const profile = profiles.find(({ schedulerName }) => schedulerName === name);
  const plugins = Object.values(profile?.plugins ?? {}).flatMap(({ enabled, disabled }) => [...enabled, ...disabled]);
  const changed = [...new Set(plugins.map((plugin) => plugin.name))];
  if (changed.length > 0)
    notChecked(
      say`The profile ${name} switches plugins on or off (${list(changed)}); nodes were judged by the default set.`,
    );
  if (profile?.pluginConfig.some(({ args }) => args.addedAffinity)) {
    notChecked(say`The node affinity that the profile ${name} adds to every pod.`);
  }
  if (extenders.some(({ filterVerb }) => filterVerb)) {
    notChecked(say`The extenders of the scheduler ${name}, which may reject nodes that pass the usual rules.`);
  }
}

async function find(context: CauseContext): Promise<Finding | undefined> {
  const name = schedulerNameOf(context.pod);
  if (name === DEFAULT_SCHEDULER) return undefined;
  const scheduler = (await findSchedulers(context)).serving[0];
  noteUnmodelledRules(context, name, scheduler);
  if (isHeldBack(context) || wasConsidered(context) || isNew(context)) return undefined;

  const host = scheduler ? kinded(scheduler.ref) : say`the scheduler ${name}`;
  return {
    variant: context.placement.fitting.length > 0 ? undefined : 'incidental',
    summary: say`The scheduler ${name} has not looked at the pod, and why is unknown: nothing that could be checked is wrong with it.`,
    chain: [
      say`The pod has no scheduling condition and no scheduler's event.`,
      ...(scheduler ? [say`${host} runs that scheduler, and shows no fault.`] : []),
    ],
    root: scheduler?.ref,
    proposals: [
      advise(
        scheduler
          ? say`Read the logs of ${host}`
          : say`Check that ${host} is set up: it may run on the provider's control plane, out of sight`,
      ),
    ],
  };
}

export const schedulerSilent: CauseDefinition = {
  code: 'scheduler-silent',
  meaning: 'A custom scheduler has given no verdict on the pod, and no fault of it shows in the API.',
  cure: "Read the scheduler's logs.",
  stages: ['unscheduled'],
  find,
};
