import { setTimeout as sleep } from 'node:timers/promises';
import { type Logger, SocketModeReceiver } from '@slack/bolt';
import type { SlackFailure } from '../failure.js';
import { classify } from './classify.js';
import { proxyDispatcher, SLACK_TIMEOUT_MS } from './connection.js';

const RETRY_MS = 5000;
const LONGEST_RETRY_MS = 60_000;
/** The client's own five seconds would drop a sound socket after a pause of this process. It also waits this long to reconnect. */
const PONG_TIMEOUT_MS = 15_000;

export interface SocketOptions {
  readonly appToken: string;
  readonly apiUrl: string | undefined;
  readonly logger: Logger;
  /** Told on each new socket how many the app has, with this process counted once. */
  readonly onCount: (sockets: number) => void;
}

function connectionsIn(data: unknown): number | undefined {
  if (typeof data !== 'string' || !data.includes('"num_connections"')) return undefined;
  try {
    const { type, num_connections: connections } = JSON.parse(data);
    return type === 'hello' && typeof connections === 'number' ? connections : undefined;
  } catch {
    return undefined;
  }
}

/** Socket Mode that, once it has connected, never gives up. */
export class SlackSocket {
  readonly receiver: SocketModeReceiver;
  /** Why the last try to reconnect was refused. */
  failure: SlackFailure | undefined;
  readonly #open: () => Promise<unknown>;
  #running = false;
  #stopped = false;
  #retrying = false;
  /** A lost socket has been reopened at once, and the client's own later try is still to come. */
  #reopened = false;
  #previous: SocketModeReceiver['client']['websocket'];

  constructor({ appToken, apiUrl, logger, onCount }: SocketOptions) {
    // These options are the socket's alone: it has to keep trying, while a post must never be repeated.
    const retryConfig = { retries: 1000, factor: 1.3, maxTimeout: 30_000 };
    const clientOptions = { slackApiUrl: apiUrl, retryConfig, timeout: SLACK_TIMEOUT_MS };
    this.receiver = new SocketModeReceiver({
      appToken,
      clientPingTimeout: PONG_TIMEOUT_MS,
      dispatcher: proxyDispatcher(),
      logger,
      installerOptions: { clientOptions },
    });
    const { client } = this.receiver;
    const start = client.start.bind(client);
    this.#open = () => {
      this.#previous = client.websocket;
      return start();
    };
    // The client reconnects through its own `start`, and after one refusal would stop for good.
    client.start = async () => {
      const isNeeded = !(this.#reopened && this.connected);
      this.#reopened = false;
      if (isNeeded) await this.#reconnect();
      return { ok: true };
    };
    client.on('close', (socket: unknown) => {
      if (!this.#running || this.#reopened || socket !== client.websocket) return;
      this.#reopened = true;
      void this.#reconnect();
    });
    client.on('ws_message', (data: unknown) => {
      const connections = connectionsIn(data);
      if (connections === undefined) return;
      this.failure = undefined;
      onCount(connections - Number(this.#previous?.isActive() === true));
    });
  }

  get connected(): boolean {
    return this.#running && this.receiver.client.websocket?.isActive() === true;
  }

  async start(): Promise<void> {
    await this.#open();
    this.#running = true;
  }

  async stop(): Promise<void> {
    [this.#running, this.#stopped] = [false, true];
    await this.receiver.stop();
  }

  /** Opens a new socket, and only then closes the present one. */
  async replace(): Promise<void> {
    const present = this.receiver.client.websocket;
    await this.#reconnect();
    if (present?.isActive() && present !== this.receiver.client.websocket) present.disconnect();
  }

  async #reconnect(): Promise<void> {
    for (let waitMs = RETRY_MS; !this.#retrying; waitMs = Math.min(2 * waitMs, LONGEST_RETRY_MS)) {
      try {
        return void (await this.#open());
      } catch (error) {
        if (this.#stopped) return;
        this.failure = classify(error);
      }
      this.#retrying = true;
      await sleep(waitMs, undefined, { ref: false });
      this.#retrying = false;
      if (this.#stopped) return;
    }
  }
}
