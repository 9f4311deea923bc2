import { ApiError } from '../../cluster/api/error.js';
import { notice } from '../../slack/blocks.js';
import { SlackFailure } from '../../slack/failure.js';
import { RetryAfter, StateUnavailableError } from '../../state/errors.js';
import { defineJob } from '../core/job.js';
import type { WorkerServices } from '../core/services.js';
import { advance } from './advance.js';
import { withLocks } from './context.js';
import type { Run } from './journal.js';
import { observe } from './observe.js';
import { Refusal } from './operator.js';
import { report } from './reporter.js';
import { FOLLOW } from './specs.js';
import { storesOf } from './stores.js';

const SLOW_WRITE_MS = 20_000;
const GIVE_UP_MS = 86_400_000;

/** A tenth of the run's age: quick while someone is watching, and cheap later. */
const pauseFor = (age: number) => Math.round(Math.min(10_000, Math.max(500, age / 10)));

async function carryOn(services: WorkerServices, run: Run, confirm: () => Promise<void>): Promise<void> {
  await advance(services, run, confirm);
  if (run.over) return;
  const { journal } = storesOf(services);
  const { action, offer } = run.request;
  if (run.state === 'writing') {
    if (services.clock.now() - run.at < SLOW_WRITE_MS) return;
    const sentence = `The change is held up after ${run.done} of its ${run.steps.length} steps. The bot keeps trying, and will say here how it ends.`;
    return report(services, run, 'slow', notice(sentence));
  }
  const isUndone = action === 'undo' || (await journal.read({ offer: offer.id, action: 'undo' })) !== undefined;
  run.over = run.state === 'half-done' || isUndone || (await observe(services, run));
  await journal.save(run);
}

/** Finishes a run that was interrupted, and follows its pods. It comes back until there is nothing more to say. */
export const followFix = defineJob({
  ...FOLLOW,
  async run(key, services) {
    const { journal } = storesOf(services);
    const first = await journal.read(key);
    if (!first || first.over || first.request.offer.cluster !== services.cluster.name) return;
    const age = services.clock.now() - first.request.issuedAt;
    try {
      const over = await withLocks(services, first.request, async (confirm) => {
        const run = await journal.read(key);
        if (run && !run.over) await carryOn(services, run, confirm);
        return run?.over ?? true;
      });
      if (over) return;
    } catch (error) {
      const passing = [ApiError, Refusal, SlackFailure, StateUnavailableError].some((type) => error instanceof type);
      if (!passing || age > GIVE_UP_MS) throw error;
      services.log.warn({ err: error, request: first.request.id }, 'Following a fix is held up.');
      if (error instanceof SlackFailure && error.retryAfterMs > 0) throw new RetryAfter(error.retryAfterMs);
    }
    throw new RetryAfter(pauseFor(age));
  },
});
