import { MergeRequests, Projects } from '@gitbeaker/rest';
import { type GitHost, HOST_TIMEOUT_MS, type HostSettings, hostFailure, type PullRequest } from './host.js';

const DEVELOPER = 30;

function summary({ iid, web_url, state }: { iid: number; web_url: unknown; state: string }): PullRequest {
  // `locked` lasts only while it is being merged.
  return { number: iid, url: String(web_url), state: state === 'merged' || state === 'closed' ? state : 'open' };
}

export function gitlab(settings: HostSettings): GitHost {
  const { url, apiUrl, secret } = settings;
  const host = apiUrl?.replace(/\/api\/v4\/?$/, '') ?? new URL(url).origin;
  const project = url.startsWith(`${host}/`) ? url.slice(host.length + 1) : new URL(url).pathname.slice(1);
  // As a bearer token, which GitLab takes for every kind, and which fetch drops on a redirect to another host.
  const options = { host, oauthToken: secret, queryTimeout: HOST_TIMEOUT_MS };
  const requests = new MergeRequests(options);
  const answer = <Data>(call: Promise<Data>) =>
    call.catch((error) => Promise.reject(hostFailure(settings, error.cause?.response?.status, String(error.message))));
  return {
    credentials: async () => ({ username: 'oauth2', password: secret }),
    async find(branch) {
      const all = await answer(requests.all({ projectId: project, sourceBranch: branch, maxPages: 1 }));
      const own = all.find((each) => each.source_project_id === each.target_project_id);
      return own && summary(own);
    },
    open: async ({ branch, base, title, body }) =>
      summary(
        await answer(requests.create(project, branch, base, title, { description: body, removeSourceBranch: true })),
      ),
    get: async (number) => summary(await answer(requests.show(project, number))),
    async mayPush() {
      const { permissions } = await answer(new Projects(options).show(project));
      return [permissions?.project_access, permissions?.group_access].some(
        (access) => (access?.access_level ?? 0) >= DEVELOPER,
      );
    },
  };
}
