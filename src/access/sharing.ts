import type { Directory } from '../slack/sender.js';
import type { Policy } from './scope.js';

/**
 * `refused`: outsiders can read the channel, and the config does not allow it. `unknown`: Slack did not say, as for a
 * private channel that the bot is not in. `direct`: a direct message.
 */
export type Sharing = 'open' | 'direct' | 'refused' | 'unknown';

export const SHARED_CHANNEL_REFUSAL =
  'This channel is shared with another organisation, so nothing about the cluster is shown here. Ask in an internal channel, or have this one added to `access.sharedChannels`.';

export async function sharingOf(
  { access }: Policy,
  channel: string,
  directory: Pick<Directory, 'channel'>,
): Promise<Sharing> {
  if (access.sharedChannels.includes(channel)) return 'open';
  const info = await directory.channel(channel).catch(() => undefined);
  if (!info) return channel.startsWith('D') ? 'direct' : 'unknown';
  if (info.shared) return 'refused';
  return info.direct ? 'direct' : 'open';
}
