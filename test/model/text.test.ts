import fc from 'fast-check';
import { expect, test } from 'vitest';
import { figureOf, kinded, quote, render, say, shorten, within } from '../../src/model/text.js';

const onlyShop = { canSee: (namespace) => namespace === 'shop', scrub: (message) => message };
const backticksIn = (text) => text.split('`').length - 1;

test('cluster text cannot open or close code, or break the line, at any length', () => {
  const hostile = fc.string({ unit: fc.constantFrom(...'a `\n\r\t\u001b\u202e\u2028😀'), maxLength: 300, size: 'max' });
  fc.assert(
    fc.property(hostile, hostile, fc.integer({ min: 5, max: 400 }), (name, message, most) => {
      const line = render(say`${name} says ${quote(message)}`);
      expect(backticksIn(line)).toBe(2);
      expect(line).not.toMatch(/[\p{Cc}\p{Cf}\u2028]/u);
      expect(shorten(line, most).length).toBeLessThanOrEqual(most);
      expect(backticksIn(shorten(line, most)) % 2).toBe(0);
    }),
    { seed: 1 },
  );
});

test('a sentence about a hidden object loses the values that describe it, but not those marked as our own', () => {
  const theirs = kinded({ apiVersion: 'v1', kind: 'Pod', namespace: 'payroll', name: 'salaries' });
  const text = say`Port ${within('shop', say`${'443'}`)} is held by ${theirs}, labelled ${'app=salaries'}.`;
  expect(render(text, onlyShop)).toBe('Port `443` is held by a Pod in another namespace, labelled (withheld).');
  expect(render(text)).toBe('Port `443` is held by Pod `payroll/salaries`, labelled `app=salaries`.');
});

test.each([0, 999, 1000, 150_000, 1_234_567, -1000, 1234.5, 1e21, 2n ** 64n])(
  '%s is written as English has it',
  (n) => {
    expect(figureOf(n)).toBe(n.toLocaleString('en-US'));
  },
);
