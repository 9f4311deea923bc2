import { once } from 'node:events';
import { createServer, type RequestListener, type Server, type ServerResponse } from 'node:http';
import type { Registry } from 'prom-client';

export interface Endpoints {
  /** What keeps the process from being ready, a sentence each. */
  problems(): Promise<string[]>;
  readonly registry: Registry;
  /** Serves `POST /slack/events` in HTTP mode. */
  readonly slackEvents: RequestListener | undefined;
}

/** The message is one sentence, fit to print. */
export class ListenError extends Error {}

function send(response: ServerResponse, status: number, body: string, type = 'text/plain; charset=utf-8'): void {
  response.writeHead(status, { 'content-type': type }).end(body);
}

async function probe(path: string, response: ServerResponse, { problems, registry }: Endpoints): Promise<void> {
  if (path === '/healthz') return send(response, 200, 'ok\n');
  if (path === '/metrics') return send(response, 200, await registry.metrics(), registry.contentType);
  if (path !== '/readyz') return send(response, 404, 'Not found.\n');
  const found = await problems();
  send(response, found.length > 0 ? 503 : 200, `${found.join('\n') || 'ok'}\n`);
}

/** Probes, metrics and Slack's requests, on one port. */
export async function listen(host: string | undefined, port: number, endpoints: Endpoints): Promise<Server> {
  const server = createServer({ requestTimeout: 15_000, headersTimeout: 10_000 }, (request, response) => {
    const [path = ''] = (request.url ?? '').split('?');
    if (endpoints.slackEvents && request.method === 'POST' && path === '/slack/events') {
      endpoints.slackEvents(request, response);
    } else if (request.method === 'GET' || request.method === 'HEAD') {
      probe(path, response, endpoints).catch(() => send(response, 500, 'The probe failed.\n'));
    } else {
      send(response, 404, 'Not found.\n');
    }
  });
  try {
    await once(server.listen({ host, port }), 'listening');
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new ListenError(
      code === 'EADDRINUSE'
        ? `Port ${port} is in use: set PORT to another.`
        : `Cannot listen on ${host ?? 'all addresses'}, port ${port} (${code}): check HOST and PORT.`,
    );
  }
  return server;
}
