import { conditionOf } from '../../../model/pod.js';
import { say } from '../../../model/text.js';
import { gist, nodeWords } from '../../facts/kubelet.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { afterFailure } from './failure.js';

export const podEvicted: CauseDefinition = {
  code: 'pod-evicted',
  meaning:
    'The pod was stopped from outside: its node ran short or shut down, it outgrew a storage limit, or it was preempted.',
  cure: 'Request what the pod really uses, or relieve the node. The failed pod is only a record, and may be deleted.',
  stages: ['finished'],
  find(context) {
    const { pod } = context;
    const disruption = conditionOf(pod, 'DisruptionTarget');
    const stopped = ['Evicted', 'Preempting', 'Terminated', 'Shutdown', 'NodeShutdown'].includes(
      pod.status?.reason ?? '',
    );
    if (pod.status?.phase !== 'Failed' || !(stopped || disruption?.status === 'True')) return undefined;
    const message = pod.status.message ?? disruption?.message ?? pod.status.reason ?? '';
    const resource = /low on resource: ([\w-]+)/.exec(message)?.[1];
    return {
      summary: resource
        ? say`The pod was evicted because ${nodeWords(pod)} ran low on ${resource}.`
        : say`The pod was evicted from ${nodeWords(pod)}: ${gist(message)}.`,
      chain: [afterFailure(context), say`It was stopped with ${gist(message)}.`],
      proposals: resource
        ? [advise(say`Request as much ${resource} as the pod uses, or free some on ${nodeWords(pod)}`)]
        : [],
    };
  },
};
