import type { webApi } from '@slack/bolt';
import { SlackFailure } from '../failure.js';
import type { Directory, Priority } from '../sender.js';

export type Call = <T>(
  method: string,
  request: (api: webApi.WebClient) => Promise<T>,
  lane?: { channel?: string; priority: Priority },
) => Promise<T>;

const CACHE_MS = 60_000;
/** Slack allows about 20 reads of a group in a minute, for all replicas together. */
const MOST_GROUPS_READ_SINGLY = 4;

/** Shares one read among callers for a while. Failures are not kept. `held` counts the other ids in the cache. */
function cached<T>(read: (id: string, held: number) => Promise<T>): (id: string) => Promise<T> {
  const entries = new Map<string, Promise<T>>();
  return (id) => {
    const known = entries.get(id);
    if (known) return known;
    const entry = read(id, entries.size);
    entries.set(id, entry);
    const forget = () => entries.delete(id);
    entry.then(() => setTimeout(forget, CACHE_MS).unref(), forget);
    return entry;
  };
}

export function createDirectory(call: Call): Directory {
  let self: Awaited<ReturnType<Directory['identity']>> | undefined;

  async function identity() {
    if (self) return self;
    const {
      user_id = '',
      bot_id = '',
      team_id = '',
      enterprise_id,
    } = await call('auth.test', (api) => api.auth.test());
    self = { userId: user_id, botId: bot_id, teamId: team_id, enterpriseId: enterprise_id };
    return self;
  }

  const allGroups = cached(async () => {
    const { usergroups = [] } = await call('usergroups.list', (api) => api.usergroups.list({ include_users: true }));
    return new Map(usergroups.map(({ id, users = [] }) => [id, users]));
  });

  return {
    identity,

    person: cached(async (id) => {
      const [home, { user }] = await Promise.all([
        identity(),
        call('users.info', (api) => api.users.info({ user: id })),
      ]);
      const sameOrganisation = Boolean(home.enterpriseId) && user?.enterprise_user?.enterprise_id === home.enterpriseId;
      return {
        id,
        name: user?.profile?.display_name || user?.real_name || user?.name || id,
        guest: Boolean(user?.is_restricted || user?.is_ultra_restricted),
        outsider: Boolean(user?.is_stranger || user?.deleted) || (user?.team_id !== home.teamId && !sameOrganisation),
      };
    }),

    groupMembers: cached(async (usergroup, held) => {
      if (held >= MOST_GROUPS_READ_SINGLY) {
        return (await allGroups('')).get(usergroup) ?? Promise.reject(new SlackFailure('rejected', 'no_such_subteam'));
      }
      const { users } = await call('usergroups.users.list', (api) => api.usergroups.users.list({ usergroup }));
      return users ?? [];
    }),

    channel: cached(async (id) => {
      // Reading a direct message's details would take one more scope.
      if (id.startsWith('D')) return { shared: false, direct: true, archived: false, member: true };
      const { channel } = await call('conversations.info', (api) => api.conversations.info({ channel: id }));
      return {
        shared: Boolean(channel?.is_ext_shared || channel?.is_pending_ext_shared),
        direct: Boolean(channel?.is_im),
        archived: Boolean(channel?.is_archived),
        member: channel?.is_member !== false,
      };
    }),
  };
}
