import { execFile } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { chownSync, copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { binary } from '../binaries.js';
import { freePort, LOOPBACK } from '../ports.js';
import { startProcess, temporaryFolder } from '../processes.js';
import { waitFor } from '../wait.js';

const OWNER = 'acme';
const NOBODY = 65534;

const settingsFor = (folder, port) => `WORK_PATH = ${folder}
[server]
HTTP_ADDR = ${LOOPBACK}
HTTP_PORT = ${port}
DOMAIN = ${LOOPBACK}
ROOT_URL = http://${LOOPBACK}:${port}/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
PATH = ${folder}/gitea.db
[security]
INSTALL_LOCK = true
[service]
DISABLE_REGISTRATION = true
[oauth2]
ENABLED = false
[cron]
ENABLED = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[indexer]
ISSUE_INDEXER_TYPE = db
[log]
LEVEL = Warn
`;

/** A real Gitea on loopback, with one user and one empty repository. */
export async function startGitea() {
  const folder = temporaryFolder('gitea');
  const port = await freePort();
  const settings = join(folder.path, 'app.ini');
  writeFileSync(settings, settingsFor(folder.path, port));
  let program = await binary('gitea');
  // Gitea does not run as root, so it then gets an unprivileged user, and a copy of itself that this user can reach.
  const user = process.getuid?.() === 0 ? { uid: NOBODY, gid: NOBODY } : {};
  if (user.uid) {
    copyFileSync(program, join(folder.path, 'gitea'));
    program = join(folder.path, 'gitea');
    for (const path of [folder.path, settings]) chownSync(path, NOBODY, NOBODY);
  }
  const options = { cwd: folder.path, env: { PATH: process.env.PATH, HOME: folder.path }, ...user };
  const child = startProcess(program, ['web', '--config', settings], options);
  const origin = `http://${LOOPBACK}:${port}`;
  await waitFor('Gitea', async () => (await fetch(`${origin}/api/healthz`)).ok, { giveUp: child.obituary });
  const account = [
    '--username',
    OWNER,
    '--email',
    'acme@example.test',
    '--password',
    randomBytes(12).toString('hex'),
    '--must-change-password=false',
  ];
  const { stdout } = await promisify(execFile)(
    program,
    ['admin', 'user', 'create', '--config', settings, ...account, '--access-token'],
    options,
  );
  const token = /[0-9a-f]{40}/.exec(stdout)[0];

  async function api(method, path, body?) {
    const headers = { authorization: `token ${token}`, 'content-type': 'application/json' };
    const response = await fetch(`${origin}/api/v1${path}`, { method, headers, body: body && JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`${method} ${path}: ${response.status} ${text}`);
    return text && JSON.parse(text);
  }

  await api('POST', '/user/repos', { name: 'gitops', default_branch: 'main' });
  const inRepository = (method, path, body?) => api(method, `/repos/${OWNER}/gitops${path}`, body);
  return {
    url: `${origin}/${OWNER}/gitops`,
    /** With credentials, for git. */
    remote: `http://${OWNER}:${token}@${LOOPBACK}:${port}/${OWNER}/gitops.git`,
    token,
    api: inRepository,
    pulls: (state = 'all') => inRepository('GET', `/pulls?state=${state}`),
    /** Gitea refuses until it has checked for conflicts. */
    merge: (number) =>
      waitFor('the merge', () => inRepository('POST', `/pulls/${number}/merge`, { Do: 'merge' }).then(() => true), {
        interval: 500,
      }),
    async stop() {
      await child.kill();
      folder.remove();
    },
  };
}
