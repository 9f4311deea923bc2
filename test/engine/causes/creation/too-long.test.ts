import { expect, it } from 'vitest';
import { explain } from '../../../support/explain.js';
import { event, statefulSet, withPods } from '../../../support/objects.js';

it("traces a label that is too long to the StatefulSet's name", async () => {
  const name = 'a'.repeat(55);
  const [set] = withPods(statefulSet(`shop/${name}`), []);
  const words = `Pod "${name}-0" is invalid: metadata.labels: Invalid value: "${name}-5d8f7c9b6d": must be no more than 63 bytes`;
  const { summary } = await explain(`shop/sts/${name}`, [set, event(set, 'FailedCreate', words)]);
  expect(summary).toMatch(/name of StatefulSet .* is too long: it has 55 characters, and at most 52/);
});
