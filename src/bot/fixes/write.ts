import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { ApiError, hasStatus } from '../../cluster/api/error.js';
import { wasNeverBound } from '../../model/claim.js';
import { isRecord } from '../../model/difference.js';
import type { Claim, RawObject, RawPod, RawStatefulSet } from '../../model/raw.js';
import { controllerOf, identityOf } from '../../model/reference.js';
import { kinded, render, say } from '../../model/text.js';
import { Refusal } from '../core/refusal.js';
import type { PlannedStep } from './journal.js';
import { changedSince, FIELD_MANAGER, type Operator, refusedByServer } from './operator.js';
import { testsHold } from './patch.js';

const POLL_MS = 100;
const POLLS = 50;

/** The step has to wait for a controller. The message says for what. */
export class NotYet extends Error {}

type StepOf<Verb> = Extract<PlannedStep, { verb: Verb }>;

/**
 * False for what is gone, going or replaced, and for a pod that has become ready. The admission policy refuses the
 * same deletions as this, but it may not be installed.
 */
export function needsDeleting({ target, uid }: StepOf<'delete'>, live: RawObject | undefined): boolean {
  if (live?.metadata.uid !== uid || live.metadata.deletionTimestamp) return false;
  if (target.kind === 'Pod' && controllerOf(live)) {
    return !(live as RawPod).status?.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True');
  }
  if (target.kind === 'PersistentVolumeClaim' && wasNeverBound(live as Claim)) return true;
  throw new Refusal(
    say`${kinded(target)} is neither a pod with a controller nor an unbound claim, so it is not deleted.`,
  );
}

/** Whether a live object holds the values from before the patch, those from after it, or someone else's. */
export function patchStateOf(step: StepOf<'patch'>, live: RawObject | undefined): 'before' | 'after' | 'changed' {
  if (live && testsHold(step.landed, live)) return 'after';
  return live && testsHold(step.body, live) ? 'before' : 'changed';
}

async function until(awaited: string, isSo: () => Promise<boolean>): Promise<void> {
  for (let polls = 0; !(await isSo()); polls++) {
    if (polls === POLLS) throw new NotYet(awaited);
    await sleep(POLL_MS);
  }
}

/** A controller that has not seen its new template would make the same stuck pod again. */
async function untilObserved(earlier: readonly PlannedStep[], operator: Operator): Promise<void> {
  for (const { target } of earlier.filter((step) => step.target.apiVersion === 'apps/v1')) {
    await until(render(say`The controller has not acted on ${kinded(target)}.`), async () => {
      const live = await operator.read<RawStatefulSet>(target);
      return !live || (live.status?.observedGeneration ?? 0) >= (live.metadata.generation ?? 0);
    });
  }
}

/** The server adds defaults and controllers add fields, so only what was asked for is compared. */
function includes(live: unknown, wanted: unknown): boolean {
  if (!isRecord(live) || !isRecord(wanted)) return isDeepStrictEqual(live, wanted);
  return Object.entries(wanted).every(([key, value]) => value === undefined || includes(live[key], value));
}

/** The write that the step still needs, going by a live read; undefined if it is done. */
async function remaining(step: PlannedStep, earlier: readonly PlannedStep[], operator: Operator) {
  const { target } = step;
  const options = { fieldManager: FIELD_MANAGER };
  if (step.verb === 'patch') {
    const live = await operator.read(target);
    const state = patchStateOf(step, live);
    if (state === 'changed') throw changedSince(target, live);
    return state === 'after' ? undefined : () => operator.writerOf(target).patch(target, step.body, options);
  }
  if (step.verb === 'delete') {
    await untilObserved(earlier, operator);
    if (!needsDeleting(step, await operator.read(target))) return undefined;
    return () => operator.writerOf(target).delete(target, { uid: step.uid });
  }
  const deleted = earlier.flatMap((other) =>
    other.verb === 'delete' && identityOf(other.target) === identityOf(target) ? [other.uid] : [],
  );
  const isGone = async () => !deleted.includes((await operator.read(target))?.metadata.uid ?? '');
  await until(render(say`The old ${kinded(target)} has not gone away.`), isGone);
  const live = await operator.read(target);
  if (live && !includes(live, step.body)) throw changedSince(target, live);
  return live ? undefined : () => operator.writerOf(target).create(target, step.body, options);
}

/**
 * Makes one step true, however often it is called. `mayWrite` is awaited just before the write, and stops it by
 * throwing. Throws a `Refusal` if the step can never be done; after any other error, call it again.
 */
export async function carryOut(
  step: PlannedStep,
  earlier: readonly PlannedStep[],
  operator: Operator,
  mayWrite: () => Promise<void>,
): Promise<void> {
  const write = await remaining(step, earlier, operator);
  if (!write) return;
  await mayWrite();
  try {
    await write();
  } catch (error) {
    if (!(error instanceof ApiError) || error.transient) throw error;
    // Another writer may have come between the read and the write, perhaps with the very same change.
    if (hasStatus(error, 404, 409, 422) && !(await remaining(step, earlier, operator))) return;
    throw refusedByServer(step.target, error);
  }
}
