import { whyNotOperator } from '../../access/operators.js';
import type { Scope } from '../../access/scope.js';
import { channelScope } from '../../access/scope.js';
import { viewerOf } from '../../access/viewer.js';
import { type DiagnoseOptions, type Fix, renderForViewer, type Step, type Target } from '../../engine/index.js';
import { identityOf } from '../../model/reference.js';
import type { Snapshot } from '../../model/snapshot.js';
import { diagnoseTarget, withSnapshot } from '../core/diagnose.js';
import { Refusal, unlessRefused } from '../core/refusal.js';
import type { WorkerServices } from '../core/services.js';
import { describeTarget } from '../core/target.js';
import { appliedFixOf } from './applied.js';
import { dryRun } from './dry-run.js';
import { whyNotClickable } from './eligibility.js';
import { type PlannedStep, type Run, readRun } from './journal.js';
import { Operator } from './operator.js';
import { baselineOf } from './progress.js';
import { type FixRequest, REQUEST_LIFE_MS } from './request.js';
import { digestOfFix } from './stored-offer.js';

type Change = Pick<Fix, 'steps' | 'diff' | 'reversible'>;

export function requireFreshCache({ cluster }: WorkerServices): void {
  const { stale, reason = 'The bot is still loading the cluster.' } = cluster.health();
  if (stale) throw new Refusal(`The view of the cluster is stale, and no fix is applied until it is fresh. ${reason}`);
}

/** What the place of the click may see, and what the offer is about. */
function scopeOf({ config, cluster }: WorkerServices, { offer, place }: FixRequest): Scope {
  return [...channelScope(config, cluster.name, place.channel), ...offer.namespaces.filter((name) => name !== null)];
}

export function viewerFor(services: WorkerServices, request: FixRequest, snapshot: Snapshot) {
  return viewerOf(scopeOf(services, request), snapshot);
}

/** A fresh diagnosis, worded for the place of the click; undefined if the target no longer exists. */
export function diagnoseFor(services: WorkerServices, request: FixRequest, target: Target, options: DiagnoseOptions) {
  return withSnapshot(services, async (snapshot) => {
    const report = await unlessRefused(diagnoseTarget(services, snapshot, target, options), 'gone');
    return report && renderForViewer(report, viewerFor(services, request, snapshot));
  });
}

/** The fix as the engine gives it now, which has to be the one that was confirmed. */
async function recompute(services: WorkerServices, request: FixRequest): Promise<Change> {
  const { target, subject, digest, entered } = request.offer;
  let [exists, stillStuck] = [false, false];
  // The pod that was asked about may have been replaced by another that is just as stuck.
  for (const candidate of identityOf(target) === identityOf(subject) ? [target] : [target, subject]) {
    const diagnosis = await diagnoseFor(services, request, candidate, { entered });
    exists = diagnosis !== undefined;
    stillStuck = Boolean(diagnosis?.causes.length);
    const fix = diagnosis?.fixes.find((fresh) => fresh.steps.length > 0 && digestOfFix(fresh) === digest);
    if (!fix) continue;
    const objection = whyNotClickable(fix, services.config.remediation);
    if (objection) throw new Refusal(`It can no longer be applied from here: ${objection}.`);
    return fix;
  }
  const applied = await appliedFixOf(services, subject, scopeOf(services, request));
  if (applied && applied.state !== 'undone' && applied.state !== 'changed') {
    const { name } = await services.slack.person(applied.by).catch(() => ({ name: 'Someone' }));
    throw new Refusal(`${name} has already applied a fix to ${describeTarget(subject)}: ${applied.title}.`);
  }
  if (!exists) throw new Refusal(`${describeTarget(subject)} no longer exists.`);
  throw new Refusal(
    stillStuck
      ? 'The cluster has changed, and the fix that you confirmed is no longer the one to make. Re-check gives a fresh diagnosis.'
      : 'The cluster has changed, and nothing is stuck there any more.',
  );
}

/** The steps that restore what these patches changed. A deleted pod needs none: its controller has replaced it. */
function inverseOf(steps: readonly PlannedStep[]): Step[] {
  return steps
    .toReversed()
    .flatMap((step) =>
      step.verb === 'patch' && step.inverse
        ? [{ verb: 'patch', target: step.target, patchType: 'json', body: step.inverse }]
        : [],
    );
}

async function reverse(services: WorkerServices, { offer }: FixRequest): Promise<Change> {
  const applied = await readRun(services, { offer: offer.id, action: 'apply' });
  if (!applied) throw new Refusal('What this fix changed is no longer on record.');
  if (applied.state === 'writing') throw new Refusal('The fix is still being applied.');
  const steps = applied.reversible ? inverseOf(applied.steps.slice(0, applied.done)) : [];
  if (steps.length === 0) throw new Refusal('This fix cannot be undone.');
  return { steps, diff: '', reversible: false };
}

/** Works out what a click will write, and dry-runs it. It stores nothing, and throws a `Refusal` if it cannot be done. */
export async function planRun(services: WorkerServices, request: FixRequest): Promise<Run> {
  const { config, clock, features } = services;
  const { action, person, offer } = request;
  if (clock.now() - request.issuedAt > REQUEST_LIFE_MS) throw new Refusal('The click waited too long for a worker.');
  // A worker's config may differ from the gateway's.
  const refusal = whyNotOperator(config.remediation, person, offer);
  if (refusal) throw new Refusal(refusal);
  requireFreshCache(services);
  const { steps, diff, reversible } = await (action === 'undo' ? reverse : recompute)(services, request);
  const thread = (await features.findThread(services, offer.subject))?.id;
  const planned = await dryRun(steps, new Operator(services, person));
  requireFreshCache(services);
  const baseline = await withSnapshot(services, (snapshot) => baselineOf(offer.subject, snapshot));
  const start = { state: 'writing', at: clock.now(), done: 0, reports: {}, over: false } as const;
  return { request, steps: planned, diff, reversible, ...baseline, thread, ...start };
}
