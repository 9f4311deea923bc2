import type { RequestListener } from 'node:http';
import { App, HTTPReceiver } from '@slack/bolt';
import type { Receiver } from '../../src/bot/core/health.js';
import { SocketCount } from '../../src/bot/core/installations.js';
import type { Services } from '../../src/bot/core/services.js';
import { describeTokenFailure, startError } from '../../src/slack/client/credentials.js';
import { libraryLogger } from '../../src/slack/client/logger.js';
import { SlackSocket } from '../../src/slack/client/socket.js';
import { HANDLERS } from './handlers.js';

/** What receives commands and clicks from Slack. */
export interface Gateway extends Receiver {
  /** In HTTP mode, what serves `POST /slack/events`; hand it no other request. */
  readonly requestListener: RequestListener | undefined;
  /** Rejects with a `SlackStartError`. */
  start(): Promise<void>;
  /** Takes nothing new, and waits until all that was acknowledged has been handed to a job. */
  stop(): Promise<void>;
  /** Call it every few seconds: it looks out for a second installation. */
  check(): Promise<void>;
}

/** In Socket Mode if there is an app token, else in HTTP mode. */
export function createGateway(services: Services): Gateway {
  const { env, config, log, slack } = services;
  const logger = libraryLogger((line) => log.warn(line));
  const count = new SocketCount(services);
  const logFailure = (err: unknown) => log.warn({ err }, 'The sockets of this installation could not be counted.');
  const onCount = (sockets: number) => void count.counted(sockets).catch(logFailure);
  const socket = env.SLACK_APP_TOKEN
    ? new SlackSocket({ appToken: env.SLACK_APP_TOKEN, apiUrl: env.SLACK_API_URL, logger, onCount })
    : undefined;
  const signingSecret = env.SLACK_SIGNING_SECRET ?? '';
  const receiver =
    socket?.receiver ?? new HTTPReceiver({ signingSecret, bodyLimit: config.limits.requestBytes, logger });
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

  let started = false;
  return {
    requestListener: receiver instanceof HTTPReceiver ? receiver.requestListener : undefined,
    async start() {
      await slack.identity().catch((error) => Promise.reject(startError('SLACK_BOT_TOKEN', error)));
      if (socket) await count.register().catch(logFailure);
      await socket?.start().catch((error) => Promise.reject(startError('SLACK_APP_TOKEN', error)));
      started = true;
    },
    async stop() {
      started = false;
      await socket?.stop().then(() => count.leave().catch(logFailure));
      await Promise.allSettled(inFlight);
    },
    connected: () => started && (socket?.connected ?? true),
    problem: () =>
      socket?.failure && { sentence: describeTokenFailure('SLACK_APP_TOKEN', socket.failure), error: socket.failure },
    async check() {
      if (socket && started) await count.check(() => void socket.replace());
    },
  };
}
