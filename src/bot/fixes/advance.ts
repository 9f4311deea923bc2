import { ApiError } from '../../cluster/api/error.js';
import type { WorkerServices } from '../core/services.js';
import { operatorOf } from './context.js';
import type { Run } from './journal.js';
import { ChangedSince, Refusal } from './operator.js';
import { announce } from './report.js';
import { REQUEST_LIFE_MS } from './request.js';
import { storesOf } from './stores.js';
import { turnDown } from './turn-down.js';
import { carryOut, NotYet } from './write.js';

/** Does the steps that remain. Resolves to why it stopped short, if it did. */
async function write(services: WorkerServices, run: Run, confirm: () => Promise<void>, isLate: () => boolean) {
  const mayWrite = async () => {
    if (isLate()) throw new Refusal('It was interrupted, and the click is now too old to act on.');
    // Once begun, a fix is better finished: each step rests on a live read.
    if (run.done === 0 && services.cluster.health().stale) throw new NotYet('The view of the cluster is stale.');
    await confirm();
  };
  try {
    const operator = operatorOf(services, run.request);
    for (const step of run.steps.slice(run.done)) {
      await carryOut(step, run.steps.slice(0, run.done), operator, mayWrite);
      run.done++;
      await storesOf(services).journal.save(run);
    }
    return undefined;
  } catch (error) {
    if (error instanceof Refusal || error instanceof NotYet || error instanceof ApiError) return error;
    throw error;
  }
}

/**
 * Takes a run from wherever it stands to where its writes are over and announced. It leaves the run `writing` when a
 * step has to wait for a controller or for the API server.
 */
export async function advance(
  services: WorkerServices,
  run: Run,
  confirm: () => Promise<void>,
  isFirstTry = false,
): Promise<void> {
  const { journal } = storesOf(services);
  if (run.state === 'writing') {
    const isLate = () => services.clock.now() - run.request.issuedAt > REQUEST_LIFE_MS;
    const obstacle = await write(services, run, confirm, isLate);
    // An earlier try may have landed before the object was changed again.
    const inDoubt = obstacle instanceof ChangedSince && !isFirstTry;
    if (obstacle instanceof Refusal && run.done === 0 && !inDoubt) {
      run.over = true;
      await turnDown(services, run.request, 'refused', obstacle.message).finally(() => journal.discard(run));
      return;
    }
    if (obstacle && !(obstacle instanceof Refusal) && !isLate()) {
      services.log.warn({ request: run.request.id, reason: obstacle.message }, 'A step of a fix has to wait.');
      return;
    }
    run.state = obstacle ? 'half-done' : 'written';
    run.problem = obstacle?.message;
    run.at = services.clock.now();
    await journal.save(run);
  }
  await announce(services, run);
}
