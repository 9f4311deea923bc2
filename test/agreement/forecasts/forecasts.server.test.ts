import { expect, test } from 'vitest';
import { runForecastAgreement } from './index.js';

test('what is said to fit goes through on a real control plane, and what is said to be stuck does not', async () => {
  const { trials, failures } = await runForecastAgreement({ releases: 12, seed: 7 });
  expect(failures).toEqual([]);
  expect(trials.map(({ verdict }) => verdict)).toEqual(expect.arrayContaining(['fits', 'stuck']));
});
