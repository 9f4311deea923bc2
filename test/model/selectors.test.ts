import fc from 'fast-check';
import { expect, test } from 'vitest';
import { formatSelector, meets, parseSelector, selects } from '../../src/model/labels.js';
import { matchesNodeSelector, requireOfNodes, unmetRequirementsOf } from '../../src/model/node-affinity.js';
import { exactToleration, tolerates } from '../../src/model/taints.js';

fc.configureGlobal({ seed: 7, numRuns: 300 });

const keys = fc.constantFrom('a', 'b', 'example.test/c', 'constructor');
const values = fc.constantFrom('1', '2', '10', 'x');
const labelSets = fc.array(fc.tuple(keys, values)).map(Object.fromEntries);
const someValues = fc.array(values, { minLength: 1, maxLength: 3 });
const requirements = fc.oneof(
  fc.record({ key: keys, operator: fc.constantFrom('In', 'NotIn'), values: someValues }),
  fc.record({ key: keys, operator: fc.constantFrom('Exists', 'DoesNotExist') }),
  fc.record({ key: keys, operator: fc.constantFrom('Gt', 'Lt'), values: fc.tuple(values) }),
);
const expressions = fc.array(requirements, { minLength: 1, maxLength: 3 });
const termLists = fc.array(fc.record({ matchExpressions: expressions }), { minLength: 1, maxLength: 3 });
const specWith = (nodeSelectorTerms) => ({
  affinity: { nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } } },
});

test('NotIn and DoesNotExist are the exact opposites of In and Exists, for absent labels too', () => {
  fc.assert(
    fc.property(labelSets, keys, someValues, (labels, key, values) => {
      const holds = (operator) => meets(labels, { key, operator, values });
      expect([holds('NotIn'), holds('DoesNotExist')]).toEqual([!holds('In'), !holds('Exists')]);
      expect(holds('Exists')).toBe(Object.hasOwn(labels, key));
    }),
  );
});

test('Gt and Lt compare 64-bit integers strictly', () => {
  const int64 = fc.bigInt(-(2n ** 63n), 2n ** 63n - 2n);
  fc.assert(
    fc.property(int64, fc.constantFrom(0n, 1n), (bound, step) => {
      const holds = (operator) => meets({ n: `${bound + step}` }, { key: 'n', operator, values: [`${bound}`] });
      expect([holds('Gt'), holds('Lt')]).toEqual([step === 1n, false]);
    }),
  );
});

test('a selector means the same after it is printed and parsed', () => {
  fc.assert(
    fc.property(expressions, labelSets, (matchExpressions, labels) => {
      const parsed = parseSelector(formatSelector({ matchExpressions }));
      expect(selects({ matchExpressions: parsed }, labels)).toBe(selects({ matchExpressions }, labels));
    }),
  );
});

test('an empty selector matches everything and an absent one nothing', () => {
  fc.assert(fc.property(labelSets, (labels) => selects({}, labels) && !selects(undefined, labels)));
});

test('a node is selected when it meets the nodeSelector and every requirement of some term', () => {
  fc.assert(
    fc.property(termLists, labelSets, labelSets, (terms, nodeSelector, labels) => {
      const inSomeTerm = terms.some((term) => selects(term, labels));
      const unmet = unmetRequirementsOf({ ...specWith(terms), nodeSelector })({ name: 'n', labels });
      expect(unmet.length === 0).toBe(inSomeTerm && selects({ matchLabels: nodeSelector }, labels));
      expect(unmet.filter((requirement) => meets(labels, requirement))).toEqual([]);
    }),
  );
});

test('a requirement added for every node narrows each alternative', () => {
  fc.assert(
    fc.property(termLists, requirements, labelSets, (nodeSelectorTerms, requirement, labels) => {
      const spec = specWith(nodeSelectorTerms.map((term) => ({ ...term })));
      requireOfNodes(spec, requirement);
      const before = matchesNodeSelector({ nodeSelectorTerms }, { name: 'n', labels });
      expect(unmetRequirementsOf(spec)({ name: 'n', labels }).length === 0).toBe(before && meets(labels, requirement));
    }),
  );
});

test('an exact toleration tolerates its taint and no other', () => {
  const taints = fc.record({
    key: keys,
    value: fc.constantFrom('', 'x'),
    effect: fc.constantFrom('NoSchedule', 'NoExecute'),
  });
  fc.assert(
    fc.property(taints, taints, (taint, other) => {
      expect(tolerates(exactToleration(taint), other)).toBe(JSON.stringify(taint) === JSON.stringify(other));
    }),
  );
});
