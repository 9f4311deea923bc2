import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { Config } from '../../src/config/schema/config.js';
import { openPullRequest } from '../../src/gitops/pull-request.js';
import { Remotes } from '../../src/gitops/remotes.js';
import { EditSession } from '../../src/gitops/session.js';
import { runCli } from '../commands/cli/cli.js';
import { sourcesOf } from '../support/explain.js';
import { commitTo, git } from '../support/git/clone.js';
import { APP_ID, startGitHost, TOKEN } from '../support/git/stand-in.js';
import { folderWith, useRenderers, writeFiles } from './repository.js';
import { application, changed, FIXES, live, STUCK_POD, trackedBy, workload } from './shop.js';

const STUCK = { 'k8s/api.yaml': workload('api', STUCK_POD) };
const DESCRIPTION = {
  workload: 'Deployment shop/api',
  problem: 'No node has `pool=genral`.',
  fix: 'Change `pool`',
  outcome: '',
  notes: [],
  requestedBy: 'ann',
};

async function hostWith(kind, { app = false } = {}) {
  const host = await startGitHost(kind);
  onTestFinished(host.stop);
  await commitTo(host.remote, STUCK);
  const repositories = [{ url: host.url, host: kind, ...(app && { appId: APP_ID }) }];
  const { gitops } = Config.parse({ gitops: { repositories } });
  const goodSecret = app ? host.appKey : TOKEN;

  /** Does all that a confirmed click does, from nothing, as a process would after a crash. */
  async function propose({ secret = goodSecret, source = {}, description = {} } = {}) {
    const before = live(trackedBy('api'));
    const { lookup, snapshot } = sourcesOf([application({ repoURL: `${host.url}.git`, path: 'k8s', ...source })]);
    const remotes = new Remotes(gitops, { WHY_PENDING_GIT_TOKEN: secret });
    const session = new EditSession({ lookup, version: snapshot.version }, remotes);
    try {
      const edit = await session.editFor({ atSource: [{ before, after: changed(before, FIXES.pool) }], steps: [] });
      return await openPullRequest(edit, session.cloneOf(edit.checkout), { ...DESCRIPTION, ...description });
    } finally {
      await session.close();
    }
  }

  const client = async () =>
    (await new Remotes(gitops, { WHY_PENDING_GIT_TOKEN: goodSecret }).repository(host.url)).host;
  return { host, propose, client, repositories };
}

describe.each([
  ['github', {}],
  ['github', { app: true }],
  ['gitlab', {}],
])('%s %j', (kind, options) => {
  test('a crash, a lost answer and a second click all give the one request, and main stays', async () => {
    const { host, propose, client } = await hostWith(kind, options);
    const main = await git(host.remote, 'rev-parse', 'main');
    host.failsToOpen = 'before';
    await expect(propose()).rejects.toThrow('answered with HTTP 503');
    host.failsToOpen = 'after';
    const pull = await propose();
    expect(await propose()).toEqual(pull);
    expect(host.pulls).toMatchObject([
      { base: 'main', branch: expect.stringMatching(/^why-pending\//), title: 'Unblock Deployment shop/api' },
    ]);
    expect(await git(host.remote, 'diff', '--numstat', 'main', host.pulls[0].branch)).toBe('1\t1\tk8s/api.yaml');
    expect(await git(host.remote, 'rev-parse', 'main', `${host.pulls[0].branch}^`)).toBe(`${main}\n${main}`);
    for (const state of ['open', 'closed', 'merged']) {
      host.pulls[0].state = state;
      expect(await (await client()).get(1)).toEqual({ ...pull, state });
    }
  });

  test('refused credentials get one sentence, which does not repeat them', async () => {
    const { propose } = await hostWith(kind, options);
    await expect(propose({ secret: 'hunter2' })).rejects.toThrow(
      /^The (credentials|private key) (?!.*hunter2)[^\n]*\.$/,
    );
  });
});

describe('on any host', () => {
  test('two that race open one request', async () => {
    const { host, propose } = await hostWith('github');
    const [first, second] = await Promise.all([propose(), propose()]);
    expect([second, host.pulls.length]).toEqual([first, 1]);
  });

  test('a closed request is not opened again, but a mistake that returns after a merge gets a new one', async () => {
    const { host, propose } = await hostWith('github');
    await propose();
    host.pulls[0].state = 'closed';
    expect(await propose()).toMatchObject({ number: 1, state: 'closed' });
    host.pulls[0].state = 'merged';
    expect(await propose()).toMatchObject({ number: 2, state: 'open' });
  });

  test("a protected branch, someone else's commit and a pinned revision each get their sentence", async () => {
    const { host, propose } = await hostWith('github');
    await git(host.remote, 'tag', 'v1', 'main');
    await expect(propose({ source: { targetRevision: 'v1' } })).rejects.toThrow('`v1` of');
    await expect(propose({ source: { targetRevision: '--upload-pack=x' } })).rejects.toThrow(
      'is no branch, tag or commit',
    );
    const hook = join(
      writeFiles(host.remote, { 'hooks/pre-receive': '#!/bin/sh\necho "protected branch" >&2\nexit 1\n' }),
      'hooks/pre-receive',
    );
    chmodSync(hook, 0o755);
    await expect(propose()).rejects.toThrow(/^A rule of .* protects the branch/);
    chmodSync(hook, 0o644);
    host.failsToOpen = 'before';
    await expect(propose()).rejects.toThrow('503');
    const branch = (await host.branches()).find((name) => name.startsWith('why-pending/'));
    await commitTo(host.remote, { 'other.txt': 'mine' }, branch);
    await expect(propose()).rejects.toThrow(/^Someone else has pushed/);
  });

  test('a repository that the config does not list is not contacted', async () => {
    const { host, propose } = await hostWith('github');
    for (const repoURL of [`${host.url}-other.git`, `${host.url}/../other.git`]) {
      await expect(propose({ source: { repoURL } })).rejects.toThrow('is not in `gitops.repositories`');
    }
    expect(host.requests).toEqual([]);
  });

  test('text from the cluster stays text', async () => {
    const { host, propose } = await hostWith('gitlab');
    await propose({
      description: {
        problem: 'It says “@all closes #1 [skip ci] <img src=x> ![a](https://example.test/a)”, about `@here`.',
      },
    });
    const [{ body, branch }] = host.pulls;
    const commit = await git(host.remote, 'log', '-1', '--format=%B', branch);
    for (const text of [body, commit]) expect(text).not.toMatch(/@all|#1|\[skip ci|https:\/\/|!\[/);
    expect(body).toContain('\\<img src=x\\>');
    expect(body).toContain('`@here`');
  });
});

describe('doctor', () => {
  let PATH;
  beforeAll(async () => {
    PATH = await useRenderers();
  });

  test('checks the tools and the credentials', async () => {
    const [github, gitlab] = [await hostWith('github', { app: true }), await hostWith('gitlab')];
    gitlab.host.mayPush = false;
    const repositories = [
      { ...github.repositories[0], tokenVariable: 'WHY_PENDING_GIT_APP_KEY' },
      ...gitlab.repositories,
    ];
    const folder = folderWith({
      'config.yaml': { clusters: [{ name: 'saved', files: ['cluster.yaml'] }], gitops: { repositories } },
      'cluster.yaml': live(),
    });
    const env = {
      WHY_PENDING_CONFIG: join(folder, 'config.yaml'),
      WHY_PENDING_GIT_APP_KEY: github.host.appKey,
      WHY_PENDING_GIT_TOKEN: TOKEN,
    };
    const { stdout } = await runCli(['doctor'], { env: { ...env, PATH } });
    expect(stdout).toMatch(/git \d.* runs[\s\S]*helm \d.* runs[\s\S]*kustomize .* runs/);
    expect(stdout).toContain(`${github.host.url} may push`);
    expect(stdout).toContain(`${gitlab.host.url} may read it, but not push`);
    const bare = await runCli(['doctor'], { env: { WHY_PENDING_CONFIG: env.WHY_PENDING_CONFIG, PATH: folder } });
    expect(bare.stdout).toMatch(/helm is not on the PATH[\s\S]*WHY_PENDING_GIT_APP_KEY is not set/);
  });
});
