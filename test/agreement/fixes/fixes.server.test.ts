import { expect, test } from 'vitest';
import { runFixAgreement } from './index.js';

test('every fix marked simulated ends with the replicas bound by the real scheduler', async () => {
  const { trials, failures } = await runFixAgreement({ fixes: 15, seed: 7, quick: true });
  expect(failures).toEqual([]);
  expect(trials.filter(({ outcome }) => outcome === 'cured').length).toBeGreaterThanOrEqual(15);
});
