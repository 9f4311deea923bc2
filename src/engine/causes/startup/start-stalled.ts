import { duration, say } from '../../../model/text.js';
import { eventEvidence, nodeWords, timeOnNode } from '../../facts/kubelet.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { isQuiet, USUAL_START } from './quiet.js';

export const startStalled: CauseDefinition = {
  code: 'start-stalled',
  meaning: 'The pod has had its node for over five minutes, and the kubelet gives no reason for the delay.',
  cure: "Read the kubelet's log on that node.",
  stages: ['starting'],
  find(context) {
    const { pod, events } = context;
    const elapsed = timeOnNode(context);
    if (elapsed <= USUAL_START || !isQuiet(context)) return undefined;
    return {
      summary: say`The cause is unknown: the pod is assigned to ${nodeWords(pod)}, whose kubelet has not started it and reports no failure.`,
      chain: [
        say`The pod was assigned to ${nodeWords(pod)} ${duration(elapsed)} ago.`,
        say`No status or current event says what the kubelet waits for.`,
      ],
      evidence: events.slice(0, 3).map(eventEvidence),
      proposals: [advise(say`Read the kubelet's log on ${nodeWords(pod)}`)],
    };
  },
};
