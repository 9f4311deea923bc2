import { once } from 'node:events';
import { createServer } from 'node:http';
import { LOOPBACK, listenOnLoopback } from '../ports.js';
import { type WaitOptions, waitFor } from '../wait.js';
import { controlsOf, textOf } from './content.js';
import { Delivery } from './delivery.js';
import { type AppSettings, CURRENT_APP, HISTORY_SCOPES } from './manifest.js';
import { onTheWire } from './methods.js';
import { eventPayload } from './payloads.js';
import { Person } from './person.js';
import { CREDENTIALS, WebApi } from './web-api.js';
import { receiveWebhook, WEBHOOK_PATH } from './webhook.js';
import { APP, CHANNELS, type Message, USERS, Workspace } from './workspace.js';

export { messageProblems, modalProblems } from './blocks.js';
export { controlsOf, textOf } from './content.js';
export { displayProblems, unfoldedTextOf } from './display.js';
export { FIRST_APP } from './manifest.js';
export { CHANNELS, GROUPS, type Message, USERS } from './workspace.js';

export type SlackMode = 'socket' | 'http';
export type Slack = Awaited<ReturnType<typeof startSlack>>;

export interface SlackOptions {
  /** What the app was made from: the present manifest, unless told. */
  app?: AppSettings;
  /** Grants the optional history scopes too. */
  history?: boolean;
  /** The least time between two posts in a channel; a faster one gets 429. Slack's is about 1000. */
  postEveryMs?: number;
  /** How long an acknowledgement may take, and a trigger_id lasts. Slack's is 3000. */
  patienceMs?: number;
  /** In a node test's sandbox, the address that pods can reach. */
  host?: string;
}

type MessageTest = string | RegExp | ((message: Message) => unknown);

/**
 * A local Slack, as strict as the real one, that the unmodified bot reaches through SLACK_API_URL.
 *
 *     await slack.operator.command('shop/api');
 *     const answer = await slack.waitForMessage(/no node has/);
 *     await slack.operator.click(await slack.waitForControl('apply'), 'apply');
 *     expect(slack.violations).toEqual([]);
 */
export async function startSlack({
  app = CURRENT_APP,
  history = false,
  postEveryMs = 0,
  patienceMs = 3000,
  host = LOOPBACK,
}: SlackOptions = {}) {
  const workspace = new Workspace();
  const scopes = new Set([...app.scopes, ...(history ? HISTORY_SCOPES : [])]);
  const api = new WebApi(workspace, scopes, postEveryMs);
  const delivery = new Delivery(CREDENTIALS.signingSecret);
  const server = createServer({ keepAliveTimeout: 120_000 }, (request, response) => {
    const isWebhook = request.url?.startsWith(WEBHOOK_PATH);
    (isWebhook ? receiveWebhook(workspace, request, response) : api.handle(request, response)).catch((error) => {
      if (request.complete) api.violations.push(`${request.url}: ${error.message}`);
      response.writeHead(400).end();
    });
  }).on('upgrade', (request, stream, head) => delivery.accept(request, stream, head));
  const origin = `http://${host}:${await listenOnLoopback(server, 0, host)}`;
  const as = (user: string) => new Person(user, { workspace, app, api, delivery, origin, patienceMs });

  // The app hears of every direct message, its own included.
  workspace.onPost = (message) => {
    const channel = workspace.channels.get(message.channel);
    if (!channel?.is_im || !channel.is_member || !app.events.includes('message.im')) return;
    const event = { ...onTheWire(message), channel_type: 'im', team: workspace.users.get(message.user)?.team_id };
    delivery.send('events_api', eventPayload(event, channel), patienceMs).catch((error) => {
      if (message.user !== APP.user) api.violations.push(`message.im: ${error.message}`);
    });
  };

  const transcript = () => {
    const lines = workspace.messages.slice(-15).map((message) => {
      const place = [message.channel, message.thread_ts && 'thread', message.visibleTo, message.unseen && 'unseen']
        .filter(Boolean)
        .join(', ');
      return `[${place}] ${textOf(message).slice(0, 500)}`;
    });
    return ['Last messages:', ...lines, ...api.violations.map((violation) => `Violation: ${violation}`)].join('\n');
  };

  /** The newest message from the bot that passes, wherever it is. Messages are live: an edit changes them in place. */
  const waitForMessage = (test: MessageTest, options?: WaitOptions) =>
    waitFor(
      `a Slack message with ${test}`,
      () =>
        workspace.messages.findLast((message) => message.user === APP.user && !message.unseen && passes(message, test)),
      { interval: 25, detail: transcript, ...options },
    );

  return {
    apiUrl: `${origin}/api/`,
    ...CREDENTIALS,
    /** The variables that point a bot here. */
    env: (mode: SlackMode = 'socket'): Record<string, string> => ({
      SLACK_API_URL: `${origin}/api/`,
      SLACK_BOT_TOKEN: CREDENTIALS.botToken,
      ...(mode === 'socket'
        ? { SLACK_APP_TOKEN: CREDENTIALS.appToken }
        : { SLACK_SIGNING_SECRET: CREDENTIALS.signingSecret }),
    }),
    workspace,
    /** The bot's scopes, which a test may change. */
    scopes,
    delivery,
    faults: api.faults,
    /** `deadTokens.set(slack.botToken, 'token_revoked')` ends a token, and `clear` brings it back. */
    deadTokens: api.deadTokens,
    /** Where another app, such as Alertmanager, posts to a channel. */
    webhookUrl: (channel = CHANNELS.alerts) => origin + WEBHOOK_PATH + channel,
    /** Every call that the bot has made. */
    calls: api.calls,
    /** What the bot did that Slack would refuse whatever the circumstances. A test should end with none. */
    violations: api.violations,
    as,
    operator: as(USERS.operator),
    developer: as(USERS.developer),
    guest: as(USERS.guest),
    outsider: as(USERS.outsider),
    /** The top-level messages that everyone in a channel sees, oldest first. */
    messages: (channel = CHANNELS.alerts) =>
      workspace.messages.filter((message) => message.channel === channel && !message.thread_ts && !message.visibleTo),
    /** The replies to a message that everyone sees, oldest first. */
    thread: (parent: Message) =>
      workspace.messages.filter((message) => message.thread_ts === parent.ts && !message.visibleTo),
    waitForMessage,
    /** The newest message with a control whose action_id starts so, and whose own or thread's first text has `about`. */
    waitForControl(actionId: string, about: MessageTest = '', options?: WaitOptions) {
      const test = (message: Message) =>
        controlsOf(message).some((control) => control.action_id?.startsWith(actionId)) &&
        [message, workspace.find(message.channel, message.thread_ts ?? '')].some((one) => one && passes(one, about));
      return waitForMessage(Object.assign(test, { toString: () => `the control "${actionId}" ${about}` }), options);
    },
    /** The latest messages and violations as text, for a failure's report. */
    transcript,
    async stop() {
      delivery.close();
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}

function passes(message: Message, test: MessageTest): unknown {
  if (typeof test === 'function') return test(message);
  return [message.text, textOf(message)].some((text) =>
    typeof test === 'string' ? text.includes(test) : test.test(text),
  );
}
