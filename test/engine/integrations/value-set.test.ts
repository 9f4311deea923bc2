import fc from 'fast-check';
import { expect, it } from 'vitest';
import { combine, contains, isSatisfiable } from '../../../src/engine/integrations/karpenter/value-set.js';
import { allows } from '../../../src/model/labels.js';

const NUMBERS = ['1', '2', '3', '4'];
const VALUES = ['a', 'b', ...NUMBERS];
const requirement = fc.oneof(
  fc.record({ operator: fc.constantFrom('In', 'NotIn'), values: fc.subarray(VALUES, { minLength: 1 }) }),
  fc.record({ operator: fc.constantFrom('Exists', 'DoesNotExist') }),
  fc.record({ operator: fc.constantFrom('Gt', 'Lt'), values: fc.constantFrom(...NUMBERS).map((bound) => [bound]) }),
);

it('allows exactly the values that every one of its requirements allows', () => {
  const property = fc.property(fc.array(requirement, { minLength: 1, maxLength: 4 }), (drawn) => {
    const requirements = drawn.map((rest) => ({ key: 'k', ...rest }));
    const set = combine(requirements).get('k');
    const isAllowed = (value) => requirements.every((each) => allows(each, value));
    const probes = [...VALUES, '0', '9', 'other'];
    expect(probes.filter((value) => contains(set, value))).toEqual(probes.filter(isAllowed));
    expect(set.allowsAbsence).toBe(isAllowed(undefined));
    expect(isSatisfiable(set)).toBe([...probes, undefined].some(isAllowed));
  });
  fc.assert(property, { seed: 7, numRuns: 2000 });
});

it("reads Karpenter's own inclusive bounds", () => {
  const set = combine([
    { key: 'k', operator: 'Gte', values: ['2'] },
    { key: 'k', operator: 'Lte', values: ['3'] },
  ]).get('k');
  expect(NUMBERS.filter((value) => contains(set, value))).toEqual(['2', '3']);
});
