import { kinded, plain, say } from '../../../model/text.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';

export const scaledToZero: CauseDefinition = {
  code: 'scaled-to-zero',
  meaning: 'The workload asks for no replicas, so nothing is stuck.',
  cure: 'Scale it up, unless a person or an autoscaler meant this.',
  stages: ['not-created'],
  find({ workload }) {
    if (!workload || !['Deployment', 'StatefulSet', 'ReplicaSet'].includes(workload.kind) || workload.desired > 0)
      return undefined;
    return {
      summary: say`The ${plain(workload.kind)} is scaled to zero, so it has no pods.`,
      chain: [say`${kinded(workload)} has ${'spec.replicas: 0'}.`],
      proposals: [advise(say`Scale it up, unless a person or an autoscaler meant this`)],
    };
  },
};
