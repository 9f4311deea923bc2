import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { expect, test } from 'vitest';
import { refOf } from '../../src/model/reference.js';
import { Store } from '../../src/model/store.js';
import { kubeVersion } from '../../src/model/version.js';
import { job, pod } from '../support/objects.js';

setFlagsFromString('--expose-gc');
const collectGarbage = runInNewContext('gc');

/** Whole generations of the shared-value caches, so that they are equally full at both readings. */
const [WARM, LATER] = [4 * 2048, 14 * 2048];
/** A leak of 100 bytes a pod would be twice this. */
const SLACK = 1_000_000;

/** Pods that share nothing with each other come and go, while snapshots are pinned and queried. */
function heapAfterChurn(store, from, to) {
  for (let index = from; index < to; index++) {
    const owner = job(`team-${index}/run`);
    const shape = { on: `node-${index}`, owner, labels: { run: `${index}` }, requests: { memory: `${index + 1}Ki` } };
    const objects = [owner, pod(`team-${index}/run-0`, shape)];
    for (const object of objects) store.put(object);
    const { snapshot, release } = store.pin(kubeVersion('v1.34.0'));
    snapshot.podsMatching(`team-${index}`, { matchLabels: shape.labels });
    snapshot.requestedOn(shape.on);
    for (const object of objects) store.remove(refOf(object));
    release();
  }
  collectGarbage();
  return process.memoryUsage().heapUsed;
}

test('the store holds no more after constant churn than after a little', () => {
  const store = new Store();
  const before = heapAfterChurn(store, 0, WARM);
  expect(heapAfterChurn(store, WARM, LATER) - before).toBeLessThan(SLACK);
});
