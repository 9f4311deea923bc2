import { spawn } from 'node:child_process';
import { createVerify, generateKeyPairSync } from 'node:crypto';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { folderWith } from '../../gitops/repository.js';
import { LOOPBACK, listenOnLoopback } from '../ports.js';
import { git } from './clone.js';

/* The few routes of GitHub Enterprise's and GitLab's REST APIs that a pull request needs, in front of a real Git. */

export const TOKEN = 'stand-in-token-0123456789';
export const APP_ID = 4242;

function githubRoutes(host) {
  const root = '/api/v3/repos/acme/gitops';
  // A list has no `merged`, only `merged_at`.
  const shown = ({ number, state }) => ({
    number,
    html_url: `${host.url}/pull/${number}`,
    state: state === 'open' ? state : 'closed',
    merged_at: state === 'merged' ? '2026-03-01T12:00:00Z' : null,
  });
  return {
    [`GET ${root}`]: () => [200, { permissions: { pull: true, push: host.mayPush } }],
    // A head without its owner is ignored, and the default is the open ones.
    [`GET ${root}/pulls`]: ({ head = '', state = 'open' }) => [
      200,
      host
        .newestFirst()
        .filter(
          (pull) =>
            (!head.includes(':') || head === `acme:${pull.branch}`) && ['all', shown(pull).state].includes(state),
        )
        .map(shown),
    ],
    [`GET ${root}/pulls/N`]: (_, pull) => [200, shown(pull)],
    async [`POST ${root}/pulls`]({ head, base, title, body }) {
      const pull = await host.open({ branch: head, base, title, body });
      return pull
        ? [201, shown(pull)]
        : [422, { message: 'Validation Failed', errors: [{ resource: 'PullRequest', code: 'custom' }] }];
    },
  };
}

function gitlabRoutes(host) {
  const root = '/api/v4/projects/acme%2Fgitops';
  const shown = ({ number, state }) => ({
    id: 900 + number,
    iid: number,
    web_url: `${host.url}/-/merge_requests/${number}`,
    state: state === 'open' ? 'opened' : state,
    source_project_id: 7,
    target_project_id: 7,
  });
  return {
    [`GET ${root}`]: () => [
      200,
      { permissions: { project_access: null, group_access: { access_level: host.mayPush ? 30 : 20 } } },
    ],
    [`GET ${root}/merge_requests`]: ({ source_branch }) => [
      200,
      host
        .newestFirst()
        .filter(({ branch }) => !source_branch || branch === source_branch)
        .map(shown),
    ],
    [`GET ${root}/merge_requests/N`]: (_, pull) => [200, shown(pull)],
    async [`POST ${root}/merge_requests`]({ source_branch, target_branch, title, description }) {
      const pull = await host.open({ branch: source_branch, base: target_branch, title, body: description });
      return pull
        ? [201, shown(pull)]
        : [409, { message: ['Another open merge request already exists for this source branch'] }];
    },
  };
}

function isAppToken(jwt, publicKey) {
  const [header, payload = '', signature = ''] = jwt.split('.');
  if (!createVerify('RSA-SHA256').update(`${header}.${payload}`).verify(publicKey, signature, 'base64url'))
    return false;
  const { iss, exp } = JSON.parse(Buffer.from(payload, 'base64url').toString());
  return Number(iss) === APP_ID && exp * 1000 > Date.now() && exp * 1000 <= Date.now() + 600_000;
}

async function serveGit(root, request, { pathname, search }, body, response) {
  const env = {
    PATH: process.env.PATH,
    GIT_PROJECT_ROOT: root,
    GIT_HTTP_EXPORT_ALL: '1',
    REMOTE_USER: 'bot',
    REQUEST_METHOD: request.method,
    PATH_INFO: pathname,
    QUERY_STRING: search.slice(1),
    CONTENT_TYPE: request.headers['content-type'],
    HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
    HTTP_GIT_PROTOCOL: request.headers['git-protocol'],
  };
  const backend = spawn('git', ['http-backend'], { env });
  backend.stdin.on('error', () => undefined).end(body);
  const output = await buffer(backend.stdout);
  const split = output.indexOf('\r\n\r\n');
  const { Status = '200', ...headers } = Object.fromEntries(
    output
      .subarray(0, split)
      .toString()
      .split('\r\n')
      .map((line) => line.split(': ')),
  );
  response.writeHead(Number.parseInt(Status, 10), headers).end(output.subarray(split + 4));
}

/** Serves the repository `acme/gitops`, whose `remote` is a folder. */
export async function startGitHost(kind) {
  const root = folderWith({});
  const remote = join(root, 'acme/gitops.git');
  await git(root, 'init', '-q', '--bare', '--initial-branch=main', remote);
  const keys = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const server = createServer((request, response) => void answer(request, response));
  const host = {
    url: `http://${LOOPBACK}:${await listenOnLoopback(server)}/acme/gitops`,
    remote,
    /** As GitHub hands it out. */
    appKey: keys.privateKey.export({ type: 'pkcs1', format: 'pem' }),
    pulls: [],
    requests: [],
    mayPush: true,
    /** `before`: a new request is refused with a 503. `after`: it is made, and the answer is lost. */
    failsToOpen: undefined,
    newestFirst: () => host.pulls.toReversed(),
    branches: async () => (await git(remote, 'for-each-ref', '--format=%(refname:short)')).split('\n'),
    async open(pull) {
      const branches = await host.branches();
      const isTaken = host.pulls.some(({ branch, state }) => branch === pull.branch && state === 'open');
      if (isTaken || !pull.title || ![pull.branch, pull.base].every((name) => branches.includes(name)))
        return undefined;
      host.pulls.push({ ...pull, number: host.pulls.length + 1, state: 'open' });
      return host.pulls.at(-1);
    },
    stop: () => void server.close().closeAllConnections(),
  };
  const routes = (kind === 'github' ? githubRoutes : gitlabRoutes)(host);

  async function answer(request, response) {
    const url = new URL(request.url, host.url);
    const body = await buffer(request);
    const [scheme = '', given = ''] = request.headers.authorization?.split(' ') ?? [];
    const json = (status, content) =>
      response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(content));
    const route = `${request.method} ${url.pathname}`;
    host.requests.push(route);
    if (url.pathname.startsWith('/acme/gitops.git/')) {
      if (scheme === 'Basic' && atob(given).endsWith(`:${TOKEN}`)) return serveGit(root, request, url, body, response);
      return response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    }
    const fields = { ...Object.fromEntries(url.searchParams), ...(body.length > 0 && JSON.parse(body.toString())) };
    if (kind === 'github' && route.includes('installation')) {
      if (!isAppToken(given, keys.publicKey)) return json(401, { message: 'A JSON web token could not be decoded' });
      if (route === 'GET /api/v3/repos/acme/gitops/installation') return json(200, { id: 77 });
      if (route !== 'POST /api/v3/app/installations/77/access_tokens' || String(fields.repositories) !== 'gitops')
        return json(404, {});
      return json(201, { token: TOKEN, expires_at: new Date(Date.now() + 3_600_000).toISOString() });
    }
    if (given !== TOKEN) return json(401, { message: 'Bad credentials' });
    const handle = routes[route.replace(/\d+$/, 'N')];
    const pull = host.pulls[Number(/\d+$/.exec(route)) - 1];
    if (!handle || (/\d$/.test(route) && !pull)) return json(404, { message: 'Not Found' });
    const fault = request.method === 'POST' && host.failsToOpen;
    const result = fault === 'before' ? undefined : await handle(fields, pull);
    return fault ? json(503, { message: 'Service Unavailable' }) : json(...result);
  }

  return host;
}
