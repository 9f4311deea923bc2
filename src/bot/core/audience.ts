import { alertScope, channelScope, personScope, type Scope } from '../../access/scope.js';
import { SHARED_CHANNEL_REFUSAL, sharingOf } from '../../access/sharing.js';
import { clusterOfThread } from '../alerts/rules/thread.js';
import { threadAt } from '../alerts/threads.js';
import type { Origin } from '../answers/request.js';
import type { Services } from './services.js';

/** A request that gets no answer. The message is a sentence for the person alone, in which backticks mark names. */
export class Refusal extends Error {}

export interface Audience {
  /** Only the person sees the answer. */
  readonly private: boolean;
  /** Why it is private, where that was not asked for. */
  readonly remark?: string;
  scopeIn(cluster: string): Promise<Scope>;
}

const READERS_UNKNOWN =
  'Only you see this, because Slack did not say who can read this channel. For answers in the channel: `/invite @why-pending`.';

/** In the thread of an alert that was routed to a channel without rules, the alert's namespaces can be asked about. */
async function placeScope(services: Services, { channel, threadTs }: Origin, cluster: string): Promise<Scope> {
  const scope = channelScope(services.config, cluster, channel);
  const alert = scope.length === 0 && threadTs ? await threadAt(services, channel, threadTs) : undefined;
  return alert && clusterOfThread(alert.id) === cluster
    ? alertScope(services.config, cluster, channel, alert.namespaces)
    : scope;
}

/** A post follows the channel's visibility; only a private answer adds the person's own. Throws a `Refusal`. */
export async function audienceOf(services: Services, origin: Origin): Promise<Audience> {
  const { config, slack } = services;
  const sharing = await sharingOf(config, origin.channel, slack);
  if (sharing === 'refused') throw new Refusal(SHARED_CHANNEL_REFUSAL);
  const alone = origin.private || sharing !== 'open';
  return {
    private: alone,
    remark: sharing === 'unknown' && !origin.private ? READERS_UNKNOWN : undefined,
    scopeIn: async (cluster) => [
      ...(await placeScope(services, origin, cluster)),
      ...(alone ? await personScope(config, cluster, origin.user, slack) : []),
    ],
  };
}

/** Reads the same whether or not the namespace exists. */
export function outOfScope(audience: Audience, namespace?: string): Refusal {
  const subject = namespace ? `The namespace \`${namespace}\` is not` : 'No namespace of this cluster is';
  return new Refusal(
    audience.private
      ? `${subject} open to you or to this channel; \`access.rules\` in the config decides that.`
      : `${subject} open to this channel. If you have access yourself, add \`--private\`.`,
  );
}

/** Outsiders cannot run the command, but in a shared channel they can click and mention. `team` is their home team. */
export async function refuseOutsider({ slack }: Services, user: string, team: string | undefined): Promise<void> {
  if (team === (await slack.identity()).teamId) return;
  const person = await slack.person(user).catch(() => undefined);
  if (!person) throw new Refusal('Slack did not say which organisation you belong to, so nothing was done; try again.');
  if (person.outsider) throw new Refusal('Only members of the organisation that runs this bot can use it.');
}
