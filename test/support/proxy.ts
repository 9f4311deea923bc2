import { once } from 'node:events';
import { connect, createServer, type Socket } from 'node:net';
import { freePort, LOOPBACK, listenOnLoopback } from './ports.js';

export type FaultProxy = Awaited<ReturnType<typeof startProxy>>;

/** A TCP proxy to a loopback server, such as `plane.url` or `redis.url`. Its own `url` differs only in the port. */
export async function startProxy(targetUrl: string) {
  const target = new URL(targetUrl);
  const links = new Set<{ ends: Socket[]; silent: boolean }>();
  let hanging = false;

  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ host: LOOPBACK, port: Number(target.port), noDelay: true });
    const link = { ends: [client, upstream], silent: hanging };
    links.add(link);
    client.on('close', () => links.delete(link));
    for (const [from, to] of [link.ends, link.ends.toReversed()] as [Socket, Socket][]) {
      from.on('data', (chunk) => link.silent || to.write(chunk));
      from.on('error', () => undefined);
      from.on('close', () => (link.silent && to === client ? undefined : to.end()));
    }
  });
  const port = await listenOnLoopback(server, await freePort());

  function cut() {
    for (const { ends } of links) for (const end of ends) end.destroy();
  }

  async function refuse() {
    const closed = server.listening && once(server.close(), 'close');
    cut();
    await closed;
  }

  return {
    port,
    url: targetUrl.replace(`:${target.port}`, `:${port}`),
    /** Closes the open connections; new ones work. */
    cut,
    /** Closes the open connections and refuses new ones, until `restore`. */
    refuse,
    /** The open connections fall silent for good, as half-open ones do; so do new ones until `restore`, unless `onlyOpen`. */
    hang({ onlyOpen = false } = {}) {
      hanging = !onlyOpen;
      for (const link of links) link.silent = true;
    },
    /** New connections work again. */
    async restore() {
      hanging = false;
      if (!server.listening) await listenOnLoopback(server, port);
    },
    stop: refuse,
  };
}
