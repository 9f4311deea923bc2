import { expect, test } from 'vitest';
import { dueForReconcile } from '../../../src/bot/alerts/rules/schedule.js';

const NOW = 1000;
const cause = { code: 'any' };
const many = (count, name, fields) => Array.from({ length: count }, () => ({ key: name, checkAt: NOW, ...fields }));

test('a long queue of quiet jobs delays no alert, and routine looks are bounded', () => {
  const incidents = [
    many(1000, 'quiet', { cause, shortfall: {}, checkAt: 1 }),
    many(10, 'open', { cause, shortfall: {}, episode: {} }),
    many(40, 'due', { cause, shortfall: { dueAt: NOW } }),
    many(40, 'undiagnosed', { shortfall: {} }),
    many(5, 'not yet', { shortfall: {}, checkAt: NOW + 1 }),
  ].flat();
  const counts = {};
  for (const { key } of dueForReconcile(incidents, NOW)) counts[key] = (counts[key] ?? 0) + 1;
  expect(counts).toEqual({ due: 40, undiagnosed: 40, open: 10, quiet: 15 });
});
