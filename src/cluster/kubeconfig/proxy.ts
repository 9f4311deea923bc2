import { BlockList, isIP } from 'node:net';
import { InputError } from '../api/error.js';

export const hostOf = (url: URL) => url.hostname.replace(/^\[|\]$/g, '');

export function isLoopback(server: URL): boolean {
  return /^(localhost|127(\.\d+){3}|::1)$/.test(hostOf(server));
}

function inRange(address: string, range: string): boolean {
  const [network = '', bits] = range.split('/');
  const version = isIP(network);
  if (!version || version !== isIP(address) || !(Number(bits) <= (version === 4 ? 32 : 128))) return false;
  const family = version === 4 ? 'ipv4' : 'ipv6';
  const subnet = new BlockList();
  subnet.addSubnet(network, Number(bits), family);
  return subnet.check(address, family);
}

function exempts(entry: string, server: URL): boolean {
  const host = hostOf(server);
  if (entry === '*' || entry === host) return true;
  if (entry.includes('/')) return inRange(host, entry);
  const [, name = '', port] = /^\*?(.*?)(?::(\d+))?$/.exec(entry) ?? [];
  if (port && port !== (server.port || (server.protocol === 'https:' ? '443' : '80'))) return false;
  return name.startsWith('.') ? host.endsWith(name) : server.hostname === name || host.endsWith(`.${name}`);
}

/** By the rules that kubectl follows: NO_PROXY takes names, suffixes and ranges, and loopback is never proxied. */
function proxyFromEnvironment(server: URL, env: NodeJS.ProcessEnv): string | undefined {
  const setting = (name: string) => env[name] || env[name.toLowerCase()] || undefined;
  const entries = (setting('NO_PROXY') ?? '').toLowerCase().split(/[\s,]+/);
  if (isLoopback(server) || entries.some((entry) => entry && exempts(entry, server))) return undefined;
  return setting(server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY');
}

/** The proxy in a form that KubeConfig takes. It knows `proxy-url`, but not the environment's variables. */
export function proxyFor(server: URL, proxyUrl: string | undefined, env: NodeJS.ProcessEnv): string | undefined {
  const proxy = proxyUrl ?? proxyFromEnvironment(server, env);
  if (!proxy) return undefined;
  const url = URL.parse(proxy.includes('://') ? proxy : `http://${proxy}`);
  if (!url || !/^(https?|socks5h?):$/.test(url.protocol))
    throw new InputError('The proxy is not an http, https or socks5 URL.');
  // kubectl leaves it to the proxy to resolve the server's name.
  return url.href.replace(/^socks5:/, 'socks5h:');
}
