import { readFileSync, writeFileSync } from 'node:fs';
import { delimiter } from 'node:path';
import { describe, expect, test } from 'vitest';
import { Credentials } from '../../../src/cluster/kubeconfig/credentials.js';
import { resolveConnection } from '../../../src/cluster/kubeconfig/kubeconfig.js';
import { proxyFromEnvironment } from '../../../src/cluster/kubeconfig/proxy.js';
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
    expect(resolveConnection({ env })).toMatchObject({
      server: new URL('https://a.example.test'),
      namespace: 'default',
    });
    expect(resolveConnection({ env, context: 'b' })).toMatchObject({
      namespace: 'shop',
      user: { tokenFile: path('more/token') },
    });
  });

  test('is looked for in the home folder last, and may be UTF-16', () => {
    const path = scratch({ '.kube/config': Buffer.from(`\ufeff${JSON.stringify(config())}`, 'utf16le') });
    expect(resolveConnection({ env: { HOME: path() } }).server.host).toBe('a.example.test');
    expect(() => resolveConnection({ env: { HOME: path('elsewhere') } })).toThrow(/KUBECONFIG is not set/);
  });

  test.each([
    ['users:\n- user: {token: hunter2\nclusters: [', /^The kubeconfig \S+ is not valid YAML near line 3\.$/],
    [{ clusters: 'x' }, /malformed \(clusters: expected array/],
    [{ ...config(), 'current-context': 'prod' }, /has no context "prod"; it has a\./],
    [{ ...config(), 'current-context': '' }, /sets no current context/],
    [{ ...config(), clusters: null }, /no server for the cluster of context "a"/],
    [{ ...config(), users: [] }, /no user "a"/],
  ])('that cannot be used gets one sentence (%#)', (content, message) => {
    expect(() => resolveConnection({ kubeconfig: scratch({ content })('content') })).toThrow(message);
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
  const HTTPS_PROXY = 'http://proxy.example.test';
  expect(proxyFromEnvironment(new URL(server), { HTTPS_PROXY, no_proxy })).toBe(proxied ? HTTPS_PROXY : undefined);
});

describe('credentials', () => {
  function credentialsOf(user, files = {}) {
    const path = scratch({ ...files, config: config({ user }) });
    const options = { kubeconfig: path('config'), env: { FOLDER: path() } };
    return { path, credentials: new Credentials(resolveConnection(options), options) };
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
      spec: { interactive: false, cluster: { server: 'https://a.example.test' } },
    });
  });

  test.each([
    [plugin('console.error("SSO session expired"); process.exit(1)'), /failed: SSO session expired\.$/],
    [plugin('console.log("hunter2")'), /printed no ExecCredential\.$/],
    [plugin('', { command: './absent', installHint: 'Run\nthe installer.' }), /is not installed: Run the installer\.$/],
    [{ tokenFile: 'absent' }, /^The token file \S+ does not exist\.$/],
    [{ 'auth-provider': { name: 'gcp' } }, /switch to its exec plugin/],
  ])('that cannot be had get one sentence (%#)', async (user, message) => {
    await expect(credentialsOf(user).credentials.get()).rejects.toThrow(message);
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
