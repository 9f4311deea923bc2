import { Redis } from 'ioredis';
import { binary } from './binaries.js';
import { freePort, LOOPBACK } from './ports.js';
import { type Child, startProcess, temporaryFolder } from './processes.js';
import { waitFor } from './wait.js';

export type TestRedis = Awaited<ReturnType<typeof startRedis>>;

/**
 * A real Redis on loopback. It keeps an append-only file, so its data survives `restart`.
 * `sharded` runs it in cluster mode with all slots, as a provider's one endpoint behaves.
 */
export async function startRedis({ flags = [] as string[], password = '', sharded = false } = {}) {
  const program = await binary('redis-server');
  const port = await freePort();
  const folder = temporaryFolder('redis');
  const url = `redis://${password && `:${password}@`}${LOOPBACK}:${port}`;
  const settings = { bind: LOOPBACK, port, dir: folder.path, save: '', appendonly: 'yes', requirepass: password };
  const clusterFlags = ['--cluster-enabled', 'yes', '--cluster-port', String(await freePort())];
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
    child = startProcess(program, [...args, ...flags, ...(sharded ? clusterFlags : [])]);
    await waitFor('Redis', () => command('PING'), { giveUp: child.obituary });
    if (!sharded) return;
    // Redis takes up by itself the slots of keys that it has loaded.
    const [owned = ''] = String(await command('CLUSTER', 'NODES'))
      .split(' connected')
      .slice(1);
    const ranges = owned.trim().split(' ').filter(Boolean);
    if (ranges.length > 0)
      await command(
        'CLUSTER',
        'DELSLOTSRANGE',
        ...ranges.flatMap((range) => [range.split('-')[0], range.split('-').at(-1)] as string[]),
      );
    await command('CLUSTER', 'ADDSLOTSRANGE', '0', '16383');
    await waitFor('the cluster', async () => String(await command('CLUSTER', 'INFO')).includes('cluster_state:ok'));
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
    /** Restarts it in cluster mode, with its data. */
    async shard() {
      await down();
      sharded = true;
      await up();
    },
    async stop() {
      await down();
      folder.remove();
    },
  };
}
