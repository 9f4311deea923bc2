import { afterAll, beforeAll, expect, test } from 'vitest';
import { useRenderers } from '../gitops/repository.js';
import { application, chartAt, STUCK_VALUES } from '../gitops/shop.js';
import { commitTo } from '../support/git/clone.js';
import { startGitea } from '../support/git/gitea.js';
import { installApplications, startSync } from '../support/git/sync.js';
import { waitingStatus } from '../support/kubelet.js';
import { CHANNELS, controlsOf, textOf, USERS } from '../support/slack/stand-in.js';
import { waitFor } from '../support/wait.js';
import { poolOf, startWorkspace, useCluster } from './fix-rig.js';

const remediation = { operators: [{ slackUsers: [USERS.operator], kubernetesGroups: ['why-pending:platform'] }] };
const MISSING = 'example.test/app:1.5-rc';
const status = (pod) =>
  pod.spec.containers[0].image === MISSING ? waitingStatus(pod, 'ErrImagePull', `${MISSING}: not found`) : undefined;
const cluster = useCluster({ config: { remediation } }, { status });

const TYPO = STUCK_VALUES.replace('genral', 'highmem');
const stops = [];
let gitea;
let rig;
let bot;
let startBot;

beforeAll(async () => {
  await useRenderers();
  gitea = await startGitea();
  await commitTo(gitea.remote, { ...chartAt('chart'), 'shop.yaml': TYPO, 'mail.yaml': 'image:\n  tag: 1.5-rc\n' });
  await installApplications(cluster.admin);
  const gitops = { repositories: [{ url: gitea.url, host: 'gitea' }], checkEvery: '1s' };
  rig = await startWorkspace(cluster, { alerts: { channel: CHANNELS.alerts, pendingFor: '1s' }, remediation, gitops });
  startBot = () => rig.addBot({ env: { WHY_PENDING_GIT_TOKEN: gitea.token } });
  bot = await startBot();
});

afterAll(async () => {
  await Promise.all(stops.map((stop) => stop()));
  await Promise.all([rig?.stop(), gitea?.stop()]);
});

/** Deploys the chart to a namespace, with the values file of that name, and gives the alert. */
async function deploy(name) {
  const app = application(
    { repoURL: `${gitea.url}.git`, path: 'chart', helm: { valueFiles: [`/${name}.yaml`] } },
    { name },
  );
  app.spec.destination.namespace = name;
  stops.push(await startSync(cluster.admin, gitea.remote, app));
  return rig.slack.waitForControl('pull_request', `${name}/api`);
}

const shown = (pattern) => {
  const { operator } = rig.slack;
  return waitFor(`a modal with ${pattern}`, () => pattern.test(textOf(operator.modal)) && operator.modal, {
    detail: () => textOf(operator.modal) + bot.logs().slice(-2000),
  });
};

async function preview(alert, pattern = /Proven by rendering/) {
  await rig.slack.operator.click(alert, 'pull_request');
  return shown(pattern);
}

test('a workload under Argo CD goes through alert, click, pull request and merge to running pods', async () => {
  const { slack, refused, reply, replies, after } = rig;
  const alert = await deploy('shop');
  expect(controlsOf(alert).map(({ action_id }) => action_id)).not.toContain('apply_fix');
  expect(textOf(await refused(slack.developer, alert, 'pull_request'))).toContain('not an operator');

  const first = textOf(await preview(alert));
  for (const words of [gitea.url, '`main`', '`web.where.pool` in `shop.yaml`', '+    pool: high-mem # the cheap nodes'])
    expect(first).toContain(words);
  await commitTo(gitea.remote, { 'shop.yaml': TYPO.replace('cheap', 'large') });
  expect(textOf(await after(() => slack.operator.submit(), /^Nothing was/))).toContain('`main` has moved');
  expect(await gitea.pulls()).toEqual([]);

  const modal = structuredClone(await preview(alert));
  await commitTo(gitea.remote, { 'README.md': 'A commit that leaves the edit as it is.\n' });
  await slack.operator.submit();
  const opened = await reply(alert, /opened .*pull request #1/);
  expect(textOf(opened)).toContain(`${gitea.url}/pulls/1`);
  await after(() => slack.operator.submit({}, modal), /open already/);
  await preview(alert, /open already/);
  expect(await gitea.pulls()).toMatchObject([
    { base: { ref: 'main' }, merged: false, body: expect.stringContaining('`pool=high-mem`') },
  ]);
  expect(await gitea.api('GET', '/pulls/1/files')).toMatchObject([
    { filename: 'shop.yaml', additions: 1, deletions: 1 },
  ]);

  // Another process takes the story up.
  expect(bot.logs()).not.toContain(gitea.token);
  await bot.stop();
  bot = await startBot();
  await gitea.merge(1);
  await reply(alert, /The fix worked/);
  expect(
    replies(alert, /request #1/).map((message) => /opened|was merged|has reached|is done/.exec(textOf(message))[0]),
  ).toEqual(['opened', 'was merged', 'has reached', 'is done']);
  expect(
    poolOf(
      await cluster.admin.get({
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { namespace: 'shop', name: 'api' },
      }),
    ),
  ).toBe('high-mem');
  expect(textOf(await after(() => slack.developer.command('audit'), /Newest first/))).toMatch(
    /opened a pull request with a fix for Deployment[\s\S]*was refused when trying to propose/,
  );
  expect(slack.transcript() + bot.logs()).not.toContain(gitea.token);
});

test('an image, which a click may not change, can be proposed; the thread hears when that is closed', async () => {
  const { slack, reply, after } = rig;
  const alert = await deploy('mail');
  const enter = async () => {
    await preview(alert, /Image of container/);
    await slack.operator.submit('example.test/app:1.6');
    expect(textOf(await shown(/Proven by rendering/))).toContain('`image.tag` in `mail.yaml`');
  };
  await gitea.api('POST', '/branch_protections', { rule_name: 'why-pending/*' });
  await enter();
  expect(textOf(await after(() => slack.operator.submit(), /^Nothing was/))).toMatch(
    /A rule of .* protects the branch/,
  );
  await gitea.api('DELETE', `/branch_protections/${encodeURIComponent('why-pending/*')}`);
  await enter();
  await slack.operator.submit();
  await reply(alert, /opened .*pull request/);
  const [{ number }] = await gitea.pulls('open');
  await gitea.api('PATCH', `/pulls/${number}`, { state: 'closed' });
  await reply(alert, /was closed without being merged/);
});
