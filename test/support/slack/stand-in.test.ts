import { App, LogLevel } from '@slack/bolt';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { freePort, LOOPBACK } from '../ports.js';
import {
  CHANNELS,
  displayProblems,
  FIRST_APP,
  GROUPS,
  messageProblems,
  modalProblems,
  startSlack,
  textOf,
  USERS,
  unfoldedTextOf,
} from './stand-in.js';

const plain = (text) => ({ type: 'plain_text', text });
const section = (text) => ({ type: 'section', text: { type: 'mrkdwn', text } });
const button = (more = {}) => ({ type: 'button', action_id: 'go', text: plain('Go'), ...more });
const actions = (...elements) => ({ type: 'actions', elements });
const many = (count, make) => Array.from({ length: count }, (_, index) => make(String(index)));
const options = (count) => many(count, (value) => ({ text: plain(value), value }));
const confirm = (text) => ({ title: plain('Sure?'), text: plain(text), confirm: plain('Yes'), deny: plain('No') });
const input = {
  type: 'input',
  block_id: 'b',
  label: plain('CPU'),
  element: { type: 'plain_text_input', action_id: 'a' },
};
const modal = { type: 'modal', callback_id: 'form', title: plain('Form'), submit: plain('Try'), blocks: [input] };

describe('block limits', () => {
  it.each([
    ['blocks', 50, (n) => many(n, section)],
    ['section text', 3000, (n) => [section('x'.repeat(n))]],
    ['section fields', 10, (n) => [{ type: 'section', fields: many(n, plain) }]],
    ['header', 150, (n) => [{ type: 'header', text: plain('x'.repeat(n)) }]],
    ['context elements', 10, (n) => [{ type: 'context', elements: many(n, plain) }]],
    ['actions', 25, (n) => [actions(...many(n, (action_id) => button({ action_id })))]],
    ['button label', 75, (n) => [actions(button({ text: plain('x'.repeat(n)) }))]],
    ['button value', 2000, (n) => [actions(button({ value: 'x'.repeat(n) }))]],
    ['confirm text', 300, (n) => [actions(button({ confirm: confirm('x'.repeat(n)) }))]],
    ['select options', 100, (n) => [actions({ type: 'static_select', options: options(n) })]],
    ['overflow options', 5, (n) => [actions({ type: 'overflow', options: options(n) })]],
    ['full sections', 3, (n) => many(n, () => section('x'.repeat(3000)))],
  ])('allows %s up to %i and no more', (_, limit, blocks) => {
    expect(messageProblems({ blocks: blocks(limit) })).toEqual([]);
    expect(messageProblems({ blocks: blocks(limit + 1) })).toHaveLength(1);
  });

  it.each([
    ['empty text', [section('')]],
    ['an unknown property', [{ ...section('x'), colour: 'red' }]],
    ['a repeated action_id', [actions(button(), button())]],
    ['a repeated block_id', many(2, () => ({ type: 'divider', block_id: 'same' }))],
    [
      'an empty rich text span',
      [{ type: 'rich_text', elements: [{ type: 'rich_text_section', elements: [{ type: 'text', text: '' }] }] }],
    ],
  ])('refuses %s', (_, blocks) => {
    expect(messageProblems({ blocks })).not.toEqual([]);
  });

  it('refuses a modal with a long title, or an input and no submit button', () => {
    expect(modalProblems(modal)).toEqual([]);
    expect(modalProblems({ ...modal, title: plain('x'.repeat(25)) })).toHaveLength(1);
    expect(modalProblems({ ...modal, submit: undefined })).toHaveLength(1);
  });
});

describe('what a reader sees', () => {
  const diff = section('```spec:\n  template:\n    spec:\n      nodeSelector:\n        zone: a\n-       pool: b```');
  const apply = (more = {}) => actions(button({ action_id: 'apply', ...more }));

  it('folds a long section, unless it asks to be expanded', () => {
    expect(unfoldedTextOf({ blocks: [diff] })).not.toContain('pool');
    expect(displayProblems({ blocks: [diff, apply()] })).toEqual([expect.stringContaining('folded')]);
    const expanded = { blocks: [{ ...diff, expand: true }, apply()] };
    expect(unfoldedTextOf(expanded)).toContain('pool');
    expect(displayProblems(expanded)).toEqual([]);
  });

  it('notices a confirmation that is cut off, and a date in plain text', () => {
    expect(displayProblems({ blocks: [apply({ confirm: confirm('It cannot be…') })] })).toHaveLength(1);
    expect(displayProblems({ blocks: [apply({ confirm: confirm('At <!date^1^{time}|0:00>.') })] })).toHaveLength(1);
  });
});

let slack;
let app;

afterEach(async () => {
  vi.useRealTimers();
  await app?.stop();
  await slack?.stop();
  app = slack = undefined;
});

async function call(method, args = {}, token = slack.botToken) {
  const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
  const response = await fetch(slack.apiUrl + method, { method: 'POST', headers, body: JSON.stringify(args) });
  return { status: response.status, headers: response.headers, ...(await response.json()) };
}

const post = (more = {}) => call('chat.postMessage', { channel: CHANNELS.alerts, text: 'hello', ...more });

describe('the Web API', () => {
  it('refuses bad tokens, closed channels and bad blocks, and blames the bot only for the last', async () => {
    slack = await startSlack();
    expect((await call('auth.test', {}, 'xoxb-wrong')).error).toBe('invalid_auth');
    expect((await call('apps.connections.open')).error).toBe('not_allowed_token_type');
    expect((await post({ channel: CHANNELS.unjoined })).error).toBe('not_in_channel');
    expect((await post({ channel: CHANNELS.hidden })).error).toBe('channel_not_found');
    expect((await post({ channel: CHANNELS.archived })).error).toBe('is_archived');
    expect(slack.violations).toEqual([]);
    expect((await post({ blocks: [section('')] })).error).toBe('invalid_blocks');
    expect(slack.violations).toEqual([expect.stringContaining('/blocks/0/text/text')]);
    expect(slack.workspace.messages).toEqual([]);
  });

  it('holds the bot to the scopes of the manifest', async () => {
    slack = await startSlack();
    const { ts } = await post();
    const read = () => call('conversations.history', { channel: CHANNELS.alerts });
    expect(await read()).toMatchObject({ error: 'missing_scope', needed: 'channels:history' });
    expect((await call('auth.test')).headers.get('x-oauth-scopes')).toContain('chat:write');
    slack.scopes.add('channels:history');
    expect((await read()).messages).toMatchObject([{ ts }]);
  });

  it('drops the blocks on an edit with text alone, and cannot edit a deleted message', async () => {
    slack = await startSlack();
    const { channel, ts } = await post({ blocks: [section('first')] });
    await call('chat.update', { channel, ts, text: 'second' });
    expect(slack.messages().map(textOf)).toEqual(['second']);
    slack.workspace.remove(slack.messages()[0]);
    expect((await call('chat.update', { channel, ts, text: 'third' })).error).toBe('message_not_found');
  });

  it('limits the rate of each channel apart', async () => {
    slack = await startSlack({ postEveryMs: 60_000 });
    await post();
    const refused = await post();
    expect([refused.status, Number(refused.headers.get('retry-after')) > 0]).toEqual([429, true]);
    expect((await post({ channel: CHANNELS.team })).ok).toBe(true);
  });

  it('shows an ephemeral reply only in a thread that has begun, and only until a reload', async () => {
    slack = await startSlack();
    const { channel, ts } = await post();
    const whisper = (text) => call('chat.postEphemeral', { channel, user: USERS.operator, thread_ts: ts, text });
    await whisper('too soon');
    await post({ thread_ts: ts });
    await whisper('shown');
    expect(slack.operator.ephemerals.map(textOf)).toEqual(['shown']);
    slack.operator.reload();
    expect(slack.operator.ephemerals).toEqual([]);
  });

  it('limits reads of user groups, and ends a token', async () => {
    slack = await startSlack();
    const reads = await Promise.all(many(21, () => call('usergroups.users.list', { usergroup: GROUPS.platform })));
    expect(reads.some(({ status }) => status === 429)).toBe(true);
    slack.deadTokens.set(slack.botToken, 'token_expired');
    expect((await post()).error).toBe('token_expired');
  });

  it('has no Messages tab and no shortcut for an app whose manifest asks for none', async () => {
    slack = await startSlack({ app: FIRST_APP });
    await post();
    expect(() => slack.operator.directMessage('all')).toThrow('turned off');
    await expect(slack.operator.shortcut(slack.messages()[0])).rejects.toThrow('no message shortcut');
  });

  it('injects a fault before or after a call lands', async () => {
    slack = await startSlack();
    slack.faults.fail('chat.postMessage', { status: 503 });
    expect((await post()).status).toBe(503);
    expect(slack.messages()).toHaveLength(0);
    const pause = slack.faults.pause('chat.postMessage', { landed: true });
    const posting = post();
    await pause.reached;
    expect(slack.messages()).toHaveLength(1);
    pause.drop();
    await expect(posting).rejects.toThrow();
  });
});

describe.each(['socket', 'http'])('Bolt in %s mode', (mode) => {
  async function connect(patienceMs = 30_000) {
    slack = await startSlack({ patienceMs });
    const transport =
      mode === 'socket' ? { socketMode: true, appToken: slack.appToken } : { signingSecret: slack.signingSecret };
    app = new App({
      token: slack.botToken,
      ...transport,
      logLevel: LogLevel.ERROR,
      clientOptions: { slackApiUrl: slack.apiUrl },
    });
    const port = await freePort();
    await app.start({ port, host: LOOPBACK });
    if (mode === 'http') slack.delivery.requestUrls.add(`http://${LOOPBACK}:${port}/slack/events`);
  }

  it('goes from a command through a click and a modal to a mention in the thread', async () => {
    await connect();
    app.command('/why-pending', async ({ ack, say, command }) => {
      await ack('Looking');
      await say({ text: `about ${command.text}`, blocks: [actions(button())] });
    });
    app.action('go', async ({ ack, body, client }) => {
      await client.views.open({ trigger_id: body.trigger_id, view: modal });
      await ack();
    });
    app.view('form', ({ ack, view }) =>
      view.state.values.b.a.value === '2' ? ack() : ack({ response_action: 'errors', errors: { b: 'Too much' } }),
    );
    app.event('app_mention', async ({ event, say }) => void (await say({ text: 'heard', thread_ts: event.thread_ts })));

    await slack.operator.command('shop/api');
    expect(slack.operator.ephemerals.map(textOf)).toEqual(['Looking']);
    const answer = await slack.waitForControl('go', 'about shop/api');
    await slack.operator.click(answer, 'Go');
    await slack.operator.submit('200');
    expect(slack.operator.modal.errors).toEqual({ b: 'Too much' });
    await slack.operator.submit({ b: '2' });
    expect(slack.operator.modal).toBeUndefined();
    await slack.developer.mention('again', answer);
    expect((await slack.waitForMessage('heard')).thread_ts).toBe(answer.ts);
    expect(slack.violations).toEqual([]);
  });

  it('refuses a late ack, an old trigger_id and a sixth response', async () => {
    await connect(50);
    const received = new Promise((resolve) => app.command('/why-pending', async (args) => resolve(args)));
    expect((await slack.operator.command('x', CHANNELS.unjoined)).ack).toBeUndefined();
    const { ack, command, respond } = await received;
    await ack();
    vi.setSystemTime(Date.now() + 100);
    expect((await call('views.open', { trigger_id: command.trigger_id, view: modal })).error).toBe(
      'expired_trigger_id',
    );
    for (const text of many(5, String)) await respond({ text });
    await expect(respond({ text: 'sixth' })).rejects.toThrow();
    expect(slack.operator.ephemerals).toHaveLength(5);
    expect(slack.violations.join('\n')).toMatch(/no ack within 50 ms\n.*expired_trigger_id.*\n.*used_url/);
  });
});
