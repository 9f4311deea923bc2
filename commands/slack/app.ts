import type { RequestListener } from 'node:http';
import { App, HTTPReceiver, type Logger, SocketModeReceiver } from '@slack/bolt';
import type { Services } from '../../src/bot/core/services.js';
import { proxyDispatcher } from '../../src/slack/client/connection.js';
import { startError } from '../../src/slack/client/credentials.js';
import { libraryLogger } from '../../src/slack/client/logger.js';
import { HANDLERS } from './handlers.js';

/** What receives commands and clicks from Slack. */
export interface Gateway {
  /** In HTTP mode, what serves `POST /slack/events`; hand it no other request. */
  readonly requestListener: RequestListener | undefined;
  /** Rejects with a `SlackStartError`. */
  start(): Promise<void>;
  /** Takes nothing new, and waits until all that was acknowledged has been handed to a job. */
  stop(): Promise<void>;
  connected(): boolean;
}

function socketReceiver(appToken: string, slackApiUrl: string | undefined, logger: Logger) {
  // These options are the socket's alone: it has to keep trying, while a post must never be repeated.
  const retryConfig = { retries: 1000, factor: 1.3, maxTimeout: 30_000 };
  return new SocketModeReceiver({
    appToken,
    dispatcher: proxyDispatcher(),
    logger,
    installerOptions: { clientOptions: { slackApiUrl, retryConfig, timeout: 10_000 } },
  });
}

/** In Socket Mode if there is an app token, else in HTTP mode. */
export function createGateway(services: Services): Gateway {
  const { env, config, log, slack } = services;
  const logger = libraryLogger((line) => log.warn(line));
  const receiver = env.SLACK_APP_TOKEN
    ? socketReceiver(env.SLACK_APP_TOKEN, env.SLACK_API_URL, logger)
    : new HTTPReceiver({
        signingSecret: env.SLACK_SIGNING_SECRET ?? '',
        bodyLimit: config.limits.requestBytes,
        logger,
      });
  const app = new App({
    receiver,
    logger,
    convoStore: false,
    authorize: async () => {
      const { botId, userId } = await slack.identity();
      return { botToken: env.SLACK_BOT_TOKEN, botId, botUserId: userId };
    },
  });

  const inFlight = new Set<Promise<void>>();
  app.use(async ({ next }) => {
    const handled = next();
    inFlight.add(handled);
    await handled.finally(() => inFlight.delete(handled));
  });
  app.error(async (error) => log.error({ err: error.original ?? error }, 'A request from Slack failed.'));
  for (const register of HANDLERS) register(app, services);

  const socket = receiver instanceof SocketModeReceiver ? receiver.client : undefined;
  let started = false;
  return {
    requestListener: receiver instanceof HTTPReceiver ? receiver.requestListener : undefined,
    async start() {
      await slack.identity().catch((error) => Promise.reject(startError('SLACK_BOT_TOKEN', error)));
      await socket?.start().catch((error) => Promise.reject(startError('SLACK_APP_TOKEN', error)));
      started = true;
    },
    async stop() {
      started = false;
      if (socket) await receiver.stop();
      await Promise.allSettled(inFlight);
    },
    connected: () => started && (!socket || socket.websocket?.isActive() === true),
  };
}
