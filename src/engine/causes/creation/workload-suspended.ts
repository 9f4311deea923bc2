import { kinded, plain, say } from '../../../model/text.js';
import { isQueued } from '../../integrations/index.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

export const workloadSuspended: CauseDefinition = {
  code: 'workload-suspended',
  meaning: 'The Deployment is paused, or the Job or CronJob is suspended, so it creates no pods.',
  cure: 'Resume it, if whoever stopped it agrees.',
  stages: ['not-created'],
  find({ workload, snapshot }) {
    if (!workload?.suspended || isQueued(workload)) return undefined;
    const paused = workload.kind === 'Deployment';
    // A paused Deployment still keeps up the revision that it has.
    if (paused && (workload.desired === 0 || snapshot.childrenOf(workload).some(({ desired }) => desired > 0)))
      return undefined;
    const field = paused ? 'spec.paused' : 'spec.suspend';
    return {
      summary: say`The ${plain(workload.kind)} is ${plain(paused ? 'paused' : 'suspended')}, so it creates no pods until it is resumed.`,
      chain: [say`${kinded(workload)} has ${`${field}: true`}.`],
      proposals: [advise(say`Set ${`${field}: false`}, if whoever stopped it agrees`)],
    };
  },
};
