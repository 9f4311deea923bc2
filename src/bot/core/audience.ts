import { accessRulesFor, alertScope, channelScope, personScope, type Scope } from '../../access/scope.js';
import { describeTokenFailure } from '../../slack/client/credentials.js';
import { failedWith, SlackFailure } from '../../slack/failure.js';
import { Refusal } from './refusal.js';
import type { ReplyTarget } from './reply.js';
import { clusterOfThread, type Services } from './services.js';

/** Who will read a reply, and so what it may show. */
export interface Audience {
  /** Only the person sees the answer. */
  readonly private: boolean;
  /** Why it is private, where that was not asked for. */
  readonly remark?: string;
  scopeIn(cluster: string): Promise<Scope>;
}

const READERS_UNKNOWN =
  'Only you see this, because Slack did not say who can read this channel. For answers in the channel: `/invite @why-pending`.';
const SHARED_CHANNEL =
  'This channel is shared with another organisation, so nothing about the cluster is shown here. Ask in an internal channel, or have this one added to `access.sharedChannels`.';

/**
 * `refused`: outsiders can read the channel, and the config does not allow it. `unknown`: Slack will not say, as for a
 * private channel that the bot is not in. Rejects with a failure that will pass, or that of a dead token.
 */
export async function sharingOf({ config, slack }: Services, channel: string) {
  if (config.access.sharedChannels.includes(channel)) return 'open';
  try {
    const { shared, direct } = await slack.channel(channel);
    return shared ? 'refused' : direct ? 'direct' : 'open';
  } catch (error) {
    if (error instanceof SlackFailure && !error.passing && error.kind !== 'bad-token') return 'unknown';
    throw error;
  }
}

/** Which of the user groups that these config entries name have the person in them. One that is `unread` grants nothing. */
export async function membershipOf({ slack }: Services, id: string, entries: readonly { slackGroups: string[] }[]) {
  const groups = [...new Set(entries.flatMap(({ slackGroups }) => slackGroups))];
  const members = await Promise.all(groups.map((group) => slack.groupMembers(group).catch(() => undefined)));
  return {
    id,
    slackGroups: groups.filter((_, index) => members[index]?.includes(id)),
    unread: groups.filter((_, index) => members[index] === undefined),
  };
}

/** In the thread of an alert that was routed to a channel without rules, the alert's namespaces can be asked about. */
async function placeScope(services: Services, { channel, threadTs }: ReplyTarget, cluster: string): Promise<Scope> {
  const scope = channelScope(services.config, cluster, channel);
  const alert = scope.length === 0 && threadTs && (await services.features.threadAt(services, channel, threadTs));
  return alert && clusterOfThread(alert.id) === cluster
    ? alertScope(services.config, cluster, channel, alert.namespaces)
    : scope;
}

/** A post follows the channel's visibility; only a private answer adds the person's own. Throws a `Refusal`. */
export async function audienceOf(services: Services, origin: ReplyTarget): Promise<Audience> {
  const { config } = services;
  const sharing = await sharingOf(services, origin.channel).catch((error) =>
    failedWith(error, 'bad-token') ? error : 'unknown',
  );
  if (sharing === 'refused') throw new Refusal(SHARED_CHANNEL);
  const alone = origin.private || sharing !== 'open';
  const ownScope = async (cluster: string) =>
    personScope(config, cluster, await membershipOf(services, origin.user, accessRulesFor(config, cluster)));
  return {
    private: alone,
    remark:
      sharing instanceof SlackFailure
        ? describeTokenFailure('SLACK_BOT_TOKEN', sharing)
        : sharing === 'unknown' && !origin.private
          ? READERS_UNKNOWN
          : undefined,
    scopeIn: async (cluster) => [
      ...(await placeScope(services, origin, cluster)),
      ...(alone ? await ownScope(cluster) : []),
    ],
  };
}
