import { afterEach, beforeEach, expect, test } from 'vitest';
import { notice } from '../../../src/slack/blocks.js';
import { createSender } from '../../../src/slack/client/web-sender.js';
import { CHANNELS, GROUPS, startSlack, USERS } from '../../support/slack/stand-in.js';

const HELLO = notice('Hello.');
const ALERT = { priority: 'alert' } as const;
let slack;
let sender;
const callsTo = (name) => slack.calls.filter(({ method }) => method === name);

beforeEach(async () => {
  slack = await startSlack({ history: true });
  sender = createSender({ botToken: slack.botToken, apiUrl: slack.apiUrl });
});
afterEach(() => slack.stop());

test.each([
  [CHANNELS.unjoined, 'not-in-channel'],
  [CHANNELS.hidden, 'not-in-channel'],
  [CHANNELS.archived, 'archived'],
])('a post to %s fails as %s', (channel, kind) =>
  expect(sender.post(channel, HELLO, ALERT)).rejects.toMatchObject({ kind, passing: false }),
);

test('an edit of a deleted message says so', async () => {
  const ref = await sender.post(CHANNELS.alerts, HELLO, ALERT);
  slack.workspace.remove(ref);
  await expect(sender.update(ref, HELLO, ALERT)).rejects.toMatchObject({ kind: 'parent-gone' });
});

test.each([{ status: 503 }, { connection: 'reset' }])(
  'a post that fails with %o after landing is not repeated, and can be found',
  async (fault) => {
    slack.faults.fail('chat.postMessage', { ...fault, landed: true });
    const since = Date.now();
    await expect(sender.post(CHANNELS.alerts, HELLO, { ...ALERT, marker: 'one' })).rejects.toMatchObject({
      kind: 'in-doubt',
    });
    expect(slack.messages()).toHaveLength(1);
    const ref = { channel: CHANNELS.alerts, ts: slack.messages()[0].ts };
    expect(await sender.findMarker(CHANNELS.alerts, 'one', { since })).toEqual({ status: 'found', ref });
    expect(await sender.findMarker(CHANNELS.alerts, 'two', { since })).toEqual({ status: 'absent' });
    slack.scopes.delete('channels:history');
    expect(await sender.findMarker(CHANNELS.alerts, 'one', { since })).toEqual({ status: 'unknown' });
  },
);

test('a post that is never answered times out in doubt', async () => {
  slack.faults.fail('chat.postMessage', { connection: 'hang' });
  const hasty = createSender({ botToken: slack.botToken, apiUrl: slack.apiUrl, timeoutMs: 100 });
  await expect(hasty.post(CHANNELS.alerts, HELLO, ALERT)).rejects.toMatchObject({ kind: 'in-doubt' });
});

test('a Retry-After holds its channel and no other', async () => {
  slack.faults.fail('chat.postMessage', { status: 429, retryAfter: 600 });
  await expect(sender.post(CHANNELS.alerts, HELLO, ALERT)).rejects.toMatchObject({ retryAfterMs: 600_000 });
  await expect(sender.post(CHANNELS.alerts, HELLO, ALERT)).rejects.toMatchObject({ kind: 'rate-limited' });
  await sender.post(CHANNELS.team, HELLO, ALERT);
  expect(callsTo('chat.postMessage').map(({ args }) => args.channel)).toEqual([CHANNELS.alerts, CHANNELS.team]);
});

test('the directory tells guests and outsiders apart, and caches answers but not failures', async () => {
  expect(await sender.person(USERS.guest)).toMatchObject({ guest: true, outsider: false });
  expect(await sender.person(USERS.outsider)).toMatchObject({ guest: false, outsider: true });
  slack.faults.fail('usergroups.users.list', { status: 503 });
  await expect(sender.groupMembers(GROUPS.platform)).rejects.toMatchObject({ passing: true });
  expect(await sender.groupMembers(GROUPS.platform)).toEqual([USERS.operator]);
  await sender.groupMembers(GROUPS.platform);
  expect(callsTo('usergroups.users.list')).toHaveLength(2);
});

test('many user groups are read within Slack’s rate', async () => {
  const ids = Array.from({ length: 26 }, (_, index) => `S0GROUP${index}`);
  for (const id of ids) slack.workspace.groups.set(id, { handle: id, users: [`U${id}`] });
  expect(await Promise.all(ids.map(sender.groupMembers))).toEqual(ids.map((id) => [`U${id}`]));
  await expect(sender.groupMembers('S0NOGROUP')).rejects.toMatchObject({ code: 'no_such_subteam' });
  expect(slack.calls).toHaveLength(5);
});

test.each(['update_failed', 'external_channel_migrating', 'team_added_to_org', 'message_limit_exceeded'])(
  '%s will pass, and is not taken for bad blocks',
  async (error) => {
    const ref = await sender.post(CHANNELS.alerts, HELLO, ALERT);
    slack.faults.fail('chat.update', { error });
    await expect(sender.update(ref, HELLO, ALERT)).rejects.toMatchObject({ code: error, passing: true });
  },
);

test('a response URL’s refusal keeps its code', async () => {
  slack.faults.fail('*', { status: 404, error: 'used_url' });
  await expect(sender.respond(`${slack.apiUrl}response`, HELLO)).rejects.toMatchObject({ code: 'used_url' });
});
