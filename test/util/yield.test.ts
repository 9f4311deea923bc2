import { setImmediate as nextTurn } from 'node:timers/promises';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { yieldIfBusy } from '../../src/util/yield.js';

let now = 0;
beforeEach(() => vi.spyOn(performance, 'now').mockImplementation(() => now));
afterEach(() => nextTurn().then(() => vi.restoreAllMocks()));

/** Runs tasks of three steps each, and logs their steps among the turns of the event loop. */
async function interleaving(names, msPerStep) {
  let log = '';
  let running = true;
  const turns = (async () => {
    while (await nextTurn(running)) log += '|';
  })();
  await Promise.all(
    names.map(async (name) => {
      for (let step = 0; step < 3; step++) {
        await yieldIfBusy();
        log += name;
        now += msPerStep;
      }
    }),
  );
  const steps = log;
  running = false;
  await turns;
  return steps;
}

test('short steps run on within one turn', async () => {
  expect(await interleaving(['a'], 1)).toBe('aaa');
});

test('long steps take turns, one to each turn of the event loop', async () => {
  expect(await interleaving(['a', 'b'], 50)).toBe('ab|a|b|a|b');
});
