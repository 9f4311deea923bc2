import fc from 'fast-check';
import { expect, test } from 'vitest';
import {
  formatQuantity,
  formatTogether,
  parseAmount,
  parseQuantity,
  tryParseQuantity,
} from '../../src/model/quantity.js';

fc.configureGlobal({ seed: 7, numRuns: 300 });

const amounts = fc.bigInt(0n, 2n ** 62n);
const resources = fc.constantFrom('cpu', 'memory', 'ephemeral-storage', 'hugepages-2Mi', 'example.test/gpu');

test.each([
  ['cpu', '1', 1000n],
  ['cpu', '0.1', 100n],
  ['cpu', '.5', 500n],
  ['cpu', '100u', 1n],
  ['cpu', '1k', 1_000_000n],
  ['memory', '128m', 1n],
  ['memory', '1.2Gi', 1_288_490_189n],
  ['memory', '129e6', 129_000_000n],
  ['memory', '1E', 10n ** 18n],
  ['memory', '1E3', 1000n],
  ['memory', '9007199254740993', 9_007_199_254_740_993n],
])('%s %s is %s in the scheduler’s unit, rounded up', (resource, text, amount) => {
  expect(parseAmount(resource, text)).toBe(amount);
});

test.each(['', 'Mi', '1mi', '1K', '1 Gi', '1GB', '1e', '1.2.3', '0x10', '1e999'])('%j is no quantity', (text) => {
  expect(tryParseQuantity(text)).toBeUndefined();
  expect(() => parseQuantity(text)).toThrow('is not a Kubernetes quantity');
});

test('a formatted amount reads back exactly', () => {
  fc.assert(
    fc.property(resources, amounts, fc.bigInt(0n, 40n), (resource, amount, shift) => {
      const round = (amount >> shift) << shift;
      expect(parseAmount(resource, formatQuantity(resource, round))).toBe(round);
    }),
  );
});

test('each suffix is a thousand or 1024 times the one before', () => {
  const ladders = [
    [1000n, ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E']],
    [1024n, ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei']],
  ];
  fc.assert(
    fc.property(fc.bigInt(0n, 10n ** 6n), (number) => {
      for (const [factor, suffixes] of ladders) {
        for (const [index, suffix] of suffixes.slice(1).entries()) {
          expect(parseQuantity(`${number}${suffix}`)).toBe(parseQuantity(`${number * factor}${suffixes[index]}`));
        }
      }
    }),
  );
});

test('moving the decimal point against the exponent changes nothing', () => {
  fc.assert(
    fc.property(fc.nat(9999), fc.stringMatching(/^\d{1,6}$/), (whole, fraction) => {
      expect(parseQuantity(`${whole}.${fraction}e${fraction.length}`)).toBe(parseQuantity(`${whole}${fraction}`));
    }),
  );
});

test('rounding gives the least amount that covers the quantity', () => {
  fc.assert(
    fc.property(fc.bigInt(0n, 10n ** 13n), (nanos) => {
      const excess = parseAmount('cpu', `${nanos}n`) * 1_000_000n - nanos;
      expect(excess >= 0n && excess < 1_000_000n).toBe(true);
    }),
  );
});

test('amounts shown together read alike only if they are equal', () => {
  fc.assert(
    fc.property(resources, fc.bigInt(0n, 2n ** 45n), fc.bigInt(0n, 5000n), (resource, amount, more) => {
      const [first, second] = formatTogether(resource, [amount, amount + more]);
      expect(first === second).toBe(more === 0n);
    }),
  );
});
