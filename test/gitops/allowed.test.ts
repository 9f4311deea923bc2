import { expect, test } from 'vitest';
import { Config } from '../../src/config/schema/config.js';
import { listedChartSource, listedRepository } from '../../src/gitops/allowed.js';

const { gitops } = Config.parse({
  gitops: {
    repositories: [
      { url: 'https://git.example.test/acme/gitops.git', host: 'gitea', aliases: ['git@mirror.example.test:gitops'] },
      { url: 'https://git.example.test/teams/*', host: 'gitea' },
    ],
    chartSources: [{ url: 'https://charts.example.test/stable' }, { url: 'oci://registry.example.test/acme' }],
  },
});

test.each([
  ['https://git.example.test/Acme/gitops/', 'acme/gitops'],
  ['git@git.example.test:acme/gitops.git', 'acme/gitops'],
  ['ssh://git@git.example.test:2222/acme/gitops', 'acme/gitops'],
  ['git@mirror.example.test:gitops.git', 'acme/gitops'],
  ['https://git.example.test/teams/shop.git', 'teams/shop'],
  ['https://git.example.test/teams/..', undefined],
  ['https://git.example.test/teams/a/b', undefined],
  ['https://git.example.test/acme/gitops-2', undefined],
  ['https://git.example.test:8443/acme/gitops', undefined],
  ['https://git.example.test@other.example.test/acme/gitops', undefined],
])('the repository %s is %s', (address, path) => {
  expect(listedRepository(gitops, address)?.url).toBe(path && `https://git.example.test/${path}`);
});

test.each([
  ['https://charts.example.test/stable/', 'api', true],
  ['registry.example.test/acme/charts', 'api', true],
  ['https://charts.example.test/stable-2', 'api', false],
  ['https://charts.example.test/stable/../other', 'api', false],
  ['https://charts.example.test', 'stable', false],
  ['https://charts.example.test/stable', 'https://other.example.test/a.tgz', false],
  ['http://charts.example.test/stable', 'api', false],
])('the chart source %s may give %s: %s', (url, chart, isListed) => {
  expect(listedChartSource(gitops, url, chart) !== undefined).toBe(isListed);
});

test.each([
  [{ url: 'https://git.example.test/a/b' }, 'must be github, gitlab or gitea'],
  [{ url: 'https://bot:hunter2@github.com/a/b' }, 'must hold no credentials'],
  [{ url: 'https://github.com/a/b', tokenVariable: 'SLACK_BOT_TOKEN' }, 'starts with WHY_PENDING_GIT_'],
])('the config refuses %j', (repository, words) => {
  expect(() => Config.parse({ gitops: { repositories: [repository] } })).toThrow(words);
});
