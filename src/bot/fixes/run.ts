import { ApiError } from '../../cluster/api/error.js';
import { notice } from '../../slack/blocks.js';
import { SlackFailure } from '../../slack/failure.js';
import { RetryAfter, StateUnavailableError } from '../../state/errors.js';
import type { Lock } from '../../state/records.js';
import { defineJob, enqueue, withLocks } from '../core/job.js';
import { Refusal } from '../core/refusal.js';
import { explainFailure } from '../core/reply.js';
import type { WorkerServices } from '../core/services.js';
import { auditResult, readAudit } from './audit.js';
import { journalOf, keyOfRun, type Run, RunKey, readRun } from './journal.js';
import { observe } from './observe.js';
import { Operator } from './operator.js';
import { planRun } from './plan.js';
import { announcementsOf, type RunReport, reportOnce, threadReport, turnDown } from './report.js';
import { type FixRequest, REQUEST_JOBS, REQUEST_LIFE_MS, verified } from './request.js';
import { carryOut, NotYet } from './write.js';

/*
 * A run applies a fix, or undoes one. Only this file writes it to the journal, after every step, and only while it holds
 * the locks of the fix's objects. So any replica can carry on from wherever another stopped.
 *
 *   open ──► writing ──► written ────► announced ──► pods followed ──► over
 *     │         ├──────► half-done ──► announced ────────────────────► over
 *     └─────────┴──────► turned down: nothing was changed, and the button works again
 */

/** It needs no signature: it only carries on with a run that is in the sealed journal. */
const FOLLOW = { name: 'follow-fix', lane: 'fixes', payload: RunKey } as const;

const FIRST_LOOK_MS = 500;
const OUTAGE_RETRY_MS = 2000;
const SLOW_WRITE_MS = 20_000;
const GIVE_UP_MS = 86_400_000;

const locksOf = ({ offer }: FixRequest) => offer.objects.map((name) => `fix/${offer.cluster}/${name}`);

function alreadyDone({ request: { person, action }, state }: Run, { person: clicker }: FixRequest): Refusal {
  const who = person.id === clicker.id ? 'You have' : `${person.name} has`;
  const deed = action === 'undo' ? ['started to undo', 'undone'] : ['started to apply', 'applied'];
  return new Refusal(`${who} already ${deed[state === 'written' ? 1 : 0]} this fix.`);
}

/** Plans the run and journals it, unless an earlier delivery of this request has. Throws a `Refusal`. */
async function open(services: WorkerServices, request: FixRequest, lock: Lock) {
  const known = await readRun(services, keyOfRun(request));
  if (known && known.request.id !== request.id) throw alreadyDone(known, request);
  if (known) return { run: known, isNew: false };
  // A request that was turned down stays so when its job is delivered again.
  const earlier = await readAudit(services, request.id);
  if (earlier) throw new Refusal(earlier.reason ?? 'This click has been dealt with already.');
  const run = await planRun(services, request);
  await lock.confirm();
  if (!(await journalOf(services, run).open())) throw new RetryAfter(FIRST_LOOK_MS);
  return { run, isNew: true };
}

const tell = (services: WorkerServices, run: Run, report: RunReport) =>
  reportOnce(services, run, journalOf(services, run).save, report);

/** Does the steps that remain. The run stays `writing` while one waits for a controller or for the API server. */
async function write(services: WorkerServices, run: Run, lock: Lock, isNew: boolean): Promise<void> {
  const { clock, cluster, log } = services;
  const { request, steps } = run;
  const journal = journalOf(services, run);
  const isLate = () => clock.now() - request.issuedAt > REQUEST_LIFE_MS;
  const mayWrite = async () => {
    if (isLate()) throw new Refusal('It was interrupted, and the click is now too old to act on.');
    // Once begun, a fix is better finished: each step rests on a live read.
    if (run.done === 0 && cluster.health().stale) throw new NotYet('The view of the cluster is stale.');
    await lock.confirm();
  };
  try {
    for (const step of steps.slice(run.done)) {
      await carryOut(step, steps.slice(0, run.done), new Operator(services, request.person), mayWrite);
      await journal.save({ done: run.done + 1 });
    }
    await journal.save({ state: 'written', at: clock.now() });
  } catch (error) {
    // Only a live read shows whether a write landed, so the API server is waited for however late it gets.
    if (error instanceof ApiError || (error instanceof NotYet && !isLate())) {
      log.warn({ request: request.id, reason: error.message }, 'A step of a fix has to wait.');
      if (clock.now() - run.at < SLOW_WRITE_MS) return;
      const sentence = `The change is held up after ${run.done} of its ${steps.length} steps. The bot keeps trying, and will say here how it ends.`;
      return tell(services, run, threadReport(services, request, 'slow', notice(sentence)));
    }
    if (!(error instanceof Refusal || error instanceof NotYet)) throw error;
    // An earlier try may have landed before someone else changed the object.
    const mayHaveLanded = error instanceof Refusal && error.kind === 'changed' && !isNew;
    if (run.done > 0 || mayHaveLanded)
      return journal.save({ state: 'half-done', problem: error.message, at: clock.now() });
    const ending = threadReport(services, request, 'end', notice(`Nothing was changed. ${error.message}`));
    if (run.reports.slow) await tell(services, run, ending);
    run.over = true;
    await turnDown(services, request, 'refused', error.message).finally(journal.discard);
  }
}

/** Looks at the pods once, and reports what is new. */
async function follow(services: WorkerServices, run: Run): Promise<void> {
  const { id, action, offer } = run.request;
  const journal = journalOf(services, run);
  const isUndone = action === 'undo' || (await readRun(services, { offer: offer.id, action: 'undo' }));
  if (isUndone || run.state === 'half-done') return journal.save({ over: true });
  const { reports, result, progress = run.progress } = await observe(services, run);
  if (result) await auditResult(services, id, result);
  for (const report of reports) await tell(services, run, report);
  await journal.save({ progress, over: result !== undefined });
}

/** Takes a run from wherever it stands to as far as it can go now. */
async function advance(services: WorkerServices, run: Run, lock: Lock, isNew = false): Promise<void> {
  if (run.state === 'writing') await write(services, run, lock, isNew);
  if (run.state === 'writing') return;
  if (run.reports.announced !== 'made') {
    for (const report of await announcementsOf(services, run)) await tell(services, run, report);
    await journalOf(services, run).save({ reports: { ...run.reports, announced: 'made' } });
  } else if (!run.over) await follow(services, run);
}

/** The job that a click starts. */
const clickJob = (action: 'apply' | 'undo') =>
  defineJob({
    ...REQUEST_JOBS[action],
    async run(payload, services, { isLastAttempt }) {
      const request = verified(services, action, payload);
      const key = keyOfRun(request);
      let isOpen = false;
      try {
        await withLocks(services, locksOf(request), async (lock) => {
          const { run, isNew } = await open(services, request, lock);
          isOpen = true;
          // Before the first write, so that another replica finishes the run if this one dies.
          const dedupeKey = `${key.offer}/${key.action}`;
          await enqueue(services, FOLLOW, services.cluster.name, key, { delayMs: FIRST_LOOK_MS, dedupeKey });
          await advance(services, run, lock, isNew);
        });
      } catch (error) {
        // The journal may hold the run by now, so this job must outlast the outage.
        if (error instanceof StateUnavailableError) throw new RetryAfter(OUTAGE_RETRY_MS);
        if (isOpen || error instanceof RetryAfter) throw error;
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
        if (run && !run.over) await advance(services, run, lock);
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
