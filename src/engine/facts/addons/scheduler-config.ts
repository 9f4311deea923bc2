import { z } from 'zod';
import { DEFAULT_SCHEDULER } from '../../../model/pod-rules.js';
import { OptionalString, optionalObject, orElse } from './custom-resources.js';

const Extender = z.object({
  urlPrefix: OptionalString,
  filterVerb: OptionalString,
  ignorable: orElse(z.boolean(), false),
  managedResources: orElse(z.array(z.object({ name: z.string() })), []),
});
export type Extender = z.infer<typeof Extender>;

const PluginSet = optionalObject({
  enabled: orElse(z.array(z.object({ name: z.string() })), []),
  disabled: orElse(z.array(z.object({ name: z.string() })), []),
});

const Profile = z.object({
  schedulerName: orElse(z.string(), DEFAULT_SCHEDULER),
  plugins: optionalObject({ multiPoint: PluginSet, preFilter: PluginSet, filter: PluginSet, permit: PluginSet }),
  pluginConfig: orElse(z.array(z.object({ args: optionalObject({ addedAffinity: z.unknown().optional() }) })), []),
});

export const SchedulerConfig = z.object({
  /** Before profiles, a scheduler had one name. */
  schedulerName: z.string().optional(),
  profiles: orElse(z.array(Profile), []),
  extenders: orElse(z.array(Extender), []),
  clientConnection: optionalObject({ kubeconfig: OptionalString }),
  leaderElection: optionalObject({
    leaderElect: orElse(z.boolean(), true),
    resourceLock: OptionalString,
    resourceName: OptionalString,
    resourceNamespace: OptionalString,
  }),
});
export type SchedulerConfig = z.infer<typeof SchedulerConfig>;
