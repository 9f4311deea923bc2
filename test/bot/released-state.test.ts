import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { textOf } from '../support/slack/stand-in.js';
import { SECOND } from './alerts/timeline.js';
import { ANN, BOB, botWorld } from './world.js';

/*
 * The records, queued jobs and messages that commit 7a86c93 left behind in this same small world, after 20 seconds:
 * `shop/open` has an alert with an Apply button; Ann has applied the fix of `shop/fixed`; Bob's click on `shop/queued`
 * and his question about `shop/open` are still in the queue. Never regenerate it.
 */
const RELEASED = readFileSync(new URL('released-state.json', import.meta.url), 'utf8');

test("the release's alert, offer, applied fix and queued jobs go on working", async () => {
  const { records, jobs, messages, workloads } = JSON.parse(RELEASED);
  const world = botWorld();
  await world.pass(20 * SECOND);
  for (const { collection, id, text } of records) await world.storage.swap(collection, id, undefined, text, 86_400_000);
  for (const workload of workloads) world.workloads.set(workload.object.metadata.name, workload);
  world.messages.push(...structuredClone(messages));
  world.queue.push(...jobs);
  const asPosted = (pattern) => messages.find((message) => pattern.test(message.text));
  const alert = asPosted(/^shop\/open/);

  expect(await world.services.features.threadAt(world.services, alert.channel, alert.ts)).toBeDefined();
  expect(textOf((await world.ask(ANN, 'audit'))[0])).toMatch(/<@U0ANN> applied a fix for Deployment `shop\/fixed`/);
  expect(world.poolOf('queued')).toBe('high-mem');
  expect(world.find(/Asked by bob/).text).toMatch(/^shop\/open/);

  await world.click(ANN, alert, 'snooze', '1h');
  expect(textOf(world.messages[alert.ts])).toContain('Snoozed by <@U0ANN>');
  await world.click(BOB, alert, 'apply');
  await world.click(BOB, asPosted(/applied a fix/), 'undo');
  await world.pass(5 * SECOND);
  expect([world.poolOf('open'), world.poolOf('fixed')]).toEqual(['high-mem', 'highmem']);
  expect(world.messages[alert.ts].text).toMatch(/^Resolved: shop\/open recovered/);
  expect([world.top().length, world.errors]).toEqual([3, []]);
});
