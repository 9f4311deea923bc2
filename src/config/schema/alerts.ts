import { z } from 'zod';
import { channelId, clusterName, configSection, durationSetting, mentionId, namePattern } from './values.js';

const labels = z.record(z.string().min(1), z.string('must be text: put it in quotes'));

const match = {
  clusters: z.array(clusterName).min(1).optional().describe('Only in these clusters.'),
  namespaces: z.array(namePattern).min(1).optional().describe('Only in these namespaces.'),
  names: z.array(namePattern).min(1).optional().describe('Only workloads, or bare pods, of these names.'),
  labels: labels.optional().describe('Only where the workload or its pod has all these labels.'),
  namespaceLabels: labels.optional().describe('Only where the namespace has all these labels.'),
};

const reminder = z
  .union([z.literal('never').transform(() => null), durationSetting], 'must be a duration such as 4h, or `never`')
  .meta({ title: 'duration or `never`' });

const Route = z.strictObject({
  ...match,
  channel: channelId.optional().describe('Where these alerts go, in place of `alerts.channel`.'),
  owner: mentionId.optional().describe('Whom to mention, in place of `alerts.owner`.'),
  pendingFor: durationSetting.optional().describe('In place of `alerts.pendingFor`.'),
  waitingFor: durationSetting.optional().describe('In place of `alerts.waitingFor`.'),
  refusedFor: durationSetting.optional().describe('In place of `alerts.refusedFor`.'),
  remindEvery: reminder.optional().describe('In place of `alerts.remindEvery`.'),
  alertOnQueued: z.boolean().optional().describe('In place of `alerts.alertOnQueued`.'),
  alertOnPlaceholders: z.boolean().optional().describe('In place of `alerts.alertOnPlaceholders`.'),
});

const IgnoreRule = z
  .strictObject({
    ...match,
    causes: z.array(z.string().min(1)).min(1).optional().describe('Only while the first cause has one of these codes.'),
  })
  .refine((rule) => Object.keys(rule).length > 0, 'is empty, and would silence every alert');

export const Alerts = configSection({
  channel: channelId
    .optional()
    .describe(
      'The default channel for alerts and for news of the bot itself. Without it, only routed workloads alert.',
    ),
  owner: mentionId.optional().describe('Whom to mention when a thread opens.'),
  pendingFor: durationSetting.prefault('5m').describe('How long a workload must be short of pods before it alerts.'),
  waitingFor: durationSetting
    .prefault('20m')
    .describe('The longer limit while waiting is right. It does not apply to a service with no replica serving.'),
  refusedFor: durationSetting
    .prefault('1m')
    .describe('The shorter limit once an autoscaler has refused to add a node.'),
  causeLastsFor: durationSetting
    .prefault('2m')
    .describe('How long a new cause must last to get a reply; `pendingFor` where that is shorter.'),
  reopenWithin: durationSetting
    .prefault('1h')
    .describe('A workload that is stuck again within this time reopens its thread.'),
  remindEvery: reminder.prefault('4h').describe('The time between reminders in a thread that nobody has taken.'),
  alertOnQueued: z.boolean().default(false).describe('Alert on pods held by a scheduling gate or a queue too.'),
  alertOnPlaceholders: z
    .boolean()
    .default(false)
    .describe('Alert on pods of negative priority that merely lack room too.'),
  groupJobsBy: z
    .array(z.string().min(1))
    .default([])
    .describe('Label keys. Generated Jobs and bare pods with the same value for one of them count as one workload.'),
  digest: configSection({
    after: z.int().min(1).default(4).describe('How many new threads a channel gets per cluster before the digest.'),
    within: durationSetting.prefault('2m').describe('The time over which they are counted.'),
  }).describe('Beyond this rate, new incidents share one message, ranked by impact.'),
  blindFor: durationSetting
    .prefault('2m')
    .describe('How long a cluster may be unreadable, or its workers silent, before the channel is told.'),
  routes: z.array(Route).default([]).describe('The first route whose conditions all hold applies.'),
  ignore: z.array(IgnoreRule).default([]).describe('No alert where all the conditions of one rule hold.'),
}).describe('Threads that open without anyone asking.');

export type AlertsConfig = z.output<typeof Alerts>;
