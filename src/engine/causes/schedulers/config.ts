import { z } from 'zod';
import { orElse, section, Words } from '../../facts/addons/custom-resources.js';

export const DEFAULT_SCHEDULER = 'default-scheduler';

const Extender = z.object({
  urlPrefix: Words,
  filterVerb: Words,
  ignorable: orElse(z.boolean(), false),
  managedResources: orElse(z.array(z.object({ name: z.string() })), []),
});
export type Extender = z.infer<typeof Extender>;

const PluginSet = section({
  enabled: orElse(z.array(z.object({ name: z.string() })), []),
  disabled: orElse(z.array(z.object({ name: z.string() })), []),
});

const Profile = z.object({
  schedulerName: orElse(z.string(), DEFAULT_SCHEDULER),
  plugins: section({ multiPoint: PluginSet, preFilter: PluginSet, filter: PluginSet, permit: PluginSet }),
  pluginConfig: orElse(z.array(z.object({ args: section({ addedAffinity: z.unknown().optional() }) })), []),
});

export const SchedulerConfig = z.object({
  /** Before profiles, a scheduler had one name. */
  schedulerName: z.string().optional(),
  profiles: orElse(z.array(Profile), []),
  extenders: orElse(z.array(Extender), []),
  clientConnection: section({ kubeconfig: Words }),
  leaderElection: section({
    leaderElect: orElse(z.boolean(), true),
    resourceLock: Words,
    resourceName: Words,
    resourceNamespace: Words,
  }),
});
export type SchedulerConfig = z.infer<typeof SchedulerConfig>;
