import { nodeRef } from '../../../model/reference.js';
import { say } from '../../../model/text.js';
import { gist, nodeWords } from '../../facts/kubelet.js';
import { advise } from '../../proposals/proposal.js';
import type { CauseDefinition } from '../cause.js';
import { failedPull, otherImages, pullFinding } from './pull.js';

export const imagePullFailed: CauseDefinition = {
  code: 'image-pull-failed',
  meaning: 'The pull fails for another reason, such as a full disk, or the event that held the reason has expired.',
  cure: "Act on the runtime's message, which the kubelet repeats at its next attempt.",
  stages: ['starting', 'unhealthy'],
  async find(context) {
    const pull = failedPull(context, 'other');
    if (!pull) return undefined;
    const { pod } = context;
    if (/no space left|disk quota/i.test(pull.message ?? '')) {
      return pullFinding(context, pull, {
        summary: say`Image ${pull.image} cannot be pulled because the disk of ${nodeWords(pod)} is full.`,
        root: nodeRef(pod.spec.nodeName ?? ''),
        proposals: [advise(say`Free or add disk space on ${nodeWords(pod)}`)],
      });
    }
    return pullFinding(context, pull, {
      summary: pull.message
        ? say`Image ${pull.image} cannot be pulled: ${gist(pull.message)}.`
        : say`Image ${pull.image} cannot be pulled. The reason is unknown, since no event holds it now; the kubelet tries again within five minutes.`,
      proposals: await otherImages(context, pull),
    });
  },
};
