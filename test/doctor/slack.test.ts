import { afterEach, beforeEach, expect, it } from 'vitest';
import { Config } from '../../src/config/schema/config.js';
import { Environment } from '../../src/config/schema/environment.js';
import { checkSlack, SCOPES } from '../../src/doctor/slack.js';
import { CURRENT_APP } from '../support/slack/manifest.js';
import { CHANNELS, GROUPS, startSlack, USERS } from '../support/slack/stand-in.js';

let slack;
beforeEach(async () => {
  slack = await startSlack();
});
afterEach(() => slack.stop());

async function problems(config = {}, env = {}) {
  const results = await checkSlack({
    env: Environment.parse({ ...slack.env(), ...env }),
    config: Config.parse(config),
  });
  return results
    .filter(({ status }) => status !== 'ok')
    .map(({ status, text, advice }) => `${status}: ${text} ${advice}`);
}

const operators = (who) => ({ remediation: { operators: [{ ...who, kubernetesGroups: ['why-pending:platform'] }] } });

it('asks for exactly the scopes of the manifest', () => {
  expect(Object.keys(SCOPES)).toEqual(CURRENT_APP.scopes);
});

it('passes a sound set-up, without posting or opening a socket', async () => {
  const who = { slackUsers: [USERS.operator], slackGroups: [GROUPS.platform] };
  expect(await problems({ alerts: { channel: CHANNELS.private }, ...operators(who) })).toEqual([]);
  expect([slack.workspace.messages, slack.violations, slack.delivery.socketCount]).toEqual([[], [], 0]);
});

it.each([
  [{ SLACK_BOT_TOKEN: 'xoxb-wrong' }, /^fail: Slack refused SLACK_BOT_TOKEN.*OAuth & Permissions/],
  [{ SLACK_APP_TOKEN: 'xapp-wrong' }, /^fail: Slack refused SLACK_APP_TOKEN.*connections:write/],
  [{ SLACK_APP_TOKEN: undefined }, /^fail: SLACK_APP_TOKEN is missing/],
  [{ SLACK_APP_TOKEN: undefined, SLACK_SIGNING_SECRET: 'any' }, /^warn: SLACK_SIGNING_SECRET was not checked/],
])('judges the credentials %o', async (env, expected) => {
  expect(await problems({}, env)).toEqual([expect.stringMatching(expected)]);
});

it('says once that Slack is down', async () => {
  slack.faults.fail('*', { status: 503, times: 2 });
  expect(await problems()).toEqual([expect.stringMatching(/^fail: Slack could not be reached/)]);
});

it('names a missing scope', async () => {
  slack.scopes.delete('chat:write');
  expect(await problems()).toEqual([expect.stringMatching(/^fail: .*lacks the scope chat:write.*reinstall/)]);
});

it.each([
  ['unjoined', /^fail: The bot is not in #unjoined \(alerts.routes\).*\/invite @why-pending/],
  ['hidden', /^fail: .*does not exist, or is private/],
  ['archived', /^fail: #archived .* is archived/],
  ['shared', /^fail: .*shared with another organisation.*access.sharedChannels/],
])('fails a route to the %s channel', async (name, expected) => {
  expect(await problems({ alerts: { routes: [{ channel: CHANNELS[name] }] } })).toEqual([
    expect.stringMatching(expected),
  ]);
});

it('accepts a shared channel that the config allows', async () => {
  const channel = CHANNELS.shared;
  expect(await problems({ alerts: { channel }, access: { sharedChannels: [channel] } })).toEqual([]);
});

it('fails operators who could never apply a fix', async () => {
  const who = { slackUsers: [USERS.guest, USERS.outsider, 'U0NOBODY000'], slackGroups: ['S0NOGROUP00'] };
  expect(await problems(operators(who))).toEqual([
    expect.stringMatching(/^fail: @guest .* is a guest/),
    expect.stringMatching(/^fail: @outsider .* another organisation/),
    expect.stringMatching(/^fail: Slack does not know U0NOBODY000/),
    expect.stringMatching(/^fail: Slack does not know S0NOGROUP00/),
  ]);
});
