import { afterEach, beforeEach, expect, test } from 'vitest';
import { sampleMessages } from '../../src/bot/samples.js';
import { checkMessages } from '../../src/doctor/messages.js';
import { controlsOf, displayProblems, startSlack } from '../support/slack/stand-in.js';

let slack;
beforeEach(async () => {
  slack = await startSlack();
});
afterEach(() => slack.stop());

const check = async (samples) =>
  (await checkMessages({ SLACK_API_URL: slack.apiUrl }, samples)).map(({ status, text }) => `${status}: ${text}`);

test('every sample is validated without a token, also when Slack limits the rate', async () => {
  const samples = await sampleMessages();
  slack.faults.fail('blocks.validate', { status: 429, retryAfter: 1 });
  expect(await check(samples)).toEqual([
    `ok: Slack accepts ${Object.keys(samples).length} sample messages and dialogs.`,
  ]);
  expect(Object.values(samples).flatMap(displayProblems)).toEqual([]);
  const actions = Object.values(samples)
    .flatMap(controlsOf)
    .map(({ action_id }) => action_id);
  expect(actions).toEqual(
    expect.arrayContaining(['apply_fix', 'undo_fix', 'recheck', 'pick', 'claim', 'snooze', 'unsnooze']),
  );
  expect(slack.workspace.messages).toEqual([]);
});

test('a refused sample is named with Slack’s reason, and no verdict is no pass', async () => {
  const broken = { text: 'x', blocks: [{ type: 'section', text: { type: 'mrkdwn', text: '' } }] };
  expect(await check({ broken })).toContainEqual(expect.stringMatching(/^fail: .*“broken”: \/blocks\/0\/text\/text/));
  slack.faults.fail('blocks.validate', { error: 'unknown_method' });
  expect(await check({ broken })).toEqual([expect.stringMatching(/^warn: .* not checked: unknown_method/)]);
});
