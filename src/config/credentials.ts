import type { Environment } from './schema/environment.js';

const BOT_TOKEN =
  'SLACK_BOT_TOKEN is missing: install the app to your workspace, then copy the Bot User OAuth Token (xoxb-…) from OAuth & Permissions.';

const APP_TOKEN =
  'SLACK_APP_TOKEN is missing: under Basic Information, App-Level Tokens, generate one (xapp-…) with the scope connections:write. For HTTP mode, set SLACK_SIGNING_SECRET instead.';

const HOW = [
  'To create the app, choose "From a manifest" at https://api.slack.com/apps and paste deploy/slack-manifest.yaml.',
  'Put the tokens in the environment or in .env. To look around without Slack, run: npm run demo',
];

/** Which Slack credentials this process lacks and how to get them, a sentence a line; undefined if it has them all. */
export function missingCredentials(env: Environment): string | undefined {
  const canReceive = env.WHY_PENDING_ROLE === 'worker' || env.SLACK_APP_TOKEN || env.SLACK_SIGNING_SECRET;
  const missing = [...(env.SLACK_BOT_TOKEN ? [] : [BOT_TOKEN]), ...(canReceive ? [] : [APP_TOKEN])];
  return missing.length > 0 ? [...missing, ...HOW].join('\n') : undefined;
}

/** The values that must never reach a log. */
export function secretsOf(env: Environment): (string | undefined)[] {
  const redisPassword = env.REDIS_URL && new URL(env.REDIS_URL).password;
  return [
    env.SLACK_BOT_TOKEN,
    env.SLACK_APP_TOKEN,
    env.SLACK_SIGNING_SECRET,
    env.WHY_PENDING_SIGNING_KEY,
    env.WHY_PENDING_HEARTBEAT_URL,
    redisPassword,
    ...Object.values(env.gitSecrets ?? {}),
  ];
}
