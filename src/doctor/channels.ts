import type { webApi } from '@slack/bolt';
import type { Config } from '../config/schema/config.js';
import { classify } from '../slack/client/classify.js';
import { type CheckResult, fail, ok, warn } from './check-result.js';

interface Use {
  /** The config key that names the channel. */
  readonly key: string;
  /** Alerts need membership; commands are answered without it, though not in a thread. */
  readonly forAlerts: boolean;
}

function usesOf({ alerts, access, clusters }: Config): Map<string, Use> {
  const uses = new Map<string, Use>();
  const add = (id: string | undefined, key: string, forAlerts = false) => {
    if (id && !uses.has(id)) uses.set(id, { key, forAlerts });
  };
  add(alerts.channel, 'alerts.channel', true);
  for (const { channel } of alerts.routes) add(channel, 'alerts.routes', true);
  for (const id of access.rules.flatMap(({ channels }) => channels)) add(id, 'access.rules');
  for (const id of clusters.flatMap(({ channels }) => channels)) add(id, 'clusters');
  return uses;
}

/** Every channel that the config names. Nothing is posted. */
export function checkChannels(client: webApi.WebClient, config: Config, bot: string): Promise<CheckResult[]> {
  async function check(id: string, { key, forAlerts }: Use): Promise<CheckResult> {
    const problem = forAlerts ? fail : warn;
    const { channel } = await client.conversations.info({ channel: id });
    const name = `#${channel?.name} (${key})`;
    if (channel?.is_archived) return problem(`${name} is archived.`, `Unarchive it, or name another in ${key}.`);
    if (!channel?.is_member) return problem(`The bot is not in ${name}.`, `Type /invite ${bot} in that channel.`);
    if ((channel.is_ext_shared || channel.is_pending_ext_shared) && !config.access.sharedChannels.includes(id)) {
      return problem(
        `${name} is shared with another organisation, so the bot will not post there.`,
        `Name another channel, or allow this one by adding ${id} to access.sharedChannels.`,
      );
    }
    return ok(`The bot is in ${name}.`);
  }

  function unreadable(id: string, { key, forAlerts }: Use, error: unknown): CheckResult {
    const { kind, code } = classify(error);
    if (kind !== 'not-in-channel') return warn(`The channel ${id} (${key}) was not checked: ${code}.`);
    return (forAlerts ? fail : warn)(
      `The channel ${id} (${key}) does not exist, or is private and the bot is not in it.`,
      `Compare the ID with the one at the bottom of the channel's details, and type /invite ${bot} there.`,
    );
  }

  return Promise.all(
    [...usesOf(config)].map(([id, use]) => check(id, use).catch((error) => unreadable(id, use, error))),
  );
}
