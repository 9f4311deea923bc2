import { z } from 'zod';
import { say } from '../../../model/text.js';
import { readAddOns, workloadsLike } from '../../facts/addons/add-on.js';
import { mountedFiles, parseConfig } from '../../facts/addons/config-file.js';
import { optionalObject, orElse } from '../../facts/addons/custom-resources.js';
import type { CauseContext } from '../../pipeline/context.js';

/** The strategies that choose a pod for what it is, whatever node it is on: the reason, and the setting behind it. */
const ABOUT_THE_POD = new Map([
  ['PodLifeTime', { reason: say`for being older than its policy allows`, setting: 'maxPodLifeTimeSeconds' }],
  ['RemovePodsHavingTooManyRestarts', { reason: say`for restarting too often`, setting: 'podRestartThreshold' }],
  ['RemoveFailedPods', { reason: say`for having failed`, setting: 'minPodLifetimeSeconds' }],
]);

export const choosesByPod = (strategy: string | undefined) => ABOUT_THE_POD.get(strategy ?? '');

const Policy = z.object({
  profiles: orElse(
    z.array(
      z.object({
        pluginConfig: orElse(z.array(z.object({ args: optionalObject({ nodeFit: z.boolean().optional() }) })), []),
      }),
    ),
    [],
  ),
});

/** Whether the descheduler's policy is known to set `nodeFit`, so that advising it would be idle. */
export async function checksNodeFit({ snapshot, lookup }: CauseContext): Promise<boolean> {
  const { addOns } = await readAddOns(lookup, workloadsLike(snapshot, /descheduler/, ['Deployment', 'CronJob']));
  const files = await Promise.all(
    addOns.flatMap(({ workload, template: { spec } }) =>
      spec.containers.map((container) => mountedFiles(lookup, workload.namespace, spec, container)),
    ),
  );
  return files
    .flatMap((byPath) => [...byPath.values()])
    .some(({ text }) => {
      const policy = parseConfig(text, Policy);
      return policy?.profiles.some(({ pluginConfig }) => pluginConfig.some(({ args }) => args.nodeFit));
    });
}
