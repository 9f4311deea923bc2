import { z } from 'zod';
import { covers, type Scope } from '../../access/scope.js';
import { ApiError } from '../../cluster/api/error.js';
import type { Target } from '../../engine/index.js';
import { identityOf } from '../../model/reference.js';
import type { AppliedFix } from '../../slack/offer.js';
import { defineCollection } from '../../state/collection.js';
import { withSnapshot, workloadOf } from '../core/diagnose.js';
import type { WorkerServices } from '../core/services.js';
import { type Run, readRun } from './journal.js';
import { Operator } from './operator.js';
import { nextStepFor } from './progress.js';
import type { FixRequest } from './request.js';
import { OFFER_TTL_MS, readOffer } from './stored-offer.js';
import { patchStateOf } from './write.js';

/* The one state of a workload's fix. Nothing of it is stored twice: it follows from the journal and the live objects. */

/** By workload, the offers whose runs were opened last. More than one, since a run may be discarded. */
const LATEST = defineCollection({
  name: 'workload-fixes',
  version: 1,
  schema: z.array(z.string()),
  ttlMs: OFFER_TTL_MS,
});
const MOST_KEPT = 3;
/** A fix that is no longer in place is mentioned for this long. */
const PAST_FIX_MS = 86_400_000;

export async function noteLatest(services: WorkerServices, { offer }: FixRequest): Promise<void> {
  const key = identityOf(await workloadOf(services, offer.subject));
  await services.records
    .of(LATEST, offer.cluster)
    .update(key, (ids = []) => [...new Set([offer.id, ...ids])].slice(0, MOST_KEPT));
}

/** Whether each object that a run patched has the run's values, its old ones, or others. */
async function patchStatesOf(services: WorkerServices, { request, steps, done }: Run) {
  const operator = new Operator(services, request.person);
  // Claims are left out: the scheduler may write the old value again.
  const patches = steps
    .slice(0, done)
    .flatMap((step) => (step.verb === 'patch' && step.target.kind !== 'PersistentVolumeClaim' ? [step] : []));
  return Promise.all(patches.map(async (step) => patchStateOf(step, await operator.read(step.target))));
}

/**
 * A fix that was undone or reverted can be applied again from any copy of its button. The journal holds one run for each
 * offer, so each further application has an offer of its own: `id.2`, `id.3`. This gives the request for the one in force.
 */
export async function withCurrentOffer(services: WorkerServices, request: FixRequest): Promise<FixRequest> {
  const { action, offer, issuedAt } = request;
  const run = await readRun(services, { offer: offer.id, action });
  if (run?.request.id === request.id || (run && run.at > issuedAt)) return request;
  const [first, number = 1] = offer.id.split('.');
  const next = { ...request, offer: { ...offer, id: `${first}.${Number(number) + 1}` } };
  const isApplied = await readRun(services, { offer: next.offer.id, action: 'apply' });
  if (isApplied) return withCurrentOffer(services, next);
  if (!run || action !== 'apply' || run.state === 'writing') return request;
  const states = await patchStatesOf(services, run);
  return (states.length > 0 || run.done === 0) && states.every((state) => state === 'before') ? next : request;
}

async function stateOf(services: WorkerServices, run: Run): Promise<AppliedFix['state']> {
  const states = await patchStatesOf(services, run).catch((error: unknown) => {
    if (error instanceof ApiError) return [];
    throw error;
  });
  if (run.reversible && states.some((state) => state !== 'after')) return 'changed';
  if (run.state !== 'written') return 'half-done';
  // The time limit holds even if the job that follows the pods has been lost.
  const isFollowed = !run.over && services.clock.now() - run.at < services.config.remediation.followFor;
  return !isFollowed || run.reports.blocked ? 'applied' : 'starting';
}

async function latestRun(services: WorkerServices, workload: Target): Promise<Run | undefined> {
  for (const offer of (await services.records.of(LATEST, services.cluster.name).get(identityOf(workload))) ?? []) {
    const run = await readRun(services, { offer, action: 'apply' });
    if (run && (run.done > 0 || run.state === 'half-done')) return run;
  }
  return undefined;
}

export async function appliedFixOf(
  services: WorkerServices,
  target: Target,
  scope: Scope,
): Promise<AppliedFix | undefined> {
  const workload = await workloadOf(services, target);
  const run = services.cluster.api && (await latestRun(services, workload));
  if (!run) return undefined;
  const { offer, person, place } = run.request;
  const undo = await readRun(services, { offer: offer.id, action: 'undo' });
  const undone = undo?.done ? { by: undo.request.person.id, at: undo.at } : undefined;
  const state = undone ? 'undone' : await stateOf(services, run);
  const isInPlace = state !== 'undone' && state !== 'changed';
  if (!isInPlace && services.clock.now() - (undone ?? run).at > PAST_FIX_MS) return undefined;
  const isVisible = offer.namespaces.every((name) => name === null || covers(scope, name));
  const canUndo = isVisible && isInPlace && run.reversible && run.state !== 'writing' && run.done > 0;
  return {
    state,
    workload,
    title: isVisible ? offer.title : 'A change in another namespace',
    by: person.id,
    at: run.at,
    undone,
    undoId: canUndo && (await readOffer(services, offer.id)) ? offer.id : undefined,
    reportsIn: isInPlace && !place.private && (run.worked || !run.over) ? (place.threadTs ?? place.ts) : undefined,
    nextStep: isInPlace ? await withSnapshot(services, (snapshot) => nextStepFor(run, snapshot)) : undefined,
  };
}
