import { kinded, render, say } from '../../model/text.js';
import type { RawWorkload } from '../../model/workload.js';
import type { Message } from '../../slack/blocks.js';
import { notice } from '../../slack/blocks.js';
import { plural, timeSpan } from '../../slack/phrases.js';
import { withSnapshot } from '../core/diagnose.js';
import type { WorkerServices } from '../core/services.js';
import { describeTarget, targetRef } from '../core/target.js';
import type { Run } from './journal.js';
import { endingSentence, scheduledSentence, setbackMessage } from './messages/reports.js';
import { Operator } from './operator.js';
import { diagnoseFor } from './plan.js';
import { type FixProgress, nextStepFor, progressOf } from './progress.js';
import type { RunReport } from './report.js';
import { threadReport } from './report.js';
import { patchStateOf } from './write.js';

/** Pods that are ready within this time get one report, not two. */
const QUICK_START_MS = 5000;

/** Says so if the fix has been reverted or overwritten. Claims are left out: the scheduler may write the old value again. */
async function reversion(services: WorkerServices, { request, steps }: Run): Promise<string | undefined> {
  for (const step of steps) {
    if (step.verb !== 'patch' || step.target.kind === 'PersistentVolumeClaim') continue;
    const live = await new Operator(services, request.person).read(step.target);
    const state = patchStateOf(step, live);
    if (live && state === 'changed' && step.inverse) {
      return render(
        say`What the fix set in ${kinded(step.target)} has been changed again, so its pods are no longer followed.`,
      );
    }
    if (state !== 'before') continue;
    return render(
      say`The fix was reverted: ${kinded(step.target)} has its old values again. If a controller or a pipeline manages it, make the change there.`,
    );
  }
  return undefined;
}

async function look(services: WorkerServices, { request, ...baseline }: Run): Promise<FixProgress> {
  const { subject } = request.offer;
  const live =
    subject.kind === 'Pod'
      ? undefined
      : await new Operator(services, request.person).read<RawWorkload>(targetRef(subject));
  return withSnapshot(services, (snapshot) => progressOf(subject, live, snapshot, baseline));
}

/** What blocks the pods now. With `unlessWaiting`, nothing is said while waiting is right. */
export async function blocker(
  services: WorkerServices,
  { request }: Pick<Run, 'request'>,
  { straggler, ready, desired }: FixProgress,
  unlessWaiting: boolean,
) {
  const { subject } = request.offer;
  const target = straggler ? ({ kind: 'Pod', namespace: straggler.namespace, name: straggler.name } as const) : subject;
  const diagnosis = await diagnoseFor(services, request, target, { fixes: false });
  if (unlessWaiting && diagnosis?.advice !== 'act') return undefined;
  const why = diagnosis?.causes.length ? `What blocks it now: ${diagnosis.summary}` : 'Its rollout has not finished.';
  return `The fix is in place, but ${describeTarget(subject)} has ${ready} of ${plural(desired, 'pod')} ready. ${why}`;
}

interface News {
  readonly reports: readonly RunReport[];
  /** How it ended, once there is nothing more to follow. */
  readonly result?: string;
  readonly worked?: boolean;
  readonly progress?: Run['progress'];
}

/** Looks at the pods of an applied fix once, and says what there is to report. */
export async function observe(services: WorkerServices, run: Run): Promise<News> {
  const { cluster, clock, config } = services;
  const { subject } = run.request.offer;
  const { patience, followFor } = config.remediation;
  const now = clock.now();
  const isLast = now - run.at > followFor;
  const report = (name: string, message: Message) => threadReport(services, run.request, name, message);
  const end = (result: string, message = setbackMessage(run, result)) => ({
    result,
    reports: [report('end', message)],
  });
  const endWell = (result: string) => end(result, notice(result));

  if (cluster.health().stale) {
    return isLast
      ? end('The view of the cluster is stale, so it is not known whether the fix worked.')
      : { reports: [] };
  }
  const reverted = await reversion(services, run);
  if (reverted) return end(reverted);
  const pods = await look(services, run);
  if (pods.state !== 'ready' && run.steps.some(({ target }) => target.kind === 'CronJob')) {
    const nextStep = await withSnapshot(services, (snapshot) => nextStepFor(run, snapshot));
    return endWell(`The next Job will have the fix. ${nextStep ?? ''}`.trim());
  }
  if (pods.state !== 'waiting') return { ...endWell(endingSentence(subject, pods)), worked: pods.state === 'ready' };
  if (isLast)
    return end(
      `${await blocker(services, run, pods, false)} After ${timeSpan(followFor)}, the bot stops following it.`,
    );

  const reports: RunReport[] = [];
  if (pods.scheduled.length > 0 && now - run.at >= Math.min(patience, QUICK_START_MS)) {
    reports.push(report('scheduled', notice(scheduledSentence(subject, pods))));
  }
  const mark = `${pods.scheduled.length}/${pods.ready}`;
  const progress = run.progress?.mark === mark ? run.progress : { mark, since: now };
  const isStalled = now - progress.since >= patience && run.reports.blocked !== 'made';
  const blocked = isStalled && (await blocker(services, run, pods, true));
  if (blocked) reports.push(report('blocked', setbackMessage(run, blocked)));
  return { reports, progress };
}
