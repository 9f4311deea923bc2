import { type Logger, webApi } from '@slack/bolt';
import { EnvHttpProxyAgent, setGlobalDispatcher } from 'undici';
import { ConfigError } from '../../config/error.js';
import { SILENT } from './logger.js';

export const SLACK_TIMEOUT_MS = 10_000;

let proxy: EnvHttpProxyAgent | undefined;

/** Slack's socket ignores the global dispatcher, and must be handed this one. */
export const proxyDispatcher = () => proxy;

/** Sends every `fetch` of this process through the proxy in HTTPS_PROXY or HTTP_PROXY, but for the hosts in NO_PROXY. */
export function useProxy(env = process.env): void {
  const [httpProxy, httpsProxy] = ['HTTP_PROXY', 'HTTPS_PROXY'].map((name) => {
    const value = (env[name] || env[name.toLowerCase()] || '').trim().replace(/^socks5h:/, 'socks5:');
    const url = !value || value.includes('://') ? value : `http://${value}`;
    if (!url || /^(https?|socks5):$/.test(URL.parse(url)?.protocol ?? '')) return url;
    throw new ConfigError(`${name} must be a URL such as http://proxy.example.com:3128.`);
  });
  if (!httpProxy && !httpsProxy) return;
  proxy = new EnvHttpProxyAgent({ httpProxy, httpsProxy });
  setGlobalDispatcher(proxy);
}

/** Makes each call once. By default the client repeats a post after a time-out, and one 429 pauses all of its calls. */
export function createWebClient(
  token?: string,
  slackApiUrl?: string,
  logger: Logger = SILENT,
  timeout = SLACK_TIMEOUT_MS,
) {
  const noRetries = { retryConfig: { retries: 0 }, rejectRateLimitedCalls: true };
  return new webApi.WebClient(token, { slackApiUrl, logger, timeout, ...noRetries });
}
