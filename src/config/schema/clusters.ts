import { z } from 'zod';
import { channelId, clusterName } from './values.js';

const Cluster = z
  .strictObject({
    name: clusterName.describe(
      'What people call it, in messages and after `--cluster`. Stored state is filed under it.',
    ),
    context: z
      .string()
      .min(1)
      .optional()
      .describe('The kubeconfig context. Without it: the current context, or the cluster that the bot runs in.'),
    files: z
      .array(z.string().min(1))
      .min(1)
      .optional()
      .describe('Saved manifests or folders to serve read-only in place of a live cluster, relative to this file.'),
    channels: z.array(channelId).default([]).describe('Channels in which commands mean this cluster by default.'),
  })
  .refine(({ context, files }) => !(context && files), { path: ['files'], error: 'cannot be used with `context`' });

export type ClusterConfig = z.output<typeof Cluster>;

export const Clusters = z
  .array(Cluster)
  .min(1)
  .superRefine((clusters, context) => {
    for (const [index, { name, channels }] of clusters.entries()) {
      const earlier = clusters.slice(0, index);
      if (earlier.some((other) => other.name.toLowerCase() === name.toLowerCase())) {
        context.addIssue({ code: 'custom', path: [index, 'name'], message: 'is the name of an earlier cluster too' });
      }
      if (earlier.some((other) => other.channels.some((channel) => channels.includes(channel)))) {
        const message = 'holds a channel that an earlier cluster has too';
        context.addIssue({ code: 'custom', path: [index, 'channels'], message });
      }
    }
  })
  .prefault([{ name: 'default' }])
  .describe('The clusters to answer for; the first is the default. Without it: one, named `default`.');
