import { request } from '@octokit/request';
import githubAppJwt from 'universal-github-app-jwt';
import { say } from '../../model/text.js';
import { GitOpsError } from '../error.js';
import {
  type GitHost,
  HOST_TIMEOUT_MS,
  type HostSettings,
  hostFailure,
  ownerAndName,
  type PullRequest,
} from './host.js';

const RENEW_BEFORE_MS = 10 * 60_000;

function apiOf(base: string): string {
  const { hostname } = new URL(base);
  return hostname === 'github.com' || hostname.endsWith('.ghe.com') ? `https://api.${hostname}` : `${base}/api/v3`;
}

function summary(pull: { number: number; html_url: string; state: string; merged_at: string | null }): PullRequest {
  return {
    number: pull.number,
    url: pull.html_url,
    state: pull.merged_at ? 'merged' : pull.state === 'open' ? 'open' : 'closed',
  };
}

export function github(settings: HostSettings): GitHost {
  const { base, ...repository } = ownerAndName(settings.url);
  const { secret, appId } = settings;
  let issued: { token: string; expiresAt: number } | undefined;

  const as = (token: string) =>
    request.defaults({
      baseUrl: settings.apiUrl ?? apiOf(base),
      headers: { authorization: `Bearer ${token}`, 'user-agent': 'why-pending' },
      request: { signal: AbortSignal.timeout(HOST_TIMEOUT_MS) },
    });

  const answer = <Data>(call: Promise<{ data: Data }>) =>
    call.then(
      ({ data }) => data,
      (error) => Promise.reject(hostFailure(settings, error.response?.status, String(error.message))),
    );

  /** An App's token is asked for this repository alone, with only the rights that are needed. */
  async function token(): Promise<string> {
    if (!appId) return secret;
    if (issued && issued.expiresAt - Date.now() > RENEW_BEFORE_MS) return issued.token;
    const jwt = await githubAppJwt({ id: appId, privateKey: secret }).catch(() => {
      throw new GitOpsError(say`The private key of the GitHub App for ${settings.url} is not a PEM key.`);
    });
    const { id } = await answer(as(jwt.token)('GET /repos/{owner}/{repo}/installation', repository));
    const granted = await answer(
      as(jwt.token)('POST /app/installations/{installation_id}/access_tokens', {
        installation_id: id,
        repositories: [repository.repo],
        permissions: { contents: 'write', pull_requests: 'write' },
      }),
    );
    issued = { token: granted.token, expiresAt: Date.parse(granted.expires_at) };
    return issued.token;
  }

  const api = async () => as(await token());
  return {
    credentials: async () => ({ username: 'x-access-token', password: await token() }),
    async find(branch) {
      const query = { ...repository, head: `${repository.owner}:${branch}`, state: 'all' as const };
      const [pull] = await answer((await api())('GET /repos/{owner}/{repo}/pulls', query));
      return pull && summary(pull);
    },
    open: async ({ branch, ...rest }) =>
      summary(
        await answer((await api())('POST /repos/{owner}/{repo}/pulls', { ...repository, ...rest, head: branch })),
      ),
    get: async (number) =>
      summary(
        await answer(
          (await api())('GET /repos/{owner}/{repo}/pulls/{pull_number}', { ...repository, pull_number: number }),
        ),
      ),
    async mayPush() {
      const { permissions } = await answer((await api())('GET /repos/{owner}/{repo}', repository));
      // An App without the rights is refused its token.
      return appId !== undefined || permissions?.push === true;
    },
  };
}
