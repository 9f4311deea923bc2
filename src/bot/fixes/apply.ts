import { identityOf } from '../../model/reference.js';
import { defineJob } from '../core/job.js';
import type { WorkerServices } from '../core/services.js';
import { diagnoseFor, verified } from './context.js';
import { objectionTo } from './eligibility.js';
import { digestOfFix } from './offers.js';
import { Refusal } from './operator.js';
import type { FixRequest } from './request.js';
import { begin, type Plan } from './run.js';
import { REQUEST_JOBS } from './specs.js';

/** The fix as the engine gives it now, which has to be the one that was confirmed. */
async function recompute(services: WorkerServices, request: FixRequest): Promise<Plan> {
  const { target, subject, digest, entered } = request.offer;
  let stillStuck = false;
  // The pod that was asked about may have been replaced by another that is just as stuck.
  for (const candidate of identityOf(target) === identityOf(subject) ? [target] : [target, subject]) {
    const diagnosis = await diagnoseFor(services, request, candidate, { entered });
    stillStuck = Boolean(diagnosis?.causes.length);
    const fix = diagnosis?.fixes.find((fresh) => fresh.steps.length > 0 && digestOfFix(fresh) === digest);
    if (!fix) continue;
    const objection = objectionTo(fix, services.config.remediation);
    if (objection) throw new Refusal(`It can no longer be applied from here: ${objection}.`);
    return fix;
  }
  throw new Refusal(
    stillStuck
      ? 'The cluster has changed, and the fix that you confirmed is no longer the one to make. Re-check gives a fresh diagnosis.'
      : 'The cluster has changed, and nothing is stuck there any more.',
  );
}

export const applyFix = defineJob({
  ...REQUEST_JOBS.apply,
  async run(payload, services, attempt) {
    const request = verified(services, 'apply', payload);
    await begin(services, request, attempt, () => recompute(services, request));
  },
});
