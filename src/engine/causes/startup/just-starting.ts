import { duration, say } from '../../../model/text.js';
import { assignedAt } from '../../facts/kubelet/containers.js';
import { isQuiet } from '../../facts/kubelet/faults.js';
import { nodeWords } from '../../facts/kubelet/words.js';
import type { CauseDefinition } from '../cause.js';
import { lastProgressAt, USUAL_START } from './progress.js';

export const justStarting: CauseDefinition = {
  code: 'just-starting',
  meaning: 'The pod got its node, or made progress there, less than five minutes ago, and nothing is failing.',
  cure: 'Wait.',
  stages: ['starting'],
  find(context) {
    const { pod, now } = context;
    const deadline = lastProgressAt(context) + USUAL_START;
    if (now > deadline || !isQuiet(context)) return undefined;
    return {
      summary: say`The pod is starting on ${nodeWords(pod)}, and nothing is failing.`,
      chain: [say`It was assigned to that node ${duration(now - assignedAt(context))} ago.`],
      waiting: 'starting',
      deadline,
    };
  },
};
