import { z } from 'zod';
import { channelId, clusterName, configSection, namePattern, userGroupId, userId } from './values.js';

const Rule = z
  .strictObject({
    channels: z.array(channelId).default([]).describe('Channels in which these namespaces may be shown.'),
    slackGroups: z
      .array(userGroupId)
      .default([])
      .describe('User groups whose members may see them in private answers.'),
    slackUsers: z.array(userId).default([]).describe('People who may see them in private answers.'),
    namespaces: z.array(namePattern).min(1).describe('The namespaces; `"*"` for all.'),
    clusters: z.array(clusterName).min(1).optional().describe('Only in these clusters.'),
  })
  .refine(
    (rule) => rule.channels.length + rule.slackGroups.length + rule.slackUsers.length > 0,
    'needs `channels`, `slackGroups` or `slackUsers`',
  );

export const AccessSettings = configSection({
  rules: z
    .array(Rule)
    .default([])
    .describe(
      'Ties channels and people to namespaces. Without rules, every channel sees every namespace. With any, a channel that no rule names sees none, except `alerts.channel`, which sees all.',
    ),
  sharedChannels: z
    .array(channelId)
    .default([])
    .describe('Channels shared with other organisations in which the bot may post. It refuses all other shared ones.'),
}).describe('Who may see what.');

export type AccessConfig = z.output<typeof AccessSettings>;
