import { kinded, render, say } from '../../model/text.js';
import type { RawWorkload } from '../../model/workload.js';
import { notice } from '../../slack/blocks.js';
import { plural, timeSpan } from '../../slack/phrases.js';
import type { WorkerServices } from '../core/services.js';
import { auditResult } from './audit.js';
import { diagnoseFor, operatorOf } from './context.js';
import type { Run } from './journal.js';
import { endingSentence, scheduledSentence, setbackMessage, subjectWords } from './messages/reports.js';
import { subjectRef } from './offers.js';
import { type Progress, progressOf } from './progress.js';
import { report } from './reporter.js';
import { standingOf } from './write.js';

/** Pods that are ready within this time get one report, not two. */
const QUICK_START_MS = 5000;

/** A claim is left out: the scheduler may well write its old value again. */
async function reversion(services: WorkerServices, { request, steps }: Run): Promise<string | undefined> {
  for (const step of steps) {
    if (step.verb !== 'patch' || step.target.kind === 'PersistentVolumeClaim') continue;
    const live = await operatorOf(services, request).read(step.target);
    const standing = standingOf(step, live);
    if (live && standing === 'changed' && step.inverse) {
      return render(
        say`What the fix set in ${kinded(step.target)} has been changed again, so its pods are no longer followed.`,
      );
    }
    if (standing !== 'before') continue;
    return render(
      say`The fix was reverted: ${kinded(step.target)} has its old values again. If a controller or a pipeline manages it, make the change there.`,
    );
  }
  return undefined;
}

async function look(services: WorkerServices, { request, podsBefore }: Run): Promise<Progress> {
  const { subject } = request.offer;
  const live =
    subject.kind === 'Pod'
      ? undefined
      : await operatorOf(services, request).read<RawWorkload>(subjectRef(request.offer));
  const { snapshot, release } = services.cluster.pin();
  try {
    return progressOf(subject, live, snapshot, podsBefore);
  } finally {
    release();
  }
}

/** What blocks the pods now. With `unlessWaiting`, nothing is said while waiting is right. */
async function blocker(
  services: WorkerServices,
  { request }: Run,
  { straggler, ready, desired }: Progress,
  unlessWaiting: boolean,
) {
  const { subject } = request.offer;
  const target = straggler ? ({ kind: 'Pod', namespace: straggler.namespace, name: straggler.name } as const) : subject;
  const diagnosis = await diagnoseFor(services, request, target, { fixes: false });
  if (unlessWaiting && diagnosis?.advice !== 'act') return undefined;
  const why = diagnosis?.causes.length ? `What blocks it now: ${diagnosis.summary}` : 'Its rollout has not finished.';
  return `The fix is in place, but ${subjectWords(subject)} has ${ready} of ${plural(desired, 'pod')} ready. ${why}`;
}

/** Looks at the pods once and reports what is new. Resolves to whether there is nothing more to follow. */
export async function observe(services: WorkerServices, run: Run): Promise<boolean> {
  const { cluster, clock, config } = services;
  const { id, offer } = run.request;
  const { patience, followFor } = config.remediation;
  const isLast = clock.now() - run.at > followFor;
  const end = async (sentence: string, good = false) => {
    await auditResult(services, id, sentence);
    await report(services, run, 'end', good ? notice(sentence) : setbackMessage(run, sentence));
    return true;
  };

  if (cluster.health().stale)
    return isLast && end('The view of the cluster is stale, so it is not known whether the fix worked.');
  const reverted = await reversion(services, run);
  if (reverted) return end(reverted);
  const progress = await look(services, run);
  if (progress.state !== 'ready' && run.steps.some(({ target }) => target.kind === 'CronJob')) {
    return end(
      'The next Job will have the fix. A Job that exists keeps its old template, and stays stuck until it is deleted.',
      true,
    );
  }
  if (progress.state !== 'waiting') return end(endingSentence(offer.subject, progress), true);
  if (progress.scheduled.length > 0 && clock.now() - run.at >= Math.min(patience, QUICK_START_MS))
    await report(services, run, 'scheduled', notice(scheduledSentence(offer.subject, progress)));
  if (isLast)
    return end(
      `${await blocker(services, run, progress, false)} After ${timeSpan(followFor)}, the bot stops following it.`,
    );

  const mark = `${progress.scheduled.length}/${progress.ready}`;
  if (run.progress?.mark !== mark) run.progress = { mark, since: clock.now() };
  if (clock.now() - run.progress.since < patience || run.reports.blocked === 'made') return false;
  const blocked = await blocker(services, run, progress, true);
  if (blocked) await report(services, run, 'blocked', setbackMessage(run, blocked));
  return false;
}
