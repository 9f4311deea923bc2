import { ApiError } from '../../cluster/api/error.js';
import { identityOf } from '../../model/reference.js';
import { notice } from '../../slack/blocks.js';
import { RetryAfter } from '../../state/errors.js';
import type { Lock } from '../../state/records.js';
import { Refusal } from '../core/refusal.js';
import type { WorkerServices } from '../core/services.js';
import { noteLatest, withCurrentOffer } from './applied.js';
import { auditResult, readAudit } from './audit.js';
import type { PlannedStep } from './journal.js';
import { journalOf, keyOfRun, type Run, readRun } from './journal.js';
import { alreadyDoneSentence } from './messages/reports.js';
import { observe } from './observe.js';
import { Operator } from './operator.js';
import { planRun } from './plan.js';
import { announcementsOf, type RunReport, reportOnce, showEverywhere, threadReport, turnDown } from './report.js';
import { type FixRequest, REQUEST_LIFE_MS } from './request.js';
import { putOffer } from './stored-offer.js';
import { carryOut, NotYet } from './write.js';

/*
 * A run applies a fix, or undoes one. Only this file writes it to the journal, after every step, and only while it holds
 * the locks of the fix's objects. So any replica can carry on from wherever another stopped.
 *
 *   open ──► writing ──► written ────► announced ──► pods followed ──► over
 *     │         ├──────► half-done ──► announced ────────────────────► over
 *     └─────────┴──────► turned down: nothing was changed, and the button works again
 */

const SLOW_WRITE_MS = 20_000;

/** Stores a run with all that leads to it. False if the journal has it already. */
export async function recordRun(services: WorkerServices, run: Run): Promise<boolean> {
  await putOffer(services, run.request.offer);
  await noteLatest(services, run.request);
  return journalOf(services, run).open();
}

/** Plans the run and journals it, unless an earlier delivery of this request has. Throws a `Refusal`. */
export async function openRun(services: WorkerServices, clicked: FixRequest, lock: Lock) {
  const request = await withCurrentOffer(services, clicked);
  const known = await readRun(services, keyOfRun(request));
  if (known && known.request.id !== request.id) throw new Refusal(alreadyDoneSentence(known, request));
  if (known) return { run: known, isNew: false };
  // A request that was turned down stays so when its job is delivered again.
  const earlier = await readAudit(services, request.id);
  if (earlier) throw new Refusal(earlier.reason ?? 'This click has been dealt with already.');
  const run = await planRun(services, request);
  await lock.confirm();
  if (!(await recordRun(services, run))) throw new RetryAfter(500);
  return { run, isNew: true };
}

function tell(services: WorkerServices, run: Run, { name, send }: RunReport): Promise<void> {
  const sendAndKeep: RunReport['send'] = async (intent) => {
    const posted = await send(intent);
    if (name === 'written') run.reply = posted;
    return posted;
  };
  return reportOnce(services, run, journalOf(services, run).save, { name, send: sendAndKeep });
}

/** Does the steps that remain. The run stays `writing` while one waits for a controller or for the API server. */
async function write(services: WorkerServices, run: Run, lock: Lock, isNew: boolean): Promise<void> {
  const { clock, cluster, log } = services;
  const { request, steps } = run;
  const journal = journalOf(services, run);
  const isLate = () => clock.now() - request.issuedAt > REQUEST_LIFE_MS;
  // The store may fail just as a write lands, so the log has each one both before and after.
  const logStep = (step: PlannedStep, stage: string) => {
    const { id, action, person, offer } = request;
    const fields = {
      id,
      action,
      user: person.id,
      cluster: offer.cluster,
      title: offer.title,
      verb: step.verb,
      object: identityOf(step.target),
      stage,
    };
    log.info({ audit: fields }, `A step of a fix is ${stage}.`);
  };
  const mayWrite = async (step: PlannedStep) => {
    if (isLate()) throw new Refusal('It was interrupted, and the click is now too old to act on.');
    // Once begun, a fix is better finished: each step rests on a live read.
    if (run.done === 0 && cluster.health().stale) throw new NotYet('The view of the cluster is stale.');
    await lock.confirm();
    logStep(step, 'about to be written');
  };
  try {
    for (const step of steps.slice(run.done)) {
      await carryOut(step, steps.slice(0, run.done), new Operator(services, request.person), () => mayWrite(step));
      logStep(step, 'done');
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
  const { reports, result, worked, progress = run.progress } = await observe(services, run);
  if (result) await auditResult(services, id, result);
  for (const report of reports) await tell(services, run, report);
  await journal.save({ progress, worked, over: result !== undefined });
  if (reports.some(({ name }) => name !== 'scheduled')) await showEverywhere(services, run);
}

/** Takes a run from wherever it stands to as far as it can go now. */
export async function advanceRun(services: WorkerServices, run: Run, lock: Lock, isNew = false): Promise<void> {
  if (run.state === 'writing') await write(services, run, lock, isNew);
  if (run.state === 'writing') return;
  if (run.reports.announced !== 'made') {
    for (const report of await announcementsOf(services, run)) await tell(services, run, report);
    await journalOf(services, run).save({ reports: { ...run.reports, announced: 'made' } });
  } else if (!run.over) await follow(services, run);
}
