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
