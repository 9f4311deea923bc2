import { expect, test } from 'vitest';
import { condense } from '../../src/engine/index.js';
import { explain } from '../support/explain.js';
import { node, pod } from '../support/objects.js';
import { API, api } from '../support/shapes.js';

const SUMMARY = 'No node has the label `pool=highmem`, which the pod requires.';
const answer = (chain, rest = {}) => ({
  summary: SUMMARY,
  causes: [{ summary: SUMMARY, chain, evidence: [] }],
  notes: [],
  preemption: null,
  ...rest,
});

test.each([
  ['a rewording', 'The pod requires the label `pool=highmem`.', false],
  ['a new name', 'The pod requires the label `pool=highmem` and `disk=ssd`.', true],
  ['a new figure', 'The label `pool=highmem` is required by 12 pods.', true],
  ['a new statement', 'Its pool was deleted recently.', true],
])('%s in the chain', (_, link, isKept) => {
  expect(condense(answer([link])).causes[0].chain).toEqual(isKept ? [link] : []);
});

test('a note does not repeat the chain, and the diagnosis itself stays whole', () => {
  const link = 'The nearest label is `pool=high-mem`.';
  const whole = answer([link], { notes: [link] });
  expect(condense(whole)).toMatchObject({ causes: [{ chain: [link] }], notes: [] });
  expect(whole.notes).toEqual([link]);
});

test.each([
  ['an ordinary pod', {}, false],
  ['a pod with a priority', { priority: 3 }, true],
])('that preemption cannot help, for %s', async (_, spec, isTold) => {
  const busy = pod('batch/busy', { on: 'a', requests: { cpu: '4' }, priority: 5 });
  const diagnosis = await explain(API, [node('a'), busy, api({ requests: { cpu: '1' }, ...spec })]);
  expect(diagnosis.preemption.helps).toBe(false);
  expect(condense(diagnosis).preemption !== null).toBe(isTold);
});
