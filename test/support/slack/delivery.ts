import { createHmac, randomUUID } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import type { Duplex } from 'node:stream';
import { type WebSocket, WebSocketServer } from 'ws';
import type { Json } from './content.js';
import { APP } from './workspace.js';

const MAX_SOCKETS = 10;
const PING_EVERY_MS = 5000;

export type Envelope = 'slash_commands' | 'interactive' | 'events_api';

/** Carries what people do to the bot, over any one of its sockets or to any one of its request URLs. */
export class Delivery {
  /** The bot's `/slack/events` addresses, in HTTP mode. */
  readonly requestUrls = new Set<string>();
  private readonly server = new WebSocketServer({ noServer: true });
  private readonly acks = new Map<string, (payload: Json) => void>();
  private readonly pings = setInterval(() => this.each((socket) => socket.ping()), PING_EVERY_MS).unref();
  private turn = 0;

  constructor(private readonly signingSecret: string) {}

  get socketCount(): number {
    return this.server.clients.size;
  }

  accept(request: IncomingMessage, stream: Duplex, head: Buffer): void {
    this.server.handleUpgrade(request, stream, head, (socket) => {
      socket.on('error', () => undefined);
      if (this.socketCount > MAX_SOCKETS) return socket.close(1013, 'too_many_websockets');
      socket.on('message', (data) => {
        const { envelope_id, payload } = JSON.parse(String(data));
        this.acks.get(envelope_id)?.(payload ?? {});
      });
      socket.send(
        JSON.stringify({ type: 'hello', num_connections: this.socketCount, connection_info: { app_id: APP.id } }),
      );
    });
  }

  /** Breaks every socket without a word, as a network fault does. */
  dropSockets(): void {
    this.each((socket) => socket.terminate());
  }

  /** Asks for new sockets, as Slack does every few hours, and closes the old ones a little later. */
  refreshSockets(): void {
    this.each((socket) => {
      socket.send(JSON.stringify({ type: 'disconnect', reason: 'refresh_requested' }));
      setTimeout(() => socket.close(), 10_000).unref();
    });
  }

  /** Resolves with the body of the bot's acknowledgement; rejects if none comes in time. */
  async send(type: Envelope, payload: Json, timeout: number): Promise<Json> {
    const sockets = [...this.server.clients].filter((socket) => socket.readyState === socket.OPEN);
    const routes = [...sockets, ...this.requestUrls];
    const route = routes[this.turn++ % routes.length];
    if (!route) throw new Error('no bot is connected');
    return typeof route === 'string'
      ? this.overHttp(route, type, payload, timeout)
      : this.overSocket(route, type, payload, timeout);
  }

  close(): void {
    clearInterval(this.pings);
    this.each((socket) => socket.close());
    setTimeout(() => this.dropSockets(), 1000).unref();
  }

  private overSocket(socket: WebSocket, type: Envelope, payload: Json, timeout: number): Promise<Json> {
    const envelope_id = randomUUID();
    return new Promise<Json>((resolve, reject) => {
      this.acks.set(envelope_id, resolve);
      setTimeout(() => reject(new Error(`no ack within ${timeout} ms`)), timeout).unref();
      socket.send(JSON.stringify({ type, envelope_id, payload, accepts_response_payload: type !== 'events_api' }));
    }).finally(() => this.acks.delete(envelope_id));
  }

  private async overHttp(url: string, type: Envelope, payload: Json, timeout: number): Promise<Json> {
    const json = JSON.stringify(payload);
    const form = new URLSearchParams(type === 'interactive' ? { payload: json } : payload);
    const body = type === 'events_api' ? json : String(form);
    const timestamp = String(Math.floor(Date.now() / 1000));
    const signature = createHmac('sha256', this.signingSecret).update(`v0:${timestamp}:${body}`).digest('hex');
    const headers = {
      'content-type': type === 'events_api' ? 'application/json' : 'application/x-www-form-urlencoded',
      'x-slack-request-timestamp': timestamp,
      'x-slack-signature': `v0=${signature}`,
    };
    const response = await fetch(url, { method: 'POST', headers, body, signal: AbortSignal.timeout(timeout) }).catch(
      (error) => Promise.reject(error.name === 'TimeoutError' ? new Error(`no ack within ${timeout} ms`) : error),
    );
    const text = await response.text();
    if (!response.ok) throw new Error(`the bot answered HTTP ${response.status}`);
    if (!text) return {};
    return response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : { text };
  }

  private each(act: (socket: WebSocket) => void): void {
    for (const socket of this.server.clients) act(socket);
  }
}
