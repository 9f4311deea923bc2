import { createServer, request } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { LOOPBACK, listenOnLoopback } from '../support/ports.js';

/** `before`: it never reaches the server. `after`: it lands, and its answer never comes. `forbid`: it gets a 403. */
type Stop = 'before' | 'after' | 'forbid';

const FORBIDDEN = JSON.stringify({ kind: 'Status', code: 403, reason: 'Forbidden', message: 'not today' });

/**
 * Stands between a bot and the API server, to stop it at one exact write. A write is described as
 * `PATCH /apis/…/deployments/api`, with `dry ` in front of a dry run.
 */
export async function startWriteTap(plane) {
  const rules: { pattern: RegExp; stop: Stop; reached: () => void }[] = [];
  /** The writes that the server accepted, with the headers that say as whom. */
  const landed: { write: string; headers: object }[] = [];

  const server = createServer(plane.tls, async (incoming, outgoing) => {
    const { method, url = '', headers, headersDistinct } = incoming;
    const body = await buffer(incoming).catch(() => '');
    const write = `${/dryRun/.test(url + body) ? 'dry ' : ''}${method} ${url.split('?')[0]}`;
    const rule = rules.find(({ pattern }) => pattern.test(write));
    if (rule?.stop === 'forbid') outgoing.writeHead(403, { 'content-type': 'application/json' }).end(FORBIDDEN);
    if (rule && rule.stop !== 'after') return rule.reached();
    const forwarded = { ...headersDistinct, host: headers.host };
    const upstream = request(plane.url + url, { method, headers: forwarded, ca: plane.tls.cert }, (answer) => {
      const { statusCode = 502 } = answer.on('error', () => outgoing.destroy());
      if (/^(PATCH|POST|DELETE)/.test(write) && statusCode < 300) landed.push({ write, headers });
      if (rule) return rule.reached();
      outgoing.writeHead(statusCode, answer.headers).flushHeaders();
      answer.pipe(outgoing);
    });
    upstream.on('error', () => outgoing.destroy()).end(body);
    outgoing.on('close', () => outgoing.writableFinished || upstream.destroy());
  });

  return {
    url: `https://${LOOPBACK}:${await listenOnLoopback(server)}`,
    landed,
    /** Stops every such write from now on, and resolves at the first. */
    stopAt: (pattern: RegExp, stop: Stop) => new Promise<void>((reached) => rules.push({ pattern, stop, reached })),
    close: () => server.close().closeAllConnections(),
  };
}
