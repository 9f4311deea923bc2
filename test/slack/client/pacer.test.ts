import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { Pacer } from '../../../src/slack/client/pacer.js';

let pacer;
let sent;
const send = (priority) => pacer.turn(priority).then(() => sent.push(`${priority} ${Date.now()}`));
const sendAll = (priority, count) => Array.from({ length: count }, () => send(priority));

beforeEach(() => {
  vi.useFakeTimers({ now: 0 });
  pacer = new Pacer({ intervalMs: 1000, burst: 4, reserved: 2 });
  sent = [];
});
afterEach(() => void vi.useRealTimers());

test('after a burst, calls keep to the rate', async () => {
  sendAll('person', 6);
  await vi.runAllTimersAsync();
  expect(sent).toEqual([0, 0, 0, 0, 1000, 2000].map((time) => `person ${time}`));
});

test('a person does not wait behind a storm of alerts', async () => {
  sendAll('alert', 5);
  await vi.advanceTimersByTimeAsync(1500);
  sendAll('person', 2);
  await vi.runAllTimersAsync();
  expect(sent).toEqual(['alert 0', 'alert 0', 'alert 1000', 'person 1500', 'person 1500', 'alert 4000', 'alert 5000']);
});

test('a Retry-After holds everyone, and people go first afterwards', async () => {
  pacer.hold(3000);
  sendAll('alert', 1);
  sendAll('person', 1);
  await vi.runAllTimersAsync();
  expect(sent).toEqual(['person 3000', 'alert 3000']);
});

test('a long wait is handed back to the caller', async () => {
  pacer.hold(30_000);
  await expect(send('alert')).rejects.toMatchObject({ kind: 'rate-limited', retryAfterMs: 30_000 });
});
