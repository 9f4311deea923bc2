import { duration, say } from '../../../model/text.js';
import { nodeWords, timeOnNode } from '../../facts/kubelet.js';
import type { CauseDefinition } from '../cause.js';
import { isQuiet, USUAL_START } from './quiet.js';

export const justStarting: CauseDefinition = {
  code: 'just-starting',
  meaning: 'The pod got its node less than five minutes ago, and nothing has failed.',
  cure: 'Wait.',
  stages: ['starting'],
  find(context) {
    const elapsed = timeOnNode(context);
    if (elapsed > USUAL_START || !isQuiet(context)) return undefined;
    const node = nodeWords(context.pod);
    return {
      waiting: 'starting',
      summary: say`The pod is starting on ${node}. Nothing has failed, so waiting is right.`,
      chain: [say`The pod was assigned to ${node} ${duration(elapsed)} ago.`, say`The kubelet reports no failure.`],
    };
  },
};
