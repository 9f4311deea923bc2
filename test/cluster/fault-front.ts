import { once } from 'node:events';
import { createServer, request } from 'node:https';
import { LOOPBACK, listenOnLoopback } from '../support/ports.js';

/** Ends TLS in front of the API server, so that a test can answer chosen requests itself. */
export async function startFront(plane) {
  const front = {
    url: '',
    /** The method and path of every request. */
    seen: [] as string[],
    /** The size of the server's answers, as it sent them. */
    bytes: 0,
    /** Returns true once it has answered. */
    intercept: undefined as undefined | ((incoming, response) => unknown),
    cut: () => server.closeAllConnections(),
    async stop() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
  const server = createServer(plane.tls, (incoming, response) => {
    front.seen.push(`${incoming.method} ${incoming.url}`);
    if (front.intercept?.(incoming, response)) return;
    const { method, url: path, headers } = incoming;
    const upstream = request(
      { host: LOOPBACK, port: plane.port, ca: plane.tls.cert, method, path, headers },
      (answer) => {
        response.writeHead(answer.statusCode, answer.headers).flushHeaders();
        answer.on('error', () => response.destroy()).pipe(response);
        answer.on('data', ({ length }) => {
          front.bytes += length;
        });
      },
    );
    incoming.pipe(upstream.on('error', () => response.destroy()));
    response.on('close', () => upstream.destroy());
  });
  front.url = `https://${LOOPBACK}:${await listenOnLoopback(server)}`;
  return front;
}

export function refuse(response, code, headers = {}) {
  response.writeHead(code, { 'content-type': 'application/json', ...headers });
  return response.end(JSON.stringify({ kind: 'Status', code, message: 'injected' }));
}
