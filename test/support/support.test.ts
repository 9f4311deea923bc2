import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { binary, canRunServers } from './binaries.js';
import { LOOPBACK, listenOnLoopback } from './ports.js';
import { startProcess, temporaryFolder } from './processes.js';
import { startProxy } from './proxy.js';
import { waitFor } from './wait.js';

describe('finding programs', () => {
  afterEach(() => vi.unstubAllEnvs());

  /** A machine whose PATH has only these shell scripts. Returns its cache folder. */
  function machineWith(scripts) {
    const { path, remove } = temporaryFolder('machine');
    onTestFinished(remove);
    mkdirSync(join(path, 'bin'));
    for (const [name, script] of Object.entries(scripts)) {
      writeFileSync(join(path, 'bin', name), `#!/bin/sh\nPATH=${process.env.PATH}\n${script}`, { mode: 0o755 });
    }
    vi.stubEnv('PATH', join(path, 'bin')).stubEnv('XDG_CACHE_HOME', path).stubEnv('KUBE_VERSION', undefined);
    return join(path, 'why-pending');
  }

  it('says how to get a program where nothing can install it', async () => {
    machineWith({});
    expect(canRunServers()).toBe(false);
    await expect(binary('etcd')).rejects.toThrow(/need etcd.*install micromamba/);
  });

  it('passes over a server on PATH of another release than the one asked for', async () => {
    machineWith({ 'kube-scheduler': 'echo Kubernetes v1.31.2' });
    await expect(binary('kube-scheduler', '1.31')).resolves.toMatch(/bin\/kube-scheduler$/);
    await expect(binary('kube-scheduler', '1.3')).rejects.toThrow(/not on PATH/);
  });

  it('keeps one copy when two installs race', async () => {
    const cache = machineWith({ conda: 'mkdir -p "$5/bin"; install -m 755 /dev/null "$5/bin/etcd"' });
    const paths = await Promise.all([binary('etcd'), binary('etcd')]);
    expect(paths.map((path) => existsSync(path))).toEqual([true, true]);
    expect(readdirSync(cache)).toEqual(['etcd', expect.stringMatching(/^etcd\./)]);
  });
});

it('ends the children and removes the folders of a process that is killed', async () => {
  const server = createServer();
  const port = await listenOnLoopback(server);
  onTestFinished(() => void server.close());
  const parent = startProcess(process.execPath, [
    '--import=tsx',
    '--input-type=module',
    '--eval',
    `import { startProcess, temporaryFolder } from '${new URL('processes.ts', import.meta.url)}';
     console.log('folder=' + temporaryFolder('orphan').path);
     startProcess(process.execPath, ['--eval', 'net.connect(${port}, "${LOOPBACK}")']);`,
  ]);
  const [lifeline] = await once(server, 'connection');
  const [, folder] = await waitFor('its folder', () => /folder=(.+)\n/.exec(parent.output()));
  expect(existsSync(folder)).toBe(true);
  await Promise.all([once(lifeline.resume(), 'close'), parent.kill()]);
  await expect.poll(() => existsSync(folder), { timeout: 30_000 }).toBe(false);
});

it('refuses, restores, silences and cuts connections through the proxy', async () => {
  const heard = [];
  const echo = createServer((socket) => socket.on('data', (data) => heard.push(String(data))).pipe(socket));
  const proxy = await startProxy(`tcp://${LOOPBACK}:${await listenOnLoopback(echo)}`);
  onTestFinished(() => proxy.stop().then(() => void echo.close()));
  const exchange = async (text) => {
    const socket = connect(proxy.port, LOOPBACK);
    socket.write(text);
    await once(socket, 'data');
    return socket.on('error', () => undefined);
  };

  await proxy.refuse();
  await expect(exchange('refused')).rejects.toThrow(/ECONNREFUSED/);
  await proxy.restore();
  const silenced = await exchange('before');
  proxy.hang({ onlyOpen: true });
  silenced.write('lost');
  const fresh = await exchange('after');
  expect([heard, silenced.readyState]).toEqual([['before', 'after'], 'open']);
  proxy.cut();
  await new Promise((resolve) => fresh.on('close', resolve));
});
