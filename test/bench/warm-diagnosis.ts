import { limitHeapGrowth, relaxHeapLimitDuring } from '../../commands/cli/heap.js';
import { watchCluster } from '../../src/cluster/open.js';
import { diagnose } from '../../src/engine/pipeline/diagnose.js';
import { podRef } from '../../src/model/reference.js';
import { waitFor } from '../support/wait.js';
import { CASE_NAMESPACE } from './shapes.js';

/* Runs as a process of its own. Prints the milliseconds of each diagnosis, by case, as JSON. */

const WARM_UP_ROUNDS = 3;
const ROUNDS = 15;

limitHeapGrowth();
const [kubeconfig, pods] = [process.argv[2], JSON.parse(process.argv[3])];
const cluster = watchCluster({ name: 'bench', kubeconfig });
await relaxHeapLimitDuring(cluster.start());

/** No real cluster stands still between two questions, so nothing may be gained by remembering the last answer. */
async function changeSomePod(turn) {
  const { snapshot, release } = cluster.pin();
  const running = snapshot.podsIn(CASE_NAMESPACE).filter(({ nodeName }) => nodeName);
  release();
  let seen = false;
  const stop = cluster.onChange(() => {
    seen = true;
  });
  const label = { op: 'add', path: '/metadata/labels/turn', value: `${process.pid}-${turn}` };
  await cluster.api.patch(podRef(running[(turn * 37) % running.length]), [label]);
  await waitFor('the change to arrive', () => seen, { interval: 5 });
  stop();
}

const times = {};
let turn = 0;
for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
  for (const [name, pod] of Object.entries(pods)) {
    await changeSomePod(turn++);
    const start = performance.now();
    const { snapshot, release } = cluster.pin();
    const sources = { snapshot, lookup: cluster.lookup, now: Date.now() };
    const diagnosis = await diagnose({ kind: 'Pod', namespace: CASE_NAMESPACE, name: pod }, sources);
    release();
    const took = performance.now() - start;
    if (diagnosis.stage !== 'unscheduled' || diagnosis.causes.length === 0) throw new Error(`No cause for ${name}.`);
    times[name] ??= { cause: diagnosis.causes[0].code, fixes: diagnosis.fixes.length, first: took, warm: [] };
    if (round >= WARM_UP_ROUNDS) times[name].warm.push(took);
  }
}
await cluster.stop();
console.log(JSON.stringify(times));
