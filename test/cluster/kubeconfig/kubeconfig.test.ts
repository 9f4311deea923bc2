import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Credentials } from '../../../src/cluster/kubeconfig/credentials.js';
import { resolveContext } from '../../../src/cluster/kubeconfig/kubeconfig.js';
import { proxyFor } from '../../../src/cluster/kubeconfig/proxy.js';
import { scratch } from '../scratch.js';

const config = ({ user = {}, cluster = {}, name = 'a', namespace = undefined } = {}) => ({
  'current-context': name,
  clusters: [{ name, cluster: { server: `https://${name}.example.test`, ...cluster } }],
  users: [{ name, user }],
  contexts: [{ name, context: { cluster: name, user: name, namespace } }],
});

describe('a kubeconfig', () => {
  test('is merged from several files, of which the first wins and a missing one is passed over', () => {
    const second = config({ name: 'b', namespace: 'shop', user: { tokenFile: 'token' } });
    second.clusters.push({ name: 'a', cluster: { server: 'https://shadowed.example.test' } });
    const path = scratch({ first: config(), 'more/second': second, empty: '' });
    const env = { KUBECONFIG: ['gone', 'empty', 'first', 'more/second'].map(path).join(delimiter) };
    expect(resolveContext({ env })).toMatchObject({
      server: new URL('https://a.example.test'),
      namespace: 'default',
    });
    expect(resolveContext({ env, context: 'b' })).toMatchObject({
      namespace: 'shop',
      user: { tokenFile: path('more/token') },
    });
  });

  test('may have numbers for text, nulls, a repeated key, unusable entries and a server without a scheme', () => {
    const content = `
current-context: old
current-context: 2024
preferences: null
clusters:
- {name: unused, cluster: null}
- {name: 1, cluster: {server: 'a.example.test:6443', proxy-url: '', certificate-authority: gone, certificate-authority-data: QQ==}}
users:
- {name: 7, user: {token: 123456, token-file: gone, as: me, as-groups: [1], exec: {command: ./login, args: [5, ''], env: null}}}
contexts:
- {name: 2024, context: {cluster: 1, user: 7, namespace: 42}}`;
    const path = scratch({ content });
    expect(resolveContext({ kubeconfig: path('content'), env: {} })).toMatchObject({
      namespace: '42',
      cluster: { server: 'https://a.example.test:6443', caData: 'QQ==', proxyUrl: undefined },
      user: {
        token: '123456',
        impersonateUser: 'me',
        'as-groups': ['1'],
        exec: { command: path('login'), args: ['5', ''] },
      },
    });
  });

  test('is looked for in the home folder last, and may be UTF-16', () => {
    const path = scratch({ '.kube/config': Buffer.from(`\ufeff${JSON.stringify(config())}`, 'utf16le') });
    expect(resolveContext({ env: { HOME: path() } }).server.host).toBe('a.example.test');
    expect(() => resolveContext({ env: { HOME: path('elsewhere') } })).toThrow(/KUBECONFIG is not set/);
  });

  test.each([
    ['users:\n- user: {token: hunter2\nclusters: [', /^The kubeconfig \S+ is not valid YAML near line 3\.$/],
    [{ clusters: 'x' }, /malformed \(clusters: expected array/],
    [config({ user: { token: { secret: 'hunter2' } } }), /malformed \(token: expected text\)\.$/],
    [config({ user: { exec: { args: [] } } }), /malformed \(exec: expected a command/],
    [config({ cluster: { 'proxy-url': 'ftp://proxy' } }), /not an http, https or socks5 URL/],
    [config({ cluster: { 'certificate-authority': 'gone' } }), /certificate authority \S+gone does not exist/],
    [{ ...config(), 'current-context': 'prod' }, /has no context "prod"; it has a\./],
    [{ ...config(), 'current-context': '' }, /sets no current context/],
    [{ ...config(), clusters: null }, /no server for the cluster of context "a"/],
    [{ ...config(), users: [] }, /no user "a"/],
  ])('that cannot be used gets one sentence (%#)', (content, message) => {
    expect(() => resolveContext({ kubeconfig: scratch({ content })('content') })).toThrow(message);
  });
});

test.each([
  ['https://api.example.test', '', true],
  ['https://api.example.test', 'other.test, example.test', false],
  ['https://api.example.test', '.example.test', false],
  ['https://notexample.test', 'example.test', true],
  ['https://api.example.test:6443', 'api.example.test:443', true],
  ['https://192.0.2.7', '192.0.2.0/24', false],
  ['https://192.0.3.7', '192.0.2.0/24', true],
  ['https://[2001:db8::1]', '2001:db8::/32', false],
  ['https://api.example.test', '*', false],
  ['https://127.0.0.1:6443', '', false],
])('%s with NO_PROXY=%s goes through the proxy: %s', (server, no_proxy, proxied) => {
  const HTTPS_PROXY = 'http://proxy.example.test/';
  expect(proxyFor(new URL(server), undefined, { HTTPS_PROXY, no_proxy })).toBe(proxied ? HTTPS_PROXY : undefined);
});

describe('credentials', () => {
  function credentialsOf(user, files = {}) {
    const path = scratch({ ...files, config: config({ user }) });
    const options = { kubeconfig: path('config'), env: { FOLDER: path() } };
    return { path, credentials: new Credentials(resolveContext(options), options) };
  }
  const plugin = (script, more = {}) => ({
    exec: { apiVersion: 'client.authentication.k8s.io/v1', command: process.execPath, args: ['-e', script], ...more },
  });

  test('come from one run of a plugin, which is told what kubectl would tell it', async () => {
    const script = `fs.appendFileSync(process.env.FOLDER + '/runs', process.env.KUBERNETES_EXEC_INFO + '\\n');
      console.log(JSON.stringify({ status: { token: process.env.PROFILE } }))`;
    const user = plugin(script, { env: [{ name: 'PROFILE', value: 'prod' }], provideClusterInfo: true });
    const { path, credentials } = credentialsOf(user);
    await Promise.all([credentials.get(), credentials.get()]);
    expect((await credentials.get()).authorization).toBe('Bearer prod');
    expect(JSON.parse(readFileSync(path('runs'), 'utf8'))).toEqual({
      apiVersion: 'client.authentication.k8s.io/v1',
      kind: 'ExecCredential',
      spec: { interactive: false, cluster: { server: 'https://a.example.test', 'insecure-skip-tls-verify': false } },
    });
  });

  test.each([
    [plugin('console.error("SSO session expired"); process.exit(1)'), /failed: SSO session expired\.$/],
    [plugin('console.log("hunter2")'), /printed no ExecCredential\.$/],
    [plugin('', { command: './absent', installHint: 'Run\nthe installer.' }), /is not installed: Run the installer\.$/],
    [{ tokenFile: 'absent' }, /^The token file \S+ does not exist\.$/],
    [{ 'client-certificate': 'absent' }, /^The kubeconfig's file \S+absent does not exist\.$/],
    [{ 'auth-provider': { name: 'gcp' } }, /switch to its exec plugin/],
  ])('that cannot be had get one sentence (%#)', async (user, message) => {
    await expect(credentialsOf(user).credentials.get()).rejects.toThrow(message);
  });

  test('are given up on after a minute, even if a program that the plugin started keeps its output open', async () => {
    const script = 'sleep 600 & echo $! > "$FOLDER/pid.new"; mv "$FOLDER/pid.new" "$FOLDER/pid"; wait';
    const { path, credentials } = credentialsOf({ exec: { command: '/bin/sh', args: ['-c', script] } });
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
    onTestFinished(() => void vi.useRealTimers());
    const outcome = credentials.get().catch(({ message }) => message);
    await vi.waitUntil(() => existsSync(path('pid')), { timeout: 30_000 });
    onTestFinished(() => void process.kill(Number(readFileSync(path('pid'), 'utf8'))));
    vi.advanceTimersByTime(60_000);
    expect(await outcome).toMatch(/did not finish within a minute\.$/);
  });

  test('come from an OIDC provider entry while its token is valid', async () => {
    const token = `e30.${Buffer.from(JSON.stringify({ exp: 4_000_000_000 })).toString('base64url')}.sig`;
    const { credentials } = credentialsOf({ 'auth-provider': { name: 'oidc', config: { 'id-token': token } } });
    expect((await credentials.get()).authorization).toBe(`Bearer ${token}`);
  });

  test('are read again from a token file once refused', async () => {
    const { path, credentials } = credentialsOf({ tokenFile: 'token' }, { token: 'old\n' });
    expect(await credentials.renew(await credentials.get())).toBe(false);
    const refused = await credentials.get();
    writeFileSync(path('token'), 'new\n');
    expect(await credentials.renew(refused)).toBe(true);
    expect((await credentials.get()).authorization).toBe('Bearer new');
  });
});
