import { ApiError, hasStatus } from '../../cluster/api/error.js';
import type { Step } from '../../engine/index.js';
import { identityOf } from '../../model/reference.js';
import type { PlannedStep } from './journal.js';
import { changedSince, FIELD_MANAGER, type Operator, refusedByServer } from './operator.js';
import { expecting, testsHold, tracesOf } from './patch.js';
import { needsDeleting } from './write.js';

const DRY_RUN = { dryRun: true, fieldManager: FIELD_MANAGER };

async function dryRunStep(step: Step, earlier: readonly PlannedStep[], operator: Operator): Promise<PlannedStep> {
  const { target } = step;
  const writer = operator.writerOf(target);
  if (step.verb === 'create') {
    // In a dry run, what an earlier step deletes still holds the name. The 409 comes after admission has passed.
    const replaces = earlier.some(
      (other) => other.verb === 'delete' && identityOf(other.target) === identityOf(target),
    );
    await writer.create(target, step.body, DRY_RUN).catch((error: unknown) => {
      if (!replaces || !hasStatus(error, 409)) throw error;
    });
    return { ...step, body: { ...step.body } };
  }
  const live = await operator.read(target);
  if (step.verb === 'delete') {
    if (needsDeleting(step, live)) await writer.delete(target, { uid: step.uid, dryRun: true });
    return step;
  }
  if (!live || !testsHold(step.body, live)) throw changedSince(target, live);
  const result = await writer.patch(target, step.body, DRY_RUN);
  return { ...step, landed: tracesOf(step.body, result), inverse: step.inverse && expecting(step.inverse, result) };
}

/** Tries every step on the server, as the operator, and stores nothing. Throws a `Refusal` if one would fail. */
export async function dryRun(steps: readonly Step[], operator: Operator): Promise<PlannedStep[]> {
  const planned: PlannedStep[] = [];
  for (const step of steps) {
    try {
      planned.push(await dryRunStep(step, planned, operator));
    } catch (error) {
      throw error instanceof ApiError && !error.transient ? refusedByServer(step.target, error) : error;
    }
  }
  return planned;
}
