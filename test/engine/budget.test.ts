import { expect, onTestFinished, test, vi } from 'vitest';
import { investigate, renderForViewer } from '../../src/engine/index.js';
import { Budget } from '../../src/engine/pipeline/budget.js';
import { sourcesOf } from '../support/explain.js';
import { deployment, node, withPods } from '../support/objects.js';

const TARGET = { kind: 'Deployment', namespace: 'shop', name: 'api' };
const OBJECTS = [
  node('n1', { labels: { pool: 'high-mem' } }),
  withPods(deployment('shop/api', { nodeSelector: { pool: 'highmem' } }), [null]),
];

/** Diagnoses with a clock that jumps at one step. */
function diagnoseLosing(seconds, step) {
  let [steps, lost] = [0, 0];
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => lost);
  onTestFinished(() => clock.mockRestore());
  const giveWay = () => {
    if (++steps === step) lost = seconds * 1000;
  };
  return investigate(TARGET, { ...sourcesOf(OBJECTS), giveWay }).then(renderForViewer);
}

test('a diagnosis that runs late keeps its cause, and says that it has no fixes', async () => {
  expect((await diagnoseLosing(29, 1)).fixes).not.toEqual([]);
  expect(await diagnoseLosing(31, 1)).toMatchObject({
    causes: [{ code: 'node-selector-unmatched' }],
    fixes: [],
    notChecked: [expect.stringMatching(/^Fixes: the search for them/)],
  });
});

test('one that overruns fails, and the next has a budget of its own', async () => {
  await expect(diagnoseLosing(61, 1)).rejects.toMatchObject({
    problem: 'over-budget',
    message: expect.stringMatching(/60 seconds/),
  });
  expect((await diagnoseLosing(0, 1)).fixes).not.toEqual([]);
});

test('reads past the limit are not sent', async () => {
  const get = vi.fn(async () => ({ status: 'missing' }));
  const budget = new Budget(sourcesOf([], { lookup: { get } }));
  for (let index = 0; index < 1100; index++)
    await budget.lookup.get({ apiVersion: 'v1', kind: 'Pod', name: `p${index}` });
  expect(get).toHaveBeenCalledTimes(1000);
  expect(budget.giveWay).toThrow(/more than 1000 reads/);
});
