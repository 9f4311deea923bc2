import { setTimeout as sleep } from 'node:timers/promises';
import { ApiError } from '../../cluster/api/error.js';
import { SlackFailure } from '../../slack/failure.js';
import { RetryAfter, StateUnavailableError } from '../../state/errors.js';
import { defineJob, enqueue, withLocks } from '../core/job.js';
import { Refusal } from '../core/refusal.js';
import { explainFailure } from '../core/reply.js';
import type { WorkerServices } from '../core/services.js';
import { keyOfRun, type Run, RunKey, readRun } from './journal.js';
import { turnDown } from './report.js';
import { type FixRequest, REQUEST_JOBS, REQUEST_LIFE_MS, verified } from './request.js';
import { advanceRun, openRun, recordRun } from './run.js';

/* The jobs that drive a run: they hold its locks, and decide when to try again. */

/** It needs no signature: it only carries on with a run that is in the sealed journal. */
const FOLLOW = { name: 'follow-fix', lane: 'fixes', payload: RunKey } as const;

const FIRST_LOOK_MS = 500;
const OUTAGE_RETRY_MS = 2000;
const GIVE_UP_MS = 86_400_000;

const locksOf = ({ offer }: FixRequest) => offer.objects.map((name) => `fix/${offer.cluster}/${name}`);

function requestFollow(services: WorkerServices, { request }: Run): Promise<void> {
  const key = keyOfRun(request);
  const options = { delayMs: FIRST_LOOK_MS, dedupeKey: `${key.offer}/${key.action}` };
  return enqueue(services, FOLLOW, services.cluster.name, key, options);
}

/** The store may come back empty, and then this process alone knows of the run. So it waits, and puts the run back. */
async function outlastOutage(services: WorkerServices, run: Run): Promise<void> {
  while (services.clock.now() - run.request.issuedAt < REQUEST_LIFE_MS) {
    try {
      await recordRun(services, run);
      return await requestFollow(services, run);
    } catch (error) {
      if (!(error instanceof StateUnavailableError)) throw error;
      await sleep(OUTAGE_RETRY_MS);
    }
  }
}

/** The job that a click starts. */
const clickJob = (action: 'apply' | 'undo') =>
  defineJob({
    ...REQUEST_JOBS[action],
    async run(payload, services, { isLastAttempt }) {
      const request = verified(services, action, payload);
      let opened: Run | undefined;
      try {
        await withLocks(services, locksOf(request), async (lock) => {
          const { run, isNew } = await openRun(services, request, lock);
          opened = run;
          // Before the first write, so that another replica finishes the run if this one dies.
          await requestFollow(services, run);
          await advanceRun(services, run, lock, isNew);
        });
      } catch (error) {
        if (error instanceof StateUnavailableError) {
          if (opened && !opened.over) await outlastOutage(services, opened);
          throw new RetryAfter(OUTAGE_RETRY_MS);
        }
        if (opened || error instanceof RetryAfter) throw error;
        if (error instanceof Refusal) return turnDown(services, request, 'refused', error.message);
        if (error instanceof ApiError) return turnDown(services, request, 'failed', error.message);
        if (isLastAttempt) await turnDown(services, request, 'failed', explainFailure(services, request.id, error));
        throw error;
      }
    },
  });

export const applyFix = clickJob('apply');
export const undoFix = clickJob('undo');

/** Advances a run again and again, until it is over. */
export const followFix = defineJob({
  ...FOLLOW,
  async run(key, services) {
    const first = await readRun(services, key);
    if (!first || first.over || first.request.offer.cluster !== services.cluster.name) return;
    const age = services.clock.now() - first.request.issuedAt;
    try {
      const over = await withLocks(services, locksOf(first.request), async (lock) => {
        const run = await readRun(services, key);
        if (run && !run.over) await advanceRun(services, run, lock);
        return run?.over ?? true;
      });
      if (over) return;
    } catch (error) {
      const passing = [ApiError, Refusal, SlackFailure, StateUnavailableError].some((type) => error instanceof type);
      if (!passing || age > GIVE_UP_MS) throw error;
      services.log.warn({ err: error, request: first.request.id }, 'Following a fix is held up.');
      if (error instanceof SlackFailure && error.retryAfterMs > 0) throw new RetryAfter(error.retryAfterMs);
    }
    // A tenth of the run's age: quick while someone is watching, and cheap later.
    throw new RetryAfter(Math.round(Math.min(10_000, Math.max(FIRST_LOOK_MS, age / 10))));
  },
});
