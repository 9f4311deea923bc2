import type { webApi } from '@slack/bolt';
import type { Directory, Priority } from '../sender.js';

export type Call = <T>(
  method: string,
  request: (api: webApi.WebClient) => Promise<T>,
  lane?: { channel?: string; priority: Priority },
) => Promise<T>;

const CACHE_MS = 60_000;

/** Shares one read among callers for a while. Failures are not kept. */
function cached<T>(read: (id: string) => Promise<T>): (id: string) => Promise<T> {
  const entries = new Map<string, Promise<T>>();
  return (id) => {
    const known = entries.get(id);
    if (known) return known;
    const entry = read(id);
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

    groupMembers: cached(async (usergroup) => {
      const { users } = await call('usergroups.users.list', (api) => api.usergroups.users.list({ usergroup }));
      return users ?? [];
    }),

    channel: cached(async (id) => {
      const { channel } = await call('conversations.info', (api) => api.conversations.info({ channel: id }));
      return {
        shared: Boolean(channel?.is_ext_shared || channel?.is_pending_ext_shared),
        direct: Boolean(channel?.is_im),
      };
    }),
  };
}
