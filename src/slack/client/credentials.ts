import { classify } from './classify.js';

/** The message is one sentence, fit to print. */
export class SlackStartError extends Error {}

const SOURCES = {
  SLACK_BOT_TOKEN: "copy the Bot User OAuth Token from the app's OAuth & Permissions page",
  SLACK_APP_TOKEN: "generate an app-level token with connections:write on the app's Basic Information page",
};

/** Words the failure of the first call made with a token. */
export function startError(variable: keyof typeof SOURCES, error: unknown): SlackStartError {
  const { passing, code } = classify(error);
  return new SlackStartError(
    passing
      ? `Slack could not be reached (${code}): check the network, and HTTPS_PROXY and SLACK_API_URL if they are set.`
      : `Slack refused ${variable} (${code}): ${SOURCES[variable]}.`,
  );
}
