import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatQuantity, parseAmount, tryParseQuantity } from '../../src/model/quantity.js';
import { fuzz } from '../support/fuzz.js';

const UNITS = { n: 1e-9, u: 1e-6, m: 1e-3, '': 1, k: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15, E: 1e18 };
for (const [index, prefix] of [...'KMGTPE'].entries()) UNITS[`${prefix}i`] = 1024 ** (index + 1);

/** A second reading, in floating point and by JavaScript's own rules for numbers. */
function roughly(text) {
  const [, number, unit] = /^([+-]?[\d.]+(?:[eE][+-]?\d+$)?)(.*)$/s.exec(text) ?? [];
  return Number(number) * (Object.hasOwn(UNITS, unit) ? UNITS[unit] : Number.NaN);
}

test('any text is no quantity, or has the value that floating point gives it', () => {
  const unit = fc.constantFrom(...'0123456789', ...'0159..+-eE', ...Object.keys(UNITS), 'i', ' ', '\n', '٣');
  fuzz(
    fc.property(fc.string({ unit, maxLength: 6 }), (text) => {
      const [nanos, expected] = [tryParseQuantity(text), roughly(text) * 1e9];
      if (nanos === undefined) expect(Number.isNaN(expected) || /[eE][+-]?0*\d{2,}$/.test(text)).toBe(true);
      else expect(Math.abs(Number(nanos) - expected)).toBeLessThanOrEqual(1 + Math.abs(expected) * 1e-12);
    }),
  );
});

test('an amount that is written out reads back the same', () => {
  const amount = fc
    .tuple(fc.bigInt(0n, 2n ** 40n), fc.constantFrom(1n, 1000n, 1024n, 2n ** 20n))
    .map(([a, b]) => a * b);
  fuzz(
    fc.property(fc.constantFrom('cpu', 'memory', 'example.test/gpu'), amount, (resource, value) => {
      expect(parseAmount(resource, formatQuantity(resource, value))).toBe(value);
    }),
  );
});

test('a million digits are no quantity', () => {
  expect(tryParseQuantity('9'.repeat(1e6))).toBeUndefined();
});
