import { readFileSync, readlinkSync, statSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { canRunServers, firstOnPath, HOW_TO_GET_SERVERS } from '../binaries.js';
import { startProcess } from '../processes.js';
import { waitFor } from '../wait.js';
import { busybox, run } from './programs.js';

/*
 * A sandbox is a user namespace that belongs to an unprivileged user, with a network namespace that has no route out.
 * A whole suite runs in that network. Its nodes also enter the user namespace, where "root" has no power over the machine.
 */

/** The sandbox's own address, which pods can reach. The nodes' addresses follow it. */
export const SANDBOX_ADDRESS = '172.30.0.1';

/** The control plane's range for Services. */
const SERVICE_RANGE = '10.0.0.0/16';

/** When root runs the tests, sandboxes get the user ids from here on, which belong to no account. */
const SPARE_ID = 2_000_000_000;

export const isRoot = () => process.getuid?.() === 0;

/** What keeps this machine from running a node, if anything does. */
export async function obstacleToNodes(): Promise<string | undefined> {
  if (process.platform !== 'linux') return `a kubelet needs Linux, and this is ${process.platform}.`;
  if (!canRunServers()) return `it has no control plane. ${HOW_TO_GET_SERVERS}`;
  if (!firstOnPath(['apt-get'])) return 'containerd is taken from a Debian package, and there is no apt-get.';
  const needed = ['unshare', 'nsenter', ...(isRoot() ? ['setpriv'] : ['newuidmap', 'newgidmap'])];
  const missing = needed.filter((program) => !firstOnPath([program]));
  if (missing.length > 0) return `it lacks ${missing.join(', ')} (Debian's packages util-linux and uidmap).`;
  const [program, ...args] = inNewNamespaces('--map-root-user', '--mount', '--pid', '--fork', '--mount-proc', 'true');
  return run(program, args).then(
    () => undefined,
    ({ stderr }) =>
      `it gives ${isRoot() ? 'unprivileged users' : userInfo().username} no user namespace: ${stderr.trim()}`,
  );
}

function inNewNamespaces(...rest: string[]): string[] {
  return isRoot()
    ? ['setpriv', `--reuid=${SPARE_ID}`, `--regid=${SPARE_ID}`, '--clear-groups', 'unshare', '--user', '--net', ...rest]
    : ['unshare', '--map-root-user', '--map-auto', '--net', ...rest];
}

/** Makes a sandbox. `enter` goes before a command that is to run in its network, with `env`. */
export async function createSandbox() {
  const [program, ...args] = inNewNamespaces('sh', '-c', 'echo entered; exec sleep infinity');
  const holder = startProcess(program, args, { cwd: '/' });
  await waitFor('the namespaces', () => holder.output().includes('entered'), { giveUp: holder.obituary });
  for (const map of isRoot() ? ['uid_map', 'gid_map'] : []) {
    writeFileSync(`/proc/${holder.pid}/${map}`, `0 ${SPARE_ID} 65536`);
  }
  // Root keeps its identity, so that it can still read the checkout and the cache.
  const enter = ['nsenter', `--target=${holder.pid}`, '--net', ...(isRoot() ? [] : ['--user'])];
  const ip = async (command: string) =>
    run(enter[0], [...enter.slice(1), await busybox(), 'ip', ...command.split(' ')]);
  await ip('link set lo up');
  await ip('link add eth0 type bridge');
  await ip(`address add ${SANDBOX_ADDRESS}/24 dev eth0`);
  await ip('link set eth0 up');
  // On the loopback device, one address stands for its whole range.
  await ip(`address add ${SERVICE_RANGE.replace('.0/', '.1/')} dev lo`);
  return { enter, env: { SANDBOX_PID: String(holder.pid) }, stop: () => holder.kill() };
}

/** For a suite: the sandbox that it runs in. `unprivileged` goes before a command that is to run as the sandbox's user. */
export function currentSandbox() {
  const holder = `/proc/${process.env.SANDBOX_PID}`;
  const shares = (namespace: string) =>
    readlinkSync(`${holder}/ns/${namespace}`) === readlinkSync(`/proc/self/ns/${namespace}`);
  if (!process.env.SANDBOX_PID || !shares('net')) throw new Error('A node runs only under `npm run test:node`.');
  if (/^\s*\d+\s+0\s/m.test(readFileSync(`${holder}/uid_map`, 'utf8'))) {
    throw new Error("The sandbox includes the machine's root user, and a kubelet would change the machine.");
  }
  const { uid, gid } = statSync(holder);
  return { uid, gid, unprivileged: shares('user') ? [] : ['nsenter', `--target=${process.env.SANDBOX_PID}`, '--user'] };
}
