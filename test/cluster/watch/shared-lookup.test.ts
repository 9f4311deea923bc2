import { expect, onTestFinished, test, vi } from 'vitest';
import { SharedLookup } from '../../../src/cluster/watch/shared-lookup.js';

const MAP = { apiVersion: 'v1', kind: 'ConfigMap', namespace: 'shop', name: 'settings' };

/** The seconds at which the server is asked, when a diagnosis wants the object every ten. */
async function readsOf(answerAt, seconds) {
  vi.useFakeTimers({ now: 0, toFake: ['Date'] });
  onTestFinished(() => void vi.useRealTimers());
  const asked = [];
  const get = async () => answerAt(asked[asked.push(Date.now() / 1000) - 1]);
  const lookup = new SharedLookup({ get }, undefined, () => false);
  for (let second = 0; second <= seconds; second += 10) {
    vi.setSystemTime(second * 1000);
    await Promise.all([lookup.get(MAP), lookup.get(MAP)]);
  }
  return asked;
}

test('an answer that stays the same is read less and less often, up to two minutes apart', async () => {
  expect(await readsOf(() => ({ status: 'missing' }), 400)).toEqual([0, 10, 20, 40, 80, 160, 280, 400]);
});

test('after a change it is read often again', async () => {
  const answerAt = (second) => ({ status: 'found', value: { changed: second >= 50 } });
  expect(await readsOf(answerAt, 120)).toEqual([0, 10, 20, 40, 80, 90, 100, 120]);
});

test('a failed read is not kept', async () => {
  const failure = { status: 'unknown', gap: { kind: 'ConfigMap', problem: 'unavailable' } };
  expect(await readsOf(() => failure, 40)).toEqual([0, 10, 20, 30, 40]);
});
