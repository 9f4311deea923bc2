import { z } from 'zod';
import { clusterName, configSection, durationSetting, namePattern, userGroupId, userId } from './values.js';

const platformKinds = ['nodes', 'classes', 'volumes', 'quotas', 'nodePools', 'otherNamespaces', 'meshOptOut'] as const;

const Operator = z
  .strictObject({
    slackUsers: z.array(userId).default([]).describe('People who may apply fixes.'),
    slackGroups: z.array(userGroupId).default([]).describe('User groups whose members may apply fixes.'),
    kubernetesGroups: z
      .array(z.string().regex(/^why-pending:[\w.:-]+$/, 'must start with `why-pending:`, as in why-pending:platform'))
      .min(1)
      .describe('The groups in which their fixes run. Each must start with `why-pending:`.'),
    clusters: z.array(clusterName).min(1).optional().describe('Only in these clusters.'),
    namespaces: z.array(namePattern).min(1).optional().describe('Only in these namespaces.'),
  })
  .refine((entry) => entry.slackUsers.length + entry.slackGroups.length > 0, 'needs `slackUsers` or `slackGroups`');

export const Remediation = configSection({
  enabled: z.boolean().default(true).describe('Set to false to show fixes without ever offering a button.'),
  operators: z.array(Operator).default([]).describe('Who may apply fixes. With none, no one may.'),
  platform: z
    .array(z.enum(platformKinds))
    .default([])
    .describe('The kinds of change beyond the stuck workload that get a button.'),
  customResources: z
    .array(z.string().regex(/^[a-z\d]+(\.[a-z\d-]+){2,}$/, 'must be `plural.group`, as in rollouts.argoproj.io'))
    .default([])
    .describe('The custom resources whose placement and sizes a click may change, as `plural.group`.'),
  tolerableTaints: z
    .array(z.string().min(1))
    .optional()
    .describe('The only taints that a click may tolerate, as `key`, `key=value` or `key=value:Effect`.'),
  underSelfHealing: z
    .boolean()
    .default(false)
    .describe('Offer buttons even where Argo CD or Flux will revert the patch.'),
  patience: durationSetting
    .prefault('30s')
    .describe('How long the pods may make no progress after a fix before the thread is told what blocks them.'),
  followFor: durationSetting.prefault('15m').describe('How long the pods are followed after a fix.'),
}).describe('Applying fixes with a click.');

export type RemediationConfig = z.output<typeof Remediation>;
