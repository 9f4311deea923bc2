import { classify } from './classify.js';

/** The message is one sentence, fit to print. */
export class SlackStartError extends Error {}

const SOURCES = {
  SLACK_BOT_TOKEN: "copy the Bot User OAuth Token from the app's OAuth & Permissions page",
  SLACK_APP_TOKEN: "generate an app-level token with connections:write on the app's Basic Information page",
};

/** Why a call with a token failed, and what to do. */
export function describeTokenFailure(variable: keyof typeof SOURCES, error: unknown): string {
  const { passing, code } = classify(error);
  if (passing)
    return `Slack could not be reached (${code}): check the network, and HTTPS_PROXY and SLACK_API_URL if they are set.`;
  const rotation = code === 'token_expired' ? ' The bot cannot refresh a token, so the app must not rotate them.' : '';
  return `Slack refused ${variable} (${code}): ${SOURCES[variable]}.${rotation}`;
}

export function startError(variable: keyof typeof SOURCES, error: unknown): SlackStartError {
  return new SlackStartError(describeTokenFailure(variable, error));
}
