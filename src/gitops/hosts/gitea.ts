import { type PullRequest as GiteaPullRequest, giteaApi } from 'gitea-js';
import {
  type GitHost,
  HOST_TIMEOUT_MS,
  type HostSettings,
  hostFailure,
  ownerAndName,
  type PullRequest,
} from './host.js';

/** Gitea cannot filter by branch, so the latest requests are read through. */
const MAX_PAGES = { open: 20, closed: 2 };

function summary({ number = 0, html_url = '', state, merged }: GiteaPullRequest): PullRequest {
  return { number, url: html_url, state: merged ? 'merged' : state === 'open' ? 'open' : 'closed' };
}

export function gitea(settings: HostSettings): GitHost {
  const { base, owner, repo } = ownerAndName(settings.url);
  const { repos } = giteaApi(settings.apiUrl?.replace(/\/api\/v1\/?$/, '') ?? base, {
    token: settings.secret,
    customFetch: (url, init) => fetch(url, { ...init, signal: AbortSignal.timeout(HOST_TIMEOUT_MS) }),
  });
  const answer = <Data>(call: Promise<{ data: Data }>) =>
    call.then(
      ({ data }) => data,
      (failure) => Promise.reject(hostFailure(settings, failure.status, String(failure.error?.message ?? ''))),
    );
  return {
    credentials: async () => ({ username: 'why-pending', password: settings.secret }),
    async find(branch) {
      for (const state of ['open', 'closed'] as const) {
        for (let page = 1; page <= MAX_PAGES[state]; page++) {
          const pulls = await answer(
            repos.repoListPullRequests(owner, repo, { state, sort: 'recentupdate', page, limit: 50 }),
          );
          const own = pulls.find(
            ({ head, base: target }) => head?.label === branch && head.repo_id === target?.repo_id,
          );
          if (own) return summary(own);
          if (pulls.length === 0) break;
        }
      }
      return undefined;
    },
    open: async ({ branch, ...rest }) =>
      summary(await answer(repos.repoCreatePullRequest(owner, repo, { ...rest, head: branch }))),
    get: async (number) => summary(await answer(repos.repoGetPullRequest(owner, repo, number))),
    mayPush: async () => (await answer(repos.repoGet(owner, repo))).permissions?.push === true,
  };
}
