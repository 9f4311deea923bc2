import type { webApi } from '@slack/bolt';
import { missingCredentials } from '../config/credentials.js';
import type { Settings } from '../config/load.js';
import type { Environment } from '../config/schema/environment.js';
import { classify } from '../slack/client/classify.js';
import { createWebClient } from '../slack/client/connection.js';
import { startError } from '../slack/client/credentials.js';
import { checkChannels } from './channels.js';
import { type CheckResult, fail, ok, warn } from './check-result.js';
import { checkPeople } from './people.js';

/** The scopes of deploy/slack-manifest.yaml, each with what the bot cannot do without it. */
export const SCOPES = {
  commands: 'receive /why-pending',
  'chat:write': 'post',
  'app_mentions:read': 'answer in threads',
  'users:read': 'tell who clicked',
  'usergroups:read': 'read user groups',
  'channels:read': 'tell whether a public channel is shared with outsiders',
  'groups:read': 'tell whether a private channel is shared with outsiders',
  'im:history': 'answer direct messages',
};

/** An app from an earlier manifest lacks these, and works without. */
const OPTIONAL_SCOPES = ['im:history'];

function checkScopes(granted: readonly string[] | undefined): CheckResult[] {
  if (!granted) return [warn('The scopes were not checked: Slack did not list them.')];
  const missing = Object.entries(SCOPES).filter(([scope]) => !granted.includes(scope));
  if (missing.length === 0) return [ok('The bot has every scope that it needs.')];
  return missing.map(([scope, purpose]) =>
    (OPTIONAL_SCOPES.includes(scope) ? warn : fail)(
      `The bot cannot ${purpose}: it lacks the scope ${scope}.`,
      'Paste deploy/slack-manifest.yaml under App Manifest in the app’s settings, then reinstall the app.',
    ),
  );
}

async function checkReceiving(env: Environment): Promise<CheckResult[]> {
  if (env.WHY_PENDING_ROLE === 'worker') return [];
  if (!env.SLACK_APP_TOKEN) {
    if (!env.SLACK_SIGNING_SECRET) return [];
    return [
      warn(
        'SLACK_SIGNING_SECRET was not checked: only a request from Slack can prove it.',
        'Start the bot, and have Slack verify the /slack/events URL under Event Subscriptions.',
      ),
    ];
  }
  try {
    // This only asks for a socket's address. A socket is not opened, since it would take commands from the real bot.
    await createWebClient(env.SLACK_APP_TOKEN, env.SLACK_API_URL).apps.connections.open({});
    return [ok('SLACK_APP_TOKEN may open a Socket Mode connection.')];
  } catch (error) {
    if (classify(error).kind !== 'rate-limited') return [fail(startError('SLACK_APP_TOKEN', error).message)];
    return [warn('SLACK_APP_TOKEN was not checked: Slack is limiting the rate.', 'Try again in a minute.')];
  }
}

const ROTATING = fail(
  'SLACK_BOT_TOKEN rotates: it expires within 12 hours, and the bot cannot refresh it.',
  'Create the app from the manifest, which leaves token rotation off.',
);

async function checkBot({ env, config }: Settings): Promise<CheckResult[]> {
  if (!env.SLACK_BOT_TOKEN) return [];
  const client = createWebClient(env.SLACK_BOT_TOKEN, env.SLACK_API_URL);
  let self: webApi.AuthTestResponse;
  try {
    self = await client.auth.test();
  } catch (error) {
    return [fail(startError('SLACK_BOT_TOKEN', error).message)];
  }
  return [
    ok(`SLACK_BOT_TOKEN is that of @${self.user} in the workspace ${self.team}.`),
    ...(env.SLACK_BOT_TOKEN.startsWith('xoxe.') ? [ROTATING] : []),
    ...checkScopes(self.response_metadata?.scopes),
    ...(await checkChannels(client, config, `@${self.user}`)),
    ...(await checkPeople(client, config)),
  ];
}

export async function checkSlack(settings: Settings): Promise<CheckResult[]> {
  const missing = missingCredentials(settings.env);
  const [bot, receiving] = await Promise.all([checkBot(settings), checkReceiving(settings.env)]);
  const results = [...(missing ? [fail(missing)] : []), ...receiving, ...bot];
  // Where Slack cannot be reached, both tokens say so.
  return [...new Map(results.map((result) => [result.text, result])).values()];
}
