import { expect, test } from 'vitest';
import { runFilterAgreement } from './index.js';

// The gates exist in this form only in 1.34.
const gated = (process.env.KUBE_VERSION ?? '1.34').startsWith('1.34');

test('the filters agree with the real scheduler on every node and plugin of random clusters', async () => {
  const { differences, plugins, pairs } = await runFilterAgreement({
    pairs: 2400,
    seed: 1,
    gated,
    nodesPerCluster: 40,
    podsPerCluster: 30,
  });
  expect(differences).toEqual([]);
  // The scheduler never queues a pod that names its node, so NodeName has nothing to block.
  const untried = plugins.filter(({ blocked }) => blocked === 0 || blocked === pairs).map(({ plugin }) => plugin);
  expect(untried).toEqual(['NodeName']);
});
