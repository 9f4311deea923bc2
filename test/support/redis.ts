import { Redis } from 'ioredis';
import { binary } from './binaries.js';
import { freePort, LOOPBACK } from './ports.js';
import { type Child, startProcess, temporaryFolder } from './processes.js';
import { waitFor } from './wait.js';

export type TestRedis = Awaited<ReturnType<typeof startRedis>>;

/** A real Redis on loopback. It keeps an append-only file, so its data survives `restart`. */
export async function startRedis({ flags = [] as string[], password = '' } = {}) {
  const program = await binary('redis-server');
  const port = await freePort();
  const folder = temporaryFolder('redis');
  const url = `redis://${password && `:${password}@`}${LOOPBACK}:${port}`;
  const settings = { bind: LOOPBACK, port, dir: folder.path, save: '', appendonly: 'yes', requirepass: password };
  let child: Child;

  async function command(name: string, ...args: string[]) {
    const client = new Redis(url, { lazyConnect: true, retryStrategy: () => null }).on('error', () => undefined);
    try {
      await client.connect();
      return await client.call(name, ...args);
    } finally {
      client.disconnect();
    }
  }

  async function up() {
    const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, String(value)]);
    child = startProcess(program, [...args, ...flags]);
    await waitFor('Redis', () => command('PING'), { giveUp: child.obituary });
  }

  const down = () => child.kill();

  await up();
  return {
    url,
    port,
    /** Runs one command, such as `command('DBSIZE')`. */
    command,
    flush: () => command('FLUSHALL'),
    /** Begins an outage, which `up` ends. */
    down,
    up,
    async restart() {
      await down();
      await up();
    },
    async stop() {
      await down();
      folder.remove();
    },
  };
}
