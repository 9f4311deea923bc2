import { duration, say } from '../../text.js';
import type { CauseDefinition } from '../cause.js';
import { nodeWords, timeOnNode } from './kubelet.js';
import { isQuiet, USUAL_START } from './quiet.js';

export const justStarting: CauseDefinition = {
  code: 'just-starting',
  meaning: 'The pod got its node less than five minutes ago, and nothing has failed.',
  cure: 'Wait.',
  stages: ['starting'],
  find(investigation) {
    const elapsed = timeOnNode(investigation);
    if (elapsed > USUAL_START || !isQuiet(investigation)) return undefined;
    const node = nodeWords(investigation.pod);
    return {
      rank: 'secondary',
      weight: -1,
      waiting: 'starting',
      summary: say`The pod is starting on ${node}. Nothing has failed, so waiting is right.`,
      chain: [say`The pod was assigned to ${node} ${duration(elapsed)} ago.`, say`The kubelet reports no failure.`],
    };
  },
};
