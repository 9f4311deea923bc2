import { kinded, quote, say } from '../../../model/text.js';
import { creationFailureOf, lastFailure } from '../../facts/creation-failure.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { unwrapped } from './refusal.js';
import { tooLong } from './too-long.js';

export const creationFailed: CauseDefinition = {
  code: 'creation-failed',
  meaning: "The API server refuses the controller's pod, Job or ReplicaSet for a reason that has no code of its own.",
  cure: 'Act on the quoted message.',
  stages: ['not-created'],
  async find(context) {
    const { workload, subject } = context;
    const refusal = await creationFailureOf(context);
    const makesJobs = workload?.kind === 'CronJob' && !workload.suspended;
    const message = refusal?.message || (makesJobs ? lastFailure(context) : undefined);
    if (!message) return undefined;
    const reason = quote(unwrapped(message));
    const reserved = /insufficient quota to match these scopes.*PriorityClass/.test(message);
    return {
      summary: reserved
        ? say`The priority class ${context.pod.spec.priorityClassName ?? ''} may be used only in a namespace with a ResourceQuota scoped to it, and this one has none.`
        : say`The API server refuses to create the pod: ${reason}.`,
      chain: [say`${kinded(refusal?.creator ?? subject)} has tried, and failed.`, say`The API server says ${reason}.`],
      proposals: reserved ? [advise(say`Add a ResourceQuota for that priority class, or use another class`)] : [],
      ...tooLong(context, message),
    };
  },
};
