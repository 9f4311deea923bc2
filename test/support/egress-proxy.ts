import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, type Socket } from 'node:net';
import { LOOPBACK, listenOnLoopback } from './ports.js';

/** An HTTP proxy that tunnels to loopback only, and asks for a password. */
export async function startEgressProxy() {
  /** The method and path of each request that went through. */
  const requests: string[] = [];
  const sockets = new Set<Socket>();
  const server = createServer((_, response) => response.writeHead(405).end());
  server.on('connect', ({ url = '', headers }, client: Socket) => {
    if (headers['proxy-authorization'] !== `Basic ${btoa('bot:letmethrough')}`) {
      return void client.end('HTTP/1.1 407 Proxy Authentication Required\r\n\r\n');
    }
    const upstream = connect(Number(url.split(':').at(-1)), LOOPBACK);
    for (const socket of [client, upstream]) sockets.add(socket.on('error', () => undefined));
    client.write('HTTP/1.1 200 Connection Established\r\n\r\n');
    client.on('data', (chunk) => requests.push(...(/^(?:GET|POST) \S+/.exec(String(chunk)) ?? [])));
    client.pipe(upstream).pipe(client);
  });
  const port = await listenOnLoopback(server);
  return {
    url: `http://bot:letmethrough@${LOOPBACK}:${port}`,
    requests,
    async stop() {
      for (const socket of sockets) socket.destroy();
      await once(server.close(), 'close');
    },
  };
}
