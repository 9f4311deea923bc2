import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { createServer as createPlainServer } from 'node:http';
import { createServer } from 'node:https';
import { createServer as createTcpServer, connect as dial } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { connect } from '../../../src/cluster/api/client.js';
import { runCli } from '../../commands/cli/cli.js';
import { LOOPBACK, listenOnLoopback } from '../../support/ports.js';
import { temporaryFolder } from '../../support/processes.js';
import { scratch } from '../scratch.js';

const folder = temporaryFolder('certificates');
const file = (name) => join(folder.path, name);
const pem = (name) => readFileSync(file(name), 'utf8');
const inline = (name) => readFileSync(file(name)).toString('base64');

function issue(name, issuer, extension) {
  const key = ['-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:P-256', '-nodes', '-keyout', `${name}.key`];
  const signer = issuer ? ['-CA', `${issuer}.crt`, '-CAkey', `${issuer}.key`] : [];
  const rest = ['-subj', `/CN=${name}`, '-addext', extension, '-out', `${name}.crt`];
  execFileSync('openssl', ['req', '-x509', ...key, ...signer, ...rest], { cwd: folder.path, stdio: 'pipe' });
}

beforeAll(() => {
  issue('root', undefined, 'keyUsage=keyCertSign');
  issue('intermediate', 'root', 'keyUsage=keyCertSign');
  issue('server', 'intermediate', `subjectAltName=IP:${LOOPBACK},IP:192.0.2.1,DNS:api.example.test`);
  for (const name of ['alice', 'bob']) issue(name, 'root', 'extendedKeyUsage=clientAuth');
});
afterAll(folder.remove);

async function listening(server) {
  onTestFinished(() => void server.close());
  return listenOnLoopback(server);
}

/** Answers each request with who asked, in place of a version. */
function identify(request, response) {
  const name = request.socket.authorized ? request.socket.getPeerCertificate().subject.CN : undefined;
  response.end(JSON.stringify({ gitVersion: name ?? request.headers.authorization ?? 'anonymous' }));
}

async function startServer(handle = identify) {
  const tls = { key: pem('server.key'), cert: pem('server.crt') + pem('intermediate.crt'), ca: pem('root.crt') };
  const server = createServer({ ...tls, requestCert: true, rejectUnauthorized: false }, handle);
  const started = { port: await listening(server), url: '', connections: 0 };
  server.on('connection', () => started.connections++);
  return Object.assign(started, { url: `https://${LOOPBACK}:${started.port}` });
}

function kubeconfig(cluster, user = undefined, files = {}) {
  const config = {
    'current-context': 'a',
    clusters: [{ name: 'a', cluster: { 'certificate-authority': file('root.crt'), ...cluster } }],
    users: user && [{ name: 'a', user }],
    contexts: [{ name: 'a', context: { cluster: 'a', user: user && 'a' } }],
  };
  return scratch({ config, ...files })('config');
}

function clientOf(options) {
  const client = connect(typeof options === 'string' ? { kubeconfig: options, env: {} } : options);
  onTestFinished(() => client.close());
  return client;
}

const whoIs = (...args) => clientOf(kubeconfig(...args)).version();

test('the authority may be the root or an intermediate certificate, and no other', async () => {
  const { url: server } = await startServer();
  expect(await whoIs({ server })).toBe('anonymous');
  expect(await whoIs({ server, 'certificate-authority-data': inline('intermediate.crt') })).toBe('anonymous');
  const stranger = { server, 'certificate-authority': file('bob.crt') };
  await expect(whoIs(stranger)).rejects.toThrow(/does not trust/);
  expect(await whoIs({ ...stranger, 'insecure-skip-tls-verify': true })).toBe('anonymous');
});

test('tls-server-name may be a name or an address, and is checked', async () => {
  const { url: server } = await startServer();
  for (const name of ['api.example.test', '192.0.2.1']) {
    expect(await whoIs({ server, 'tls-server-name': name })).toBe('anonymous');
  }
  await expect(whoIs({ server, 'tls-server-name': 'other.example.test' })).rejects.toThrow(/does not trust/);
});

test('a client certificate comes inline, from a file as an editor saved it, or from a plugin', async () => {
  const { url: server } = await startServer();
  const data = { 'client-certificate-data': inline('alice.crt'), 'client-key-data': inline('alice.key') };
  expect(await whoIs({ server }, data)).toBe('alice');
  const files = { crt: Buffer.from(`\ufeff${pem('bob.crt')}`, 'utf16le'), key: pem('bob.key') };
  expect(await whoIs({ server }, { 'client-certificate': 'crt', 'client-key': 'key' }, files)).toBe('bob');
  const status = { clientCertificateData: pem('alice.crt'), clientKeyData: pem('alice.key') };
  const exec = { command: process.execPath, args: ['-p', JSON.stringify(JSON.stringify({ status }))] };
  expect(await whoIs({ server }, { exec })).toBe('alice');
});

test('a refused client certificate is read again from its file', async () => {
  const { url: server } = await startServer((request, response) => {
    response.statusCode = request.socket.getPeerCertificate().subject.CN === 'bob' ? 200 : 401;
    identify(request, response);
  });
  const files = { crt: pem('alice.crt'), key: pem('alice.key') };
  const path = kubeconfig({ server }, { 'client-certificate': 'crt', 'client-key': 'key' }, files);
  const client = clientOf(path);
  await expect(client.version()).rejects.toMatchObject({ status: 401 });
  for (const part of ['crt', 'key']) writeFileSync(join(path, '..', part), pem(`bob.${part}`));
  expect(await client.version()).toBe('bob');
});

test('plain HTTP and a password work', async () => {
  const server = `http://${LOOPBACK}:${await listening(createPlainServer(identify))}`;
  expect(await whoIs({ server }, { username: 'me', password: 'pw' })).toBe(`Basic ${btoa('me:pw')}`);
});

test("a pod uses its ServiceAccount, over one connection and past the environment's proxy", async () => {
  const started = await startServer();
  const account = 'var/run/secrets/kubernetes.io/serviceaccount';
  const path = scratch({
    [`${account}/token`]: 't0\n',
    [`${account}/namespace`]: 'ops\n',
    [`${account}/ca.crt`]: pem('root.crt'),
  });
  vi.stubEnv('KUBERNETES_SERVICE_HOST', LOOPBACK).stubEnv('KUBERNETES_SERVICE_PORT', String(started.port));
  onTestFinished(() => void vi.unstubAllEnvs());
  const client = clientOf({ root: path(), env: { KUBERNETES_SERVICE_HOST: LOOPBACK, HTTPS_PROXY: 'ftp://unusable' } });
  expect([client.namespace, await client.version(), await client.version()]).toEqual(['ops', 'Bearer t0', 'Bearer t0']);
  expect(started.connections).toBe(1);
});

test('a SOCKS proxy is given the name to resolve, and its tunnel is reused', async () => {
  const { port } = await startServer();
  const asked = [];
  const proxy = createTcpServer((socket) => {
    socket.once('data', () => {
      socket.write(Buffer.from([5, 0]));
      socket.once('data', (request) => {
        asked.push(request.subarray(5, -2).toString());
        socket.write(Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]));
        socket.pipe(dial(port, LOOPBACK).on('error', () => socket.destroy())).pipe(socket);
      });
    });
    socket.on('error', () => undefined);
  });
  const cluster = { server: 'https://api.example.test', 'proxy-url': `socks5://${LOOPBACK}:${await listening(proxy)}` };
  const user = { 'client-certificate': file('bob.crt'), 'client-key': file('bob.key') };
  const client = clientOf(kubeconfig({ ...cluster, 'certificate-authority': file('intermediate.crt') }, user));
  expect([await client.version(), await client.version()]).toEqual(['bob', 'bob']);
  expect(asked).toEqual(['api.example.test']);
});

test('the bundled CLI renews an expired OIDC token at its issuer', async () => {
  const token = (claims) =>
    `${[{ alg: 'RS256' }, claims].map((part) => Buffer.from(JSON.stringify(part)).toString('base64url')).join('.')}.c2ln`;
  const seen = [];
  const { url } = await startServer(async (request, response) => {
    seen.push(request.headers.authorization ?? new URLSearchParams(await text(request)).get('refresh_token'));
    const answers = {
      '/.well-known/openid-configuration': { issuer: url, token_endpoint: `${url}/token` },
      '/token': { token_type: 'bearer', access_token: 'unused', id_token: renewed, expires_in: 3600 },
    };
    response.writeHead(answers[request.url] ? 200 : 400, { 'content-type': 'application/json' });
    response.end(JSON.stringify(answers[request.url] ?? {}));
  });
  const renewed = token({ iss: url, aud: 'cli', sub: 'me', iat: 1, exp: 4_000_000_000 });
  const config = { 'id-token': token({ exp: 1 }), 'refresh-token': 'again', 'client-id': 'cli', 'idp-issuer-url': url };
  const KUBECONFIG = kubeconfig({ server: url }, { 'auth-provider': { name: 'oidc', config } });
  await runCli(['explain', 'shop/api'], { env: { KUBECONFIG, NODE_EXTRA_CA_CERTS: file('root.crt') } });
  expect(seen.slice(0, 3)).toEqual([null, 'again', `Bearer ${renewed}`]);
});
